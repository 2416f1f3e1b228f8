"""Limits on what a run may spend."""

import math
from dataclasses import dataclass

from aftermath import sql
from aftermath.runs.models import Run
from aftermath.runs.money import dollars
from aftermath_suites.problems import BadInput

MOST_TOKENS = 10**15


def check_caps(max_cost: float | None = None, max_tokens: int | None = None) -> None:
    if max_cost is not None and not 0 < max_cost < math.inf:
        raise BadInput("a cost cap must be an amount of US dollars above 0", field="max_cost")
    if max_tokens is not None and not 0 < max_tokens <= MOST_TOKENS:
        raise BadInput(f"a token cap must be from 1 to {MOST_TOKENS:,}", field="max_tokens")


@dataclass(frozen=True)
class Account:
    """A run's caps, and what it has paid for. None is no cap, or an unknown total."""

    max_cost: float | None
    max_tokens: int | None
    cost: float | None
    tokens: int | None

    @staticmethod
    def of(run_id: int) -> "Account":
        (row,) = sql.values(Run, "max_cost", "max_tokens", "spent_cost", "spent_tokens", id=run_id)
        return Account(*row)

    @property
    def refusal(self) -> str | None:
        """Return why the caps forbid a further request, or None if they allow one."""
        if self.max_cost is not None:
            if self.cost is None:
                return "The cost of a reply is unknown, so the cost cap cannot be kept. Lift it to go on."
            if self.cost >= self.max_cost:
                spent = f"{dollars(self.cost)} of its cost cap of {dollars(self.max_cost)}"
                return f"It has spent {spent}. Raise the cap to go on."
        if self.max_tokens is not None:
            if self.tokens is None:
                return "A reply came with no token count, so the token cap cannot be kept. Lift it to go on."
            if self.tokens >= self.max_tokens:
                return f"It has spent {self.tokens:,} of its token cap of {self.max_tokens:,}. Raise the cap to go on."
        return None
