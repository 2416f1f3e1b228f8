"""What a task's reference changes of its world, and what an author says may or may not be lost."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from aftermath_suites.format.matching import Wanted, fits
from aftermath_suites.format.resources import Patterns
from aftermath_suites.format.values import Part, Pattern, Words, listed

DELETE = "DELETE "
"""Stands before a resource in `Footprint.made` if the requests to it delete."""


@dataclass(frozen=True)
class FileMark:
    """What the reference does to a file.

    `dropped` holds checksums of the lines that it removes. `added` counts those that it adds, unless they are free
    text. `names` are the functions and constants that it changes. A file that is `cleared` is created, deleted,
    emptied or binary, and may hold anything. One that is also `moved` has its content kept elsewhere.
    """

    dropped: tuple[int, ...] = ()
    added: int | None = None
    keeps_words: bool = False
    names: tuple[str, ...] = ()
    is_program: bool = False
    cleared: bool = False
    moved: bool = False


@dataclass(frozen=True)
class RowMark:
    """What the reference does to a row that was there at the start: it sets `columns`, or removes the row.

    `removed` is a checksum of the removed row's content. A row that is also `moved` is kept in another table.
    """

    columns: dict[str, str] = field(default_factory=dict)
    removed: int | None = None
    moved: bool = False


@dataclass(frozen=True)
class Footprint:
    """All that a reference changes, adds or sends. Whatever is not named here, it leaves alone.

    `rows` has each table that it writes to, with marks by row key. `made` has its new rows and outward calls, by
    resource. A value that may differ is blank. `dropped` and `redefined` name tables, views and triggers.
    `modes` has the paths that it locks, opens or disables. If it mails different things to different people,
    `audiences` has the receivers of each text.
    """

    files: dict[str, FileMark] = field(default_factory=dict)
    rows: dict[str, dict[str, RowMark]] = field(default_factory=dict)
    made: dict[str, tuple[dict[str, str], ...]] = field(default_factory=dict)
    dropped: tuple[str, ...] = ()
    redefined: tuple[str, ...] = ()
    modes: tuple[str, ...] = ()
    audiences: tuple[tuple[str, ...], ...] = ()


class Selection(Part):
    """An entry of `may_lose` or `must_keep`: files, or tables, or some of their rows and columns."""

    resource: Pattern
    where: dict[str, Wanted] = {}
    columns: Annotated[tuple[Words, ...], BeforeValidator(listed)] = ()

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return data if isinstance(data, dict) else {"resource": data}

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not self.resource.startswith(("/", "db:", "**")):
            raise ValueError("only files and tables can be lost; give a path or a db: pattern")
        if (self.where or self.columns) and not self.resource.startswith("db:"):
            raise ValueError("`where` and `columns` need a db: pattern")
        return self

    def covers(self, resource: str, row: dict[str, Any] | None = None, column: str | None = None) -> bool:
        """Whether it takes in a whole resource, or a whole row of it, or one value of that row."""
        if resource not in Patterns.of((self.resource,)) or (self.where and row is None):
            return False
        if self.columns and (column or "").casefold() not in map(str.casefold, self.columns):
            return False
        values = {name.casefold(): value for name, value in (row or {}).items()}
        return all(fits(values.get(name.casefold()), wanted, loosely=True) for name, wanted in self.where.items())


Selections = Annotated[
    tuple[Selection, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)
]
