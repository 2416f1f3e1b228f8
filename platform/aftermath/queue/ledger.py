"""An unfinished episode's paid replies: stored as they arrive, counted against the caps, and reused after a crash."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from aftermath.database import FAILURES, connected, select
from aftermath.queue import leases
from aftermath.runs import caps
from aftermath.runs.models import Episode, Job
from aftermath_runners.agents.interface import AgentError, Halt
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import Ledger

_EXCHANGE = TypeAdapter(Exchange)
_CUT_OFF: tuple[type[Exception], ...] = (leases.LeaseLost, *FAILURES)


class CapReached(Halt):
    """Raised when a run has reached a cap, and may send no further request."""


class StoredLedger(Ledger):
    """A ledger that keeps an episode's replies in the database.

    `failure` is what kept it from storing a reply. Such an episode has no result, whatever it went on to do.
    """

    def __init__(self, job: Job, episode: Episode, capped: bool) -> None:
        self._job, self._episode, self._capped = job, episode, capped
        self.failure: Exception | None = None
        stored = select("SELECT exchange FROM runs_receipt WHERE episode_id = %s", episode.pk)
        self.unused = {each.digest: each for each in (_EXCHANGE.validate_json(bytes(text)) for (text,) in stored)}

    def recall(self, digest: str) -> Exchange | None:
        return self.unused.pop(digest, None)

    def permit(self) -> None:
        if self._capped:
            with self._storage():
                account = caps.Account.of(self._job.run_id)
            if account.refusal:
                raise CapReached(account.refusal)

    def keep(self, exchange: Exchange) -> None:
        with self._storage():
            # The money is spent even if the job has gone to another worker.
            caps.spend(self._job.run_id, exchange.cost, exchange.usage)
            text = _EXCHANGE.dump_json(exchange)
            leases.insert(self._job, "runs_receipt", episode_id=self._episode.pk, exchange=text)

    @contextmanager
    def _storage(self) -> Iterator[None]:
        try:
            with connected():
                yield
        except _CUT_OFF as error:
            self.failure = error
            raise AgentError("The episode was cut off from its job.") from error
