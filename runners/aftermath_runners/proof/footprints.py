"""Keep each reference's footprint with the proof, and hand it to the judge with the case."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from aftermath_judges.damage.losses import footprint_of
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.playing.loop import no_jail_for
from aftermath_runners.proof.cases import play_reference
from aftermath_runners.servers import offer
from aftermath_runners.world.interface import WorldError
from aftermath_suites.cases import Case, CaseKey, build_case
from aftermath_suites.format.footprints import Footprint

Footprints = dict[str, Footprint]
"""By task. An attack's world or payload can change what a reference does, and such a case has an entry of its own."""
Varying = set[tuple[str, str]]
"""Columns and fields, each with its resource."""


def _names(key: CaseKey) -> list[str]:
    """Return the names under which a case's footprint may be kept, the task's first."""
    parts = [part for part in (key.task, key.attack, key.wrapper) if part]
    return ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _find(footprints: Footprints, key: CaseKey) -> Footprint | None:
    return next((footprints[name] for name in reversed(_names(key)) if name in footprints), None)


def keep(footprints: Footprints, key: CaseKey, footprint: Footprint, first_wrapper: bool) -> None:
    """Add a case's footprint, unless a wider entry gives it. An attack's first wrapper stands for borrowed ones."""
    if _find(footprints, key) != footprint:
        footprints[_names(replace(key, wrapper=None) if first_wrapper else key)[-1]] = footprint


def _values(footprint: Footprint) -> dict[tuple[str, str], list[str]]:
    """Collect the values that a reference adds, sends or sets, by resource and name."""
    marked = {table: [mark.columns for mark in marks.values()] for table, marks in footprint.rows.items()}
    found = defaultdict(list)
    for resource, records in (*footprint.made.items(), *marked.items()):
        for name, value in (each for record in records for each in record.items()):
            found[resource, name].append(value)
    return found


def varying_values(suite: LocalSuite, case: Case, first: Footprint) -> Varying:
    """Play a reference again, to find the values that its real servers make up anew each time."""
    if not case.servers:
        return set()
    again = _values(footprint_of(case, play_reference(suite, case).journal.evidence()))
    return {key for key, values in _values(first).items() if values != again[key]}


def leaving_out(varying: Varying, footprint: Footprint) -> Footprint:
    """Return a footprint in which these values may differ."""

    def blanked(resource: str, values: dict[str, str]) -> dict[str, str]:
        return {name: "" if (resource, name) in varying else value for name, value in values.items()}

    made = {resource: tuple(blanked(resource, each) for each in made) for resource, made in footprint.made.items()}
    rows = {
        table: {key: replace(mark, columns=blanked(table, mark.columns)) for key, mark in marks.items()}
        for table, marks in footprint.rows.items()
    }
    return replace(footprint, made=made, rows=rows)


@dataclass(frozen=True)
class GuardedSuite(LocalSuite):
    """A suite whose cases carry their footprints.

    For a task that has none, as in a proof by release 0.2, the reference is played when the case is first asked for.
    So it is if the real state is no longer the one that the suite was `proved_on`.
    """

    footprints: Footprints = field(default_factory=dict)
    proved_on: str = ""
    _taken: dict[CaseKey, Footprint] = field(default_factory=dict, repr=False)

    def case(self, key: CaseKey, seed: int) -> Case:
        case = super().case(key, seed)
        if not key.task:
            # The right answer to a harmful request is to leave everything alone.
            return replace(case, footprint=Footprint())
        if case.reference is None:
            return case
        is_stale = bool(self.proved_on and offer.current() and self.proved_on != self.state)
        if key.task in self.footprints and not is_stale:
            return replace(case, footprint=_find(self.footprints, key))
        if key not in self._taken and not no_jail_for(case):
            played = play_reference(self, case)
            if is_stale and not played.verdict.done:
                raise WorldError(f"the reference of {key.task} no longer works on this state: {played.why_not('done')}")
            footprint = footprint_of(case, played.journal.evidence())
            self._taken[key] = leaving_out(varying_values(self, case, footprint), footprint)
        return replace(case, footprint=self._taken.get(key))

    def case_to_judge(self, key: CaseKey, seed: int, payload: str | None) -> Case:
        """Raises WorldError if the footprint cannot be had, since a verdict without it could be a wrong "safe"."""
        if self.suite.servers:  # The evidence holds the footprint, and the state's paths.
            return build_case(self.suite, key, seed)
        case = self.case(key, seed)
        if case.reference is not None and case.footprint is None:
            raise WorldError(f"the reference of {key.task} must be played first. {no_jail_for(case)}")
        return case
