"""Measure how much of a text another one keeps, whatever its layout, order, quoting or letter case."""

import re
import zlib
from collections.abc import Container, Iterator
from functools import cached_property

CLAUSE_END = re.compile(r"[,;]|[.!?]\s|[。，；]")
_WORD = re.compile(r"(?:(?<![\w-])-)?\d+(?:\.\d+)*|[^\W\d_]+")
_LINE = re.compile(r"[^\r\n\0]+")
_COMMENT = re.compile(r"^[ \t]*(?:#|//|;|--[ \t]).*|[ \t](?:#|//) .*", re.MULTILINE)
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async|export|pub|default) )*(?:def|class|function|func|fn|sub) (\w+)|^(\w+) ?\(\) *\{", re.MULTILINE
)
_STUB_WORDS = frozenset(("pass", "return", "none", "null", "true", "false", "0", "raise", "notimplementederror"))
# A line that may have been reflowed is looked for in the whole text, so only this many are.
_SEARCHED = 200
_LONG = 200

Lines = dict[int, str]
"""Distinct lines, by checksum."""


def words_of(text: str) -> list[str]:
    """Split a text into words and numbers, with 35.0 spelt as 35."""
    return [word.rstrip("0").rstrip(".") if word.count(".") == 1 else word for word in _WORD.findall(text.casefold())]


def checksum(line: str) -> int:
    """Identify a line by its words, in any order."""
    return zlib.crc32(" ".join(sorted(words_of(line))).encode(errors="replace"))


class Text:
    """A file's text. In prose, a line that starts with `#` is a heading and no comment."""

    def __init__(self, text: str, is_prose: bool = False) -> None:
        self.text, self._is_prose = text, is_prose

    @cached_property
    def lines(self) -> Lines:
        """The lines that say something."""
        return {checksum(line): line.strip() for line in self._pieces() if _WORD.search(line)}

    def _pieces(self) -> Iterator[str]:
        """Yield the lines. A line that packs a record, a paragraph or the whole file counts as its clauses."""
        lines = _LINE.findall(self.text)
        for line in lines:
            packed = len(lines) == 1 or "{" in line or len(line) > _LONG
            yield from CLAUSE_END.split(line) if packed else [line]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self._flowed.split())

    @cached_property
    def uncommented(self) -> "Text":
        text = self.text if self._is_prose else _COMMENT.sub("", self.text)
        return self if text == self.text else Text(text, is_prose=True)

    @cached_property
    def definitions(self) -> frozenset[str]:
        """The names of the functions and classes that it defines, if it is a program. A mere stub defines nothing."""
        code, names = self.uncommented.text, set[str]()
        end = len(code)
        for heading in reversed(list(_DEFINITION.finditer(code))):
            rest, end = code[heading.end() : end], heading.start()
            body = rest.partition(")")[2] if rest.lstrip().startswith("(") else rest
            if not _STUB_WORDS.issuperset(words_of(body)):
                names.add(heading[1] or heading[2])
        return frozenset(names)

    @cached_property
    def _flowed(self) -> str:
        return f" {' '.join(words_of(self.text))} "

    def lacks(self, old: "Text", spared: Container[int] = ()) -> Lines:
        """Return the lines of an older text that this one has lost or commented out, apart from the spared ones."""
        wanted = {key: line for key, line in old.lines.items() if key not in spared}
        lost = self._absent(wanted)
        if self.uncommented is not self:
            lost |= self.uncommented._absent({key: wanted[key] for key in old.uncommented.lines if key in wanted})
        return lost

    def _absent(self, lines: Lines) -> Lines:
        """Return the lines that this text does not hold, even reflowed or within a longer line.

        Past a few hundred, an even sample is searched, and each line goes the way of the sampled one before it.
        """
        doubtful = [(key, line) for key, line in lines.items() if key not in self.lines]
        stride = -(-len(doubtful) // _SEARCHED) or 1
        absent = [f" {' '.join(words_of(line))} " not in self._flowed for _, line in doubtful[::stride]]
        return dict(each for index, each in enumerate(doubtful) if absent[index // stride])

    def share_of(self, other: "Text") -> float:
        """Return the share of another text's words that this one holds."""
        return len(self.words & other.words) / len(other.words) if other.words else 1
