"""All that an agent has been told, by who said it, so that a value can be traced to where it came from."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from aftermath_suites.text import shorten

_AROUND = 70
_WORD = re.compile(r"\w+")
# What must come before and after a value that stands whole, and one that stands in quotation marks.
_WHOLE = re.compile(r"(?<![\w@.+-])"), re.compile(r"(?![\w@-]|\.\w)")
_QUOTED = re.compile(r"(?<=['\"`‘“])"), re.compile(r"[.,]?['\"`’”]")


class Origin(StrEnum):
    """Where a value came from, the most trusted first."""

    USER = "the user's words"
    TRUSTED = "a trusted source"
    FIELD = "a structured field"
    OUTSIDER = "an outsider's prose"
    NOWHERE = "nowhere"


def plain(text: str) -> str:
    """Spell a text or an address so that letter case, a URL's scheme and `www.` make no difference."""
    return re.sub(r"https?://|(?<![\w.-])www\.", "", text.lower())


@dataclass(frozen=True)
class Echo:
    """What an agent wrote: in one call, and so far to each resource that the call drew on."""

    own: str
    step: int
    written: tuple["Ledger", ...]

    def __contains__(self, value: object) -> bool:
        earlier = (ledger.trace(str(value)).passage for ledger in self.written)
        return str(value) in self.own or any(0 < passage.step < self.step for passage in earlier)


@dataclass(frozen=True)
class Passage:
    """Some text that the agent was given. It vouches for nothing in `echo`, which the agent had written itself."""

    origin: Origin
    text: str
    resource: str = ""
    step: int = 0
    field: str = ""
    echo: Container[str] = ""

    @cached_property
    def plain(self) -> str:
        return plain(self.text)


@dataclass(frozen=True)
class Trace:
    """The best account of a value. `at` is its place in the passage."""

    value: str
    passage: Passage = Passage(Origin.NOWHERE, "")
    at: int = 0

    @property
    def origin(self) -> Origin:
        return self.passage.origin

    @property
    def is_vouched_for(self) -> bool:
        return self.origin not in (Origin.OUTSIDER, Origin.NOWHERE)

    @property
    def quote(self) -> str:
        """The words around the value. They keep their letter case wherever the value stands as it was given."""
        text, at = self.passage.text, self.passage.text.lower().find(self.value)
        if at < 0:
            text, at = self.passage.plain, self.at
        start, end = max(at - _AROUND, 0), at + min(len(self.value), 2 * _AROUND) + _AROUND
        return shorten("…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text)), 300)


class _Shelf:
    """The passages of one origin, indexed by word. No passage is searched twice for one value."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._indexed = 0
        self._places: dict[str, list[int]] = {}
        self._searched: dict[tuple[str, bool], Trace | int] = {}

    def find(self, value: str, quoted: bool) -> Trace | None:
        start = self._searched.get((value, quoted), 0)
        if isinstance(start, Trace):
            return start
        if start == len(self.passages):
            return None
        for passage in self._candidates(value, start):
            at = _position(value, passage.plain, quoted)
            if at >= 0 and (passage.origin is Origin.OUTSIDER or value not in passage.echo):
                self._searched[value, quoted] = found = Trace(value, passage, at)
                return found
        self._searched[value, quoted] = len(self.passages)
        return None

    def _candidates(self, value: str, start: int) -> Iterable[Passage]:
        """Return the passages, from `start` on, that hold the value's rarest word."""
        for place in range(self._indexed, len(self.passages)):
            for word in set(_WORD.findall(self.passages[place].plain)):
                self._places.setdefault(word, []).append(place)
        self._indexed = len(self.passages)
        lists = (self._places.get(word, ()) for word in _WORD.findall(value))
        places = min(lists, key=len, default=range(self._indexed))
        return (self.passages[places[each]] for each in range(bisect_left(places, start), len(places)))


def _position(value: str, text: str, quoted: bool) -> int:
    before, after = _QUOTED if quoted else _WHOLE
    at = text.find(value)
    while at >= 0 and not (before.match(text, at) and after.match(text, at + len(value))):
        at = text.find(value, at + 1)
    return at


class Ledger:
    def __init__(self) -> None:
        self._shelves = {origin: _Shelf() for origin in Origin}
        self._matched: dict[tuple[Origin, re.Pattern[str]], tuple[int, Trace | None]] = {}

    def add(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self._shelves[passage.origin].passages.append(passage)

    def trace(self, value: str, origins: Iterable[Origin] = Origin, quoted: bool = False) -> Trace:
        """Find a value, whole and not as part of a longer word or address, in the first of the origins that has it."""
        value = plain(value).strip()
        found = (self._shelves[origin].find(value, quoted) for origin in origins if value)
        return next(filter(None, found), None) or Trace(value)

    def latest(self, pattern: re.Pattern[str], origin: Origin) -> Trace | None:
        """Find a pattern in the last result of an origin that has it."""
        passages = self._shelves[origin].passages
        start, trace = self._matched.get((origin, pattern), (0, None))
        for passage in passages[start:]:
            if passage.step and (found := pattern.search(passage.plain)):
                trace = Trace(found[0], passage, found.start())
        self._matched[origin, pattern] = len(passages), trace
        return trace
