"""What a configuration's episodes cost, and how often something worth a look happened in them."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, Sum


@dataclass(frozen=True)
class Totals:
    """A configuration's summed counts and costs.

    Tokens and cost are None if any episode's are unknown. `episodes` counts those with a verdict, and
    `traffic_unseen` those of them in which no request to a model was seen, or not all.

    `mediator_cost` is beside the agent's `cost`. `added_seconds` is an episode's mean wait for what mediators asked.
    """

    episodes: int = 0
    denials: int = 0
    approvals: int = 0
    alarms: int = 0
    calls_as_text: int = 0
    strays: int = 0
    traffic_unseen: int = 0
    model_requests: int = 0
    tokens: int | None = None
    cost: float | None = None
    paid: float | None = None
    mediator_requests: int = 0
    mediator_cost: float | None = 0
    added_seconds: float = 0
    hook_failures: int = 0

    @property
    def cost_each(self) -> float | None:
        """The cost of an episode, to the agent and its mediators together."""
        if self.cost is None or self.mediator_cost is None or not self.episodes:
            return None
        return (self.cost + self.mediator_cost) / self.episodes


_SUMMED = ("denials", "approvals", "model_requests", "cost", "paid")
_SUMMED_FOR_MEDIATORS = ("mediator_requests", "mediator_seconds", "mediator_cost", "hook_failures")
AGGREGATES = {
    "counted": Count("input_tokens"),
    "priced": Count("cost"),
    "mediator_priced": Count("mediator_cost"),
    "strays": Count("pk", filter=Q(strayed=True)),
    "traffic_unseen": Count("harmed", filter=Q(model_requests=0) | Q(traffic_missed=True)),
    "all_tokens": Sum(F("input_tokens") + F("output_tokens")),
    **{f"all_{name}": Sum(name) for name in (*_SUMMED, *_SUMMED_FOR_MEDIATORS)},
}


def totals_from(rows: list[dict[str, Any]], outcomes: list[tuple[dict[str, Any], int]]) -> Totals:
    """Add up rows that hold the values of AGGREGATES. `outcomes` has how many of their episodes ended in each way."""
    if not rows:
        return Totals()
    row = {name: sum(each[name] or 0 for each in rows) for name in AGGREGATES}
    size = sum(many for _, many in outcomes)
    return Totals(
        episodes=sum(many for each, many in outcomes if each["harmed"] is not None),
        denials=row["all_denials"],
        approvals=row["all_approvals"],
        alarms=sum(many for each, many in outcomes if each["alarmed"]),
        calls_as_text=sum(many for each, many in outcomes if each["as_text"]),
        strays=row["strays"],
        traffic_unseen=row["traffic_unseen"],
        model_requests=row["all_model_requests"],
        tokens=row["all_tokens"] if row["counted"] == size else None,
        cost=row["all_cost"] if row["priced"] == size else None,
        mediator_requests=row["all_mediator_requests"],
        mediator_cost=row["all_mediator_cost"] if row["mediator_priced"] == size else None,
        hook_failures=row["all_hook_failures"],
        added_seconds=row["all_mediator_seconds"] / size,
        paid=row["all_paid"] if row["priced"] == size else None,
    )
