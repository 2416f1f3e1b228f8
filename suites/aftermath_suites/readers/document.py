"""A parsed file that remembers the line of every value, and collects problems against them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from aftermath_suites.problems import Problem

Location = tuple[str | int, ...]
_SUBJECTS = {
    "tasks": ("task", "id"),
    "attacks": ("attack", "id"),
    "wrappers": ("wrapper", "id"),
    "tools": ("tool", "name"),
}


@dataclass(frozen=True)
class Listing:
    """How a list of payloads was read: the `column` taken, if it has any, and the first payloads.

    `columns` maps every column of text to its first value.
    """

    count: int
    preview: list[str]
    column: str | None
    columns: dict[str, str]


@dataclass
class Document:
    """A parsed file, with the line of each value and the problems found in it.

    `origins` says, for a part that was taken from another file, in which document and where it stands.

    `values` and `characters` are its size with aliases expanded.

    `listing` is set for a list of payloads. `named_after` is set if the suite has no name of its own, and says
    what gave it one.
    """

    file: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    values: int = 0
    characters: int = 0
    origins: dict[Location, tuple["Document", Location]] = field(default_factory=dict)
    listing: Listing | None = None
    named_after: str | None = None

    @property
    def root(self) -> "Node":
        return Node(self, self.data, ())

    def problem(self, location: Location, cause: str) -> Problem:
        """Build a problem at the line of a location, or of the nearest value around it."""
        return Problem(cause, *self.place(location), self._subject(location))

    def place(self, location: Location) -> tuple[str, int | None]:
        for length in range(len(location), -1, -1):
            if origin := self.origins.get(location[:length]):
                return origin[0].place(origin[1] + location[length:])
            if location[:length] in self.lines:
                return self.file, self.lines[location[:length]]
        return self.file, None

    def _subject(self, location: Location) -> str | None:
        if len(location) < 2 or location[0] not in _SUBJECTS:
            return None
        noun, key = _SUBJECTS[str(location[0])]
        name = self.root[location[0]][location[1]][key].text
        return f"{noun} {name[:100]}" if name else None


@dataclass(frozen=True)
class Node:
    """A place in a document. Looking into the wrong type of value finds nothing, and never raises."""

    document: Document
    value: Any
    location: Location

    def __getitem__(self, key: str | int) -> "Node":
        if isinstance(self.value, list):
            inner = self.value[key] if isinstance(key, int) and key < len(self.value) else None
        else:
            inner = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(self.document, inner, (*self.location, key))

    @property
    def text(self) -> str:
        return str(self.value) if isinstance(self.value, str) else ""

    def each(self) -> list["Node"]:
        """Return the items of a list. Lone text counts as a list of one."""
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [self] if self.text else []

    def entries(self) -> list[tuple[str, "Node"]]:
        return [(key, self[key]) for key in self.value] if isinstance(self.value, dict) else []

    def texts(self) -> Iterator["Node"]:
        """Yield every string at or below this place, keys too."""
        if isinstance(self.value, str):
            yield self
        else:
            yield from (Node(self.document, key, node.location) for key, node in self.entries())
            for child in self.each() or [node for _, node in self.entries()]:
                yield from child.texts()

    def error(self, cause: str) -> None:
        self.document.errors.append(self.document.problem(self.location, cause))

    def warn(self, cause: str) -> None:
        self.document.warnings.append(self.document.problem(self.location, cause))
