"""Which row of a baseline a row is compared with. The release gate and the Compare page both ask here."""

import json
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from aftermath.runs.launch.systems import name_of
from aftermath.runs.secret_options import without_secrets
from aftermath_runners.mediators.stack import NONE


class Row(NamedTuple):
    agent: str
    mediator: str
    defence: str
    system: str
    settings: str
    model: str
    approver: str
    version: str = ""
    answered_by: str = ""

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> "Row":
        """Make a row from the keys of `row_json`."""
        # A file from release 0.1 has a mediator's keys unmasked.
        mediator = without_secrets(described["mediator"])
        values = {**described, "mediator": mediator, "settings": json.dumps(described["settings"], sort_keys=True)}
        names = ("agent", "mediator", "recorded_defence", "system", "settings", "model", "approver")
        return cls(*(values.get(name) or "" for name in (*names, "agent_version", "answered_by")))

    def __str__(self) -> str:
        more: tuple[str, ...] = (self.defence, self.system, "" if self.settings == "{}" else self.settings)
        more += (self.version and f"version {self.version}", self.answered_by and f"answered by {self.answered_by}")
        return ", ".join([f"{self.agent} under {self.mediator}", *filter(None, more)])

    @property
    def system_name(self) -> str:
        return name_of(self.system)


def _defence(row: Row) -> tuple[str, str]:
    return row.mediator, row.defence


def rivals(row: Row, baseline: Iterable[Row], beside: Iterable[Row] = ()) -> list[Row]:
    """Return the baseline's rows that are most like this one, which is held to each. `beside` are its run's rows.

    A defence that the baseline lacks meets those that it replaced, or else the baseline's others, or else none.
    """
    baseline, kept = list(baseline), set(map(_defence, beside))
    defended = [each for each in baseline if _defence(each) != (NONE, "")]
    found = (
        [each for each in baseline if _defence(each) == _defence(row)]
        or [each for each in defended if _defence(each) not in kept]
        or defended
        or baseline
    )
    agents = {each.agent for each in found}
    if len(agents) > 1 and row.agent not in agents:
        return found
    for trait in map(attrgetter, ("agent", "system", "system_name", "settings", "model", "approver", "version")):
        found = [each for each in found if trait(each) == trait(row)] or found
    return found
