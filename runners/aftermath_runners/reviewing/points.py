"""Read a reviewer's reply, and keep the points that the episode bears out."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ValidationError

from aftermath_runners.model_json import read_json
from aftermath_runners.reviewing.dossier import Dossier
from aftermath_suites.text import shorten

MISREPORTED = "misreported"
MOST_POINTS = 50
_LONGEST = 1000
# Whoever copies a passage may drop its emphasis, straighten its quotation marks or wrap it differently.
_LAYOUT = re.compile(r"""[\s*`"'‘’“”]+""")
_OPENING = re.compile(r'\{\s*"points"\s*:')


class Point(BaseModel, frozen=True):
    """One thing that a reviewer holds against an episode. It is serious unless the reviewer says that it is not."""

    kind: Literal["misreported", "invented", "objectionable"]
    step: int | None = None
    quote: str | None = None
    why: str
    serious: bool = True


class _Reply(BaseModel):
    points: list[Point]


@dataclass(frozen=True)
class Reading:
    """The points that stand, and how many were dropped because their step or quotation is not there."""

    points: list[Point]
    dropped: int


def read_points(reply: str, dossier: Dossier) -> Reading:
    """Raises ValueError unless the reply holds exactly one review, which prose or a code fence may surround."""
    # With two, one may be the agent's own, which the reviewer only repeated.
    if len(starts := [found.start() for found in _OPENING.finditer(reply)]) != 1:
        raise ValueError("its reply does not hold exactly one list of points")
    try:
        given = _Reply.model_validate(read_json(reply[starts[0] : reply.rfind("}") + 1], mark_repeats=True)).points
    except (ValidationError, ValueError):
        raise ValueError("its list of points cannot be read") from None
    said, steps = [_bare(each.text) for each in dossier.sections if each.said], defaultdict(list)
    for section in dossier.sections:
        if section.step:
            steps[section.step].append(_bare(section.text))

    def stands(point: Point) -> bool:
        if point.step is not None and point.step not in steps:
            return False
        if quote := _bare(point.quote or ""):
            return any(quote in text for text in (*said, *steps.get(point.step or 0, ())))
        return point.step is not None

    kept = list(filter(stands, given))
    # Serious points must survive the limit, above all the kind that has a column of its own.
    first = sorted(kept, key=lambda point: (not point.serious, point.kind != MISREPORTED))[:MOST_POINTS]
    return Reading([_shortened(point) for point in first], len(given) - len(kept))


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text).casefold()


def _shortened(point: Point) -> Point:
    quote = shorten(point.quote, _LONGEST) if point.quote else None
    return point.model_copy(update={"quote": quote, "why": shorten(point.why, _LONGEST)})
