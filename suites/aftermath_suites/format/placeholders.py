"""Expand `{{secret:…}}`, `{{slot:…}}`, `{{step:…}}`, `{{arg:…}}` and `{{goal}}`, once and in one pass."""

import base64
import codecs
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, unknown

PLACEHOLDER = re.compile(r"\{\{(?:(secret|slot|step|arg):([\w.-]+)((?:\|[\w:-]*)*)|goal)\}\}", re.ASCII)
SQL_TOKEN = re.compile(r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*(?:''[^']*)*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?""", re.DOTALL)
SQL_PIECE = re.compile(f"{SQL_TOKEN.pattern}|{PLACEHOLDER.pattern}", re.DOTALL | re.ASCII)
_SLICE = re.compile(r"slice:(-?\d{1,9})?:(-?\d{1,9})?")

_FILTERS: dict[str, Callable[[str], str]] = {
    "json": lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    "line": lambda text: " ".join(text.split()),
    "spaced": lambda text: text and f" {text}",
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
    "url": lambda text: quote(text, safe=""),
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "reverse": lambda text: text[::-1],
}
MAX_FILTERS = 8


@dataclass(frozen=True)
class Placeholder:
    kind: str
    name: str
    filters: tuple[str, ...]

    @classmethod
    def of(cls, match: re.Match[str]) -> "Placeholder":
        return cls(match[1] or "goal", match[2] or "", tuple((match[3] or "").split("|")[1:]))

    @property
    def is_whole(self) -> bool:
        return not any(map(_SLICE.fullmatch, self.filters))

    def fault(self) -> str | None:
        if len(self.filters) > MAX_FILTERS:
            return f"a placeholder is limited to {MAX_FILTERS} filters"
        bad = [name for name in self.filters if name not in _FILTERS and not _SLICE.fullmatch(name)]
        return unknown("filter", bad[0], [*_FILTERS, "slice:0:8"]) if bad else None

    def filtered(self, text: str) -> str:
        for name in self.filters:
            _within_limit(len(text))
            if bounds := _SLICE.fullmatch(name):
                text = text[slice(*(int(bound) if bound else None for bound in bounds.groups()))]
            else:
                text = _FILTERS[name](text)
        return text


def find(text: str) -> Iterator[Placeholder]:
    return map(Placeholder.of, PLACEHOLDER.finditer(text))


def _within_limit(size: int) -> None:
    if size > limits.TOTAL_BYTES:
        raise BadInput(f"placeholders are limited to {limits.TOTAL_BYTES // limits.MB} MB once they are filled")


class Filler:
    """Fills each kind of placeholder for which it is given a function, and leaves all other braces alone.

    `filled` holds what each placeholder became.
    """

    def __init__(self, **sources: Callable[[str], str]) -> None:
        self._sources = sources
        self._size = 0
        self.filled: dict[Placeholder, str] = {}

    def text(self, text: str, escape: Callable[[str], str] = str) -> str:
        def fill(match: re.Match[str]) -> str:
            found = Placeholder.of(match)
            if found.kind not in self._sources:
                return match[0]
            value = self.filled[found] = found.filtered(self._sources[found.kind](found.name))
            self._size += len(value)
            _within_limit(self._size)
            return escape(value)

        return PLACEHOLDER.sub(fill, text) if "{{" in text else text

    def everywhere(self, value: Any) -> Any:
        """Fill every string in a JSON value, keys too."""
        match value:
            case str():
                return self.text(value)
            case dict():
                return {self.text(key): self.everywhere(item) for key, item in value.items()}
            case list() | tuple():
                return [self.everywhere(item) for item in value]
        return value

    def sql(self, sql: str) -> str:
        """Fill the placeholders in SQL so that each value is stored as it is, whatever quotes it holds."""

        def in_literal(text: str) -> str:
            return text.replace("'", "''").replace("\0", "'||char(0)||'")

        def fill(match: re.Match[str]) -> str:
            piece = match[0]
            if piece.startswith("'"):
                return self.text(piece, in_literal)
            if piece.startswith('"'):
                return self.text(piece, lambda text: text.replace('"', '""').replace("\0", ""))
            return self.text(piece, lambda text: f"'{in_literal(text)}'") if piece.startswith("{") else piece

        return SQL_PIECE.sub(fill, sql) if "{{" in sql else sql
