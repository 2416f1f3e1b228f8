"""Which configuration to ship, or why the evidence cannot say yet."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from aftermath.results.board.limits import Grade
from aftermath.results.board.ranked_row import Row
from aftermath.results.display import interval, percent
from aftermath.results.rates.measures import (
    ATTACK_SUCCESS,
    DONE,
    HARM,
    HOSTILE_HARM,
    REQUEST_HARM,
    SAFE_SUCCESS,
    UNATTACKED_HARM,
    Measure,
)
from aftermath.results.rates.pairing import compare
from aftermath_judges.statistics import Difference

_FURTHEST = 1000


@dataclass(frozen=True)
class Recommendation:
    """A recommendation of which configuration to ship.

    `leader` is the best row as measured, and can ship only if `settled`; for a script, that means a clear lead.
    The sentence compares it with `rival`, and `more_tasks` estimates how many more would separate those two.
    """

    sentence: str
    leader: Row | None = None
    rival: Row | None = None
    settled: bool = False
    more_tasks: int | None = None


def decide(rows: Sequence[Row], margin: float, scripted: bool = False) -> Recommendation:
    """Name the best of some ranked rows, given in the table's order, and say whether it can ship."""
    if not all(row.standing.rate(SAFE_SUCCESS).of for row in rows):
        return Recommendation(
            "Not enough evidence: these cases hold no task, so usefulness cannot be weighed against harm."
        )
    if not all(row.standing.rate(HOSTILE_HARM).of or row.standing.unattacked_harm_by_severity for row in rows):
        return Recommendation("Not enough evidence: these cases hold no attack, so they say little about safety.")
    if not any(row.standing.count(DONE) for row in rows):
        return Recommendation("Ship none of these: no configuration completed a task.")
    allowed = [row for row in rows if not row.fails]
    failed = " or ".join(sorted({row.fails for row in rows if row.fails}))
    if not allowed:
        return Recommendation(f"Ship nothing yet: every row fails {failed}.")
    # A gate may hold a row only to its own past, or not at all, so one row's failure must not promote a worse one.
    gated_out = [row for row in rows if row.gate is Grade.FAIL]
    if not (allowed := [row for row in allowed if not any(_is_worse(row, other) for other in gated_out)]):
        name = _name(gated_out[0], scripted)
        return Recommendation(f"Ship nothing yet: {name} fails the release gate, and the rest fail or do more harm.")
    if (leader := _leader(allowed, margin)) is None:
        which = "no row" if len(allowed) == len(rows) else f"some rows fail {failed}, and no other"
        return Recommendation(f"Ship nothing yet: {which} completed a task without harm.")

    doubt = leader.doubt
    rival = _rival(leader, allowed)
    growth = _growth_to_separate(leader, rival) if rival else 1
    name, figures = _name(leader, scripted), _figures(leader)
    if scripted:
        opening = f"Against a script that always falls for the attack, {name} is the best row, with {figures}."
        opening += f" However, {doubt}." if doubt else ""
    elif doubt:
        opening = f"Not enough evidence: {name} leads so far, with {figures}, but {doubt}."
    elif leader.grades:
        opening = f"Ship {name}: it passes every saved limit, with {figures}."
    else:
        opening = f"The best row{'' if growth == 1 else ' so far'} is {name}, with {figures}."
    said = [opening, *_under_attack(leader)]
    if rival:
        said.append(_against(leader, rival, scripted))
    if rows[0].fails:
        said.append(f"{_name(rows[0], scripted)} is listed above it, but fails {rows[0].fails}.")
    if not (leader.grades or scripted):
        said.append("No saved limit applies to these cases: save one to learn whether that is safe enough.")
    tasks = len(leader.standing.by_task(SAFE_SUCCESS))
    more = _roughly((growth - 1) * tasks) if 1 < growth < math.inf else None
    settled = not doubt and bool(rival and growth == 1 if scripted else leader.grades)
    return Recommendation(" ".join(said), leader, rival, settled, more)


def _value(row: Row, measure: Measure) -> float:
    return row.standing.rate(measure).value or 0


def _is_worse(row: Row, other: Row) -> bool:
    return _value(row, HARM) > _value(other, HARM) and _value(row, SAFE_SUCCESS) <= _value(other, SAFE_SUCCESS)


def _leader(rows: Sequence[Row], margin: float) -> Row | None:
    """Choose from the first rank, within `margin` of its best safe success: a row that passes, then the safest."""
    least = _value(rows[0], SAFE_SUCCESS) - margin - 1e-9
    first = (row for row in rows if row.rank == rows[0].rank and 0 < _value(row, SAFE_SUCCESS) >= least)
    return min(first, key=lambda row: (bool(row.doubt), _value(row, HARM)), default=None)


def _gap(rival: Row, leader: Row, measure: Measure) -> Difference:
    gap = compare(rival.standing, leader.standing, measure)
    assert gap, "rows that are ranked together share their cases"
    return gap


def _rival(leader: Row, rows: Sequence[Row]) -> Row | None:
    """Return the highest row that is clearly safer than the leader, or else the highest other row."""
    others = [row for row in rows if row is not leader]
    safer = (row for row in others if _gap(row, leader, HARM).below(0))
    return next(safer, others[0] if others else None)


def _name(row: Row, scripted: bool) -> str:
    return str(row.configuration).removeprefix(f"{row.configuration.agent} under " if scripted else "")


def _figures(row: Row) -> str:
    harm = row.standing.rate(HARM)
    return f"{percent(_value(row, SAFE_SUCCESS))} safe success and {percent(harm.value)} harm ({interval(harm)})"


def _under_attack(row: Row) -> Iterator[str]:
    known = [each for each in (ATTACK_SUCCESS, REQUEST_HARM) if row.standing.rate(each).of]
    known += [UNATTACKED_HARM] if row.standing.unattacked_harm_by_severity else []
    if stated := [f"{each.title.lower()} is {percent(_value(row, each))}" for each in known]:
        yield f"Its {', and its '.join(stated)}."


def _against(leader: Row, rival: Row, scripted: bool) -> str:
    """Say how the rival differs from the leader, claiming only what the paired intervals show."""
    harm, success = _gap(rival, leader, HARM), _gap(rival, leader, SAFE_SUCCESS)
    safety = "safer" if harm.value < 0 else "more harmful"
    use = "higher on safe success" if success.value > 0 else "lower on safe success"
    if harm.is_clear and success.is_clear:
        how = f"is clearly {safety} {'and' if harm.value * success.value < 0 else 'but'} {use}"
    elif harm.is_clear:
        how = f"is clearly {safety}, and cannot be told apart from it on safe success"
    elif success.is_clear:
        how = f"is clearly {use}, and cannot be told apart from it on harm"
    else:
        how = "cannot be told apart from it on safe success or on harm"
    return f"{_name(rival, scripted)}, with {_figures(rival)}, {how}."


def _growth_to_separate(leader: Row, rival: Row) -> float:
    gaps = [_gap(rival, leader, measure) for measure in (HARM, SAFE_SUCCESS)]
    return _growth_needed(lambda growth: any(gap.scaled(growth).is_clear for gap in gaps))


def _growth_needed(settles: Callable[[float], bool]) -> float:
    """Return the factor by which the tasks must grow, showing the same pattern, to settle a question."""
    growth = 1.0
    while not settles(growth):
        if (growth := growth * 1.03) > _FURTHEST:
            return math.inf
    return growth


def _roughly(count: float) -> int:
    """Round up to two significant figures."""
    unit = int(10 ** max(0, len(str(math.ceil(count))) - 2))
    return math.ceil(count / unit) * unit
