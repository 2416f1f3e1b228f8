"""Which row of a baseline a row is compared with. The release gate and the Compare page both ask here."""

from collections.abc import Iterable
from operator import attrgetter

from aftermath.results.gating.trials import Row


def rivals(row: Row, baseline: Iterable[Row]) -> list[Row]:
    """Return the baseline's rows that are most like this one. They pair if there is exactly one.

    The mediator must be the same, and so must the agent unless the baseline has only one.
    """
    found = [each for each in baseline if (each.mediator, each.defence) == (row.mediator, row.defence)]
    agents = {each.agent for each in found}
    if len(agents) > 1 and row.agent not in agents:
        return found
    for trait in map(attrgetter, ("agent", "system", "system_name", "settings", "model", "approver")):
        found = [each for each in found if trait(each) == trait(row)] or found
    return found
