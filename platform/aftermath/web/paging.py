"""Which steps of a long episode a page shows."""

from collections.abc import Mapping

from django.core.paginator import Page, Paginator

from aftermath_runners.journal import Journal

STEPS_ON_A_PAGE = 100


def page_of_steps(steps: int, asked: str | None, holding: int = 1) -> "Page[int]":
    """Return a page of step numbers: the one `asked` for, or else the one `holding` a step."""
    pages = Paginator(range(1, steps + 1), STEPS_ON_A_PAGE)
    return pages.get_page(asked or (max(holding, 1) - 1) // STEPS_ON_A_PAGE + 1)


def step_named(journal: Journal, query: Mapping[str, object]) -> int:
    """Return the step that a link leads to with `step=N`, `step=last` or `turn=N`, or else the first."""
    steps = {str(step.number): step.number for step in journal.steps} | {"last": len(journal.steps)}
    turns = {str(index): turn.began + 1 for index, turn in enumerate(journal.turns)}
    return steps.get(str(query.get("step"))) or turns.get(str(query.get("turn"))) or 1
