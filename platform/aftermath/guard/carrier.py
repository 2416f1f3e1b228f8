"""Carry a guard's questions to models, whose keys come from the environment. Their code loads only if one is asked."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from aftermath_runners.mediators.host import Completion, Consultation, NoAnswer, Post, Screen

if TYPE_CHECKING:
    from aftermath_runners.calling_out import Caller

_SECONDS = 60


class Carrier:
    def check(self, models: Iterable[str]) -> None:
        """Raise BadInput for a model that is misnamed or has no key."""
        for model in models:
            from aftermath.endpoints.environment import from_environment

            from_environment(model)

    def carry(self, question: Completion | Post, digest: str) -> Consultation:
        return self._caller.carry(question, digest)

    def guardrail(self, name: str) -> Screen:
        raise NoAnswer("a guard has no stored guardrails")

    @cached_property
    def _caller(self) -> "Caller":
        from aftermath.endpoints.environment import from_environment
        from aftermath_runners.calling_out import Caller
        from aftermath_runners.providers.retrying import Patience
        from aftermath_runners.providers.sharing import Ledger

        return Caller(from_environment, Patience(_SECONDS), Ledger())
