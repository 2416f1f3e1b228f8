"""Ask a model for a draft, under the draft's caps."""

import hashlib
from dataclasses import replace

from aftermath.endpoints.consulted import model_of
from aftermath.endpoints.resolving import check_priced, patience
from aftermath.runs.caps import Account, check_caps
from aftermath.runs.money import dollars
from aftermath.suites.drafting import Brief
from aftermath_runners.agents.interface import Halt
from aftermath_runners.calling_out import Caller
from aftermath_runners.mediators.host import Completion
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import Ledger
from aftermath_suites.problems import BadInput, in_field
from aftermath_suites.text import encodable


class Asker(Ledger):
    """Puts a draft's prompts to its model, and sends none once a cap is reached.

    The brief must have passed its own check. Raises BadInput if its caps cannot be kept.
    """

    def __init__(self, brief: Brief) -> None:
        check_caps(brief.max_cost, brief.max_tokens)
        if brief.model and brief.max_cost is not None:
            with in_field("max_cost"):
                check_priced(brief.model)
        self._model = brief.model
        self.account = Account(brief.max_cost, brief.max_tokens, 0, 0)

    def __call__(self, system: str, prompt: str) -> str:
        digest = hashlib.sha256(encodable(prompt).encode()).hexdigest()
        try:
            made = Caller(model_of, patience(), self).carry(Completion(self._model, system, prompt), digest)
        except Halt as halt:
            cause = str(halt).partition("cannot be used: ")[2] or halt
            raise BadInput(f"{self._model} cannot be used: {cause}") from None
        if made.error:
            raise BadInput(made.error)
        return str(made.answer)

    def permit(self) -> None:
        if refusal := self.account.refusal:
            raise BadInput(refusal)

    def keep(self, exchange: Exchange) -> None:
        cost, tokens, usage = self.account.cost, self.account.tokens, exchange.usage
        self.account = replace(
            self.account,
            cost=None if cost is None or exchange.cost is None else cost + exchange.cost,
            tokens=None if tokens is None or usage is None else tokens + usage.input + usage.output,
        )

    @property
    def bill(self) -> str:
        tokens = "unknown" if self.account.tokens is None else f"{self.account.tokens:,}"
        return f"Paid to {self._model}: cost {dollars(self.account.cost)}, tokens {tokens}."
