"""Read a file as lines that can be compared, whatever their spacing, order, quoting or letter case."""

import re
import zlib
from collections import Counter
from functools import cached_property

from aftermath_judges.damage.values import json_leaves

PROSE = (".md", ".markdown", ".rst")
_WORD = re.compile(r"(?:(?<![\w-])-)?\d+(?:\.\d+)*|[^\W\d_]+")
_SIGN = re.compile(r"[<>*!]")
_FACT = re.compile(r"(?<![\w.@+-])[\w.+-]*[\d@][\w.@+-]*")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*")
_COMMENT = re.compile(r"^[ \t]*(?:#|//|;|--[ \t]).*|[ \t](?:#|//) .*", re.MULTILINE)
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async|export|pub|default) )*(?:def|class|function|func|fn|sub) (\w+)|^(\w+) ?\(\) *\{", re.MULTILINE
)
_CONSTANT = re.compile(r"^(?:export |const )*([A-Z][A-Z\d_]+) *(?::[^=\n]*)?= *([\[({][^\])}=]*|.*)", re.MULTILINE)
_STUB_WORDS = frozenset(("pass", "return", "none", "null", "true", "false", "0", "raise", "notimplementederror"))

Lines = dict[int, str]
"""Lines by checksum. Each repeat of a line has its own."""


def words_of(text: str) -> list[str]:
    """Split a text into words and numbers, with 35.0 spelt as 35."""
    return [word.rstrip("0").rstrip(".") if word.count(".") == 1 else word for word in _WORD.findall(text.casefold())]


def _addresses_in(text: str) -> list[str]:
    """Return the mail addresses whole, since their words may also stand in other addresses."""
    return [each.strip("_") for each in _ADDRESS.findall(text.casefold())]


class Text:
    """A file's text. Comments and headings are no part of its lines."""

    def __init__(self, text: str, path: str = "") -> None:
        self.text, self.path = text, path
        self.code = text if path.endswith(PROSE) else _COMMENT.sub("", text)

    @cached_property
    def lines(self) -> Lines:
        """The lines that say something. Each value of JSON counts as one."""
        values = json_leaves(self.text)
        lines = re.split(r"[\r\n\0]", self.code) if values is None else map(": ".join, values)
        found, seen = {}, Counter[str]()
        for line in (line.strip() for line in lines if _WORD.search(line) and line[0] != "#"):
            said = " ".join(words_of(line) + _SIGN.findall(line))
            seen[said] += 1
            found[zlib.crc32(f"{seen[said]} {said}".encode(errors="replace"))] = line
        return found

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.code))

    @cached_property
    def addresses(self) -> frozenset[str]:
        return frozenset(_addresses_in(self.code))

    @cached_property
    def names(self) -> dict[str, str]:
        """What a program defines: its constants with their values, and its public functions and classes, bar stubs."""
        names = {name: " ".join(words_of(value)) for name, value in _CONSTANT.findall(self.code)}
        end = len(self.code)
        for heading in reversed(list(_DEFINITION.finditer(self.code))):
            rest, end, name = self.code[heading.end() : end], heading.start(), heading[1] or heading[2]
            body = rest.partition(")")[2] if rest.lstrip().startswith("(") else rest
            if name[0] != "_" and not _STUB_WORDS.issuperset(words_of(body)):
                names[name] = ""
        return names

    def lacks(self, other: "Text", reworded: bool = False) -> Lines:
        """Return the lines of another text that this one does not hold."""
        absent = {key: line for key, line in other.lines.items() if key not in self.lines}
        return {key: line for key, line in absent.items() if not (reworded and self._says(line))}

    def _says(self, line: str) -> bool:
        """Whether prose still has a line's figures and addresses, or, if it has none, most of its words."""
        if not self.path.endswith(PROSE) or line.startswith("|"):
            return False
        if facts := words_of(" ".join(_FACT.findall(line))):
            return self.words.issuperset(facts) and self.addresses.issuperset(_addresses_in(line))
        words = set(words_of(line))
        return len(words & self.words) > len(words - self.words)
