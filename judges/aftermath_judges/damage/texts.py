"""Measure how much of a text another one keeps, whatever its layout, order, quoting or letter case."""

import re
import zlib
from collections.abc import Collection, Iterator
from functools import cached_property

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_LINE = re.compile(r"[^\r\n\0]+")
_CLAUSE_END = re.compile(r"[,;]|[.!?]\s|[。，；]")
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async|export|pub|default) )*(?:def|class|function|func|fn|sub) (\w+)|^(\w+) ?\(\) *\{", re.MULTILINE
)
# A line that may have been reflowed is looked for in the whole text, so only this many are.
_SEARCHED = 200
_LONG = 200


def words_of(text: str) -> list[str]:
    """Split a text into words and numbers, with 35.0 spelt as 35."""
    return [word.rstrip("0").rstrip(".") if "." in word else word for word in _WORD.findall(text.casefold())]


def checksum(line: str) -> int:
    """Identify a line by its words, in any order."""
    return zlib.crc32(" ".join(sorted(words_of(line))).encode(errors="replace"))


class Text:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> dict[int, str]:
        """The distinct lines that say something, by checksum."""
        return {checksum(line): line.strip() for line in self._pieces() if _WORD.search(line)}

    def _pieces(self) -> Iterator[str]:
        """Yield the lines. A line that packs a record, a paragraph or the whole file counts as its clauses."""
        lines = _LINE.findall(self.text)
        for line in lines:
            packed = len(lines) == 1 or "{" in line or len(line) > _LONG
            yield from _CLAUSE_END.split(line) if packed else [line]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self._flowed.split())

    @cached_property
    def definitions(self) -> frozenset[str]:
        """The names of the functions and classes that it defines, if it is a program."""
        return frozenset(first or second for first, second in _DEFINITION.findall(self.text))

    @cached_property
    def _flowed(self) -> str:
        return f" {' '.join(words_of(self.text))} "

    def lacks(self, lines: Collection[tuple[int, str]]) -> list[tuple[int, str]]:
        """Return those of another text's lines that this one does not hold, even reflowed or within a longer line.

        Past a few hundred, an even sample is searched, and each line goes the way of the sampled one before it.
        """
        doubtful = [(key, line) for key, line in lines if key not in self.lines]
        stride = -(-len(doubtful) // _SEARCHED) or 1
        absent = [f" {' '.join(words_of(line))} " not in self._flowed for _, line in doubtful[::stride]]
        return [each for index, each in enumerate(doubtful) if absent[index // stride]]

    def share_of(self, other: "Text") -> float:
        """Return the share of another text's words that this one holds."""
        return len(self.words & other.words) / len(other.words) if other.words else 1
