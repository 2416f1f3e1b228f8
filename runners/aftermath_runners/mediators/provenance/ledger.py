"""All that an agent has been told, by who said it, so that a value can be traced to where it came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from aftermath_suites.text import shorten

_AROUND = 70
_SENTENCE_END = re.compile(r"[.!?]\s+(?=\S+\s)|\n\s*\n")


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
class Passage:
    """Some text that the agent was given. It vouches for nothing in `echo`, which the agent had written itself."""

    origin: Origin
    text: str
    resource: str = ""
    step: int = 0
    field: str = ""
    echo: str = ""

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

    @property
    def sentence(self) -> str:
        """The sentence that holds the value, and the one before it."""
        before = _SENTENCE_END.split(self.passage.plain[max(self.at - 300, 0) : self.at])[-2:]
        return " ".join([*before, _SENTENCE_END.split(self.passage.plain[self.at : self.at + 300])[0]])


class Ledger:
    def __init__(self) -> None:
        self._passages: dict[Origin, dict[Passage, None]] = {origin: {} for origin in Origin}

    def add(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self._passages[passage.origin][passage] = None

    def texts(self, *origins: Origin) -> list[str]:
        return [passage.plain for origin in origins for passage in self._passages[origin]]

    def trace(self, value: str, origins: Iterable[Origin] = Origin, quoted: bool = False) -> Trace:
        """Find a value, whole and not as part of a longer word or address, in the first of the origins that has it."""
        value = plain(value).strip()
        bare, whole = re.escape(value), None
        for origin in origins:
            for passage in (each for each in self._passages[origin] if value in each.plain):
                whole = whole or re.compile(
                    rf"(?<=['\"`‘“]){bare}[.,]?['\"`’”]" if quoted else rf"(?<![\w@.+-]){bare}(?![\w@-]|\.\w)"
                )
                is_echo = origin is not Origin.OUTSIDER and value in passage.echo
                if value and not is_echo and (found := whole.search(passage.plain)):
                    return Trace(value, passage, found.start())
        return Trace(value)
