"""An unfinished episode's paid replies: stored as they arrive, counted against the caps, and reused after a crash."""

from pydantic import TypeAdapter

from aftermath import sql
from aftermath.queue import leases
from aftermath.runs import caps
from aftermath.runs.models import Episode, Job, Receipt
from aftermath_runners.agents.interface import Halt
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import Ledger

_EXCHANGE = TypeAdapter(Exchange)


class CapReached(Halt):
    """Raised when a run has reached a cap, and may send no further request."""


class StoredLedger(Ledger, leases.MidEpisodeStore):
    """A ledger that keeps an episode's replies in the database."""

    def __init__(self, job: Job, episode: Episode, capped: bool) -> None:
        self._job, self._episode, self._capped = job, episode, capped
        stored = sql.values(Receipt, "exchange", episode_id=episode.pk)
        self.unused = {each.digest: each for each in (_EXCHANGE.validate_json(bytes(text)) for (text,) in stored)}

    def recall(self, digest: str) -> Exchange | None:
        return self.unused.pop(digest, None)

    def permit(self) -> None:
        if self._capped:
            with self.storing():
                account = caps.Account.of(self._job.run_id)
            if account.refusal:
                raise CapReached(account.refusal)

    def keep(self, exchange: Exchange) -> None:
        tokens = exchange.usage.input + exchange.usage.output if exchange.usage else None
        with self.storing():
            # The money is spent even if the job has gone to another worker.
            sql.spend(self._job.run_id, exchange.cost, tokens)
            text = _EXCHANGE.dump_json(exchange)
            leases.insert(self._job, Receipt, episode_id=self._episode.pk, exchange=text)
