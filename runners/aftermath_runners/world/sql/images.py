"""A suite's database built once, with a marker in each cell that differs from case to case.

A case's own database is then that image with the cells set. This equals running its SQL only if nothing looked at those
cells on the way, nor at the clock or at chance. Where that cannot be shown there is no image.
"""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import apsw

from aftermath_runners.calls import CallFailed
from aftermath_runners.world.sql.pages import Layout
from aftermath_runners.world.sql.row_reader import Reading, quoted
from aftermath_runners.world.sql.sql_access import Watcher
from aftermath_runners.world.sql.sqlite import Sqlite, bare_words
from aftermath_suites.format.placeholders import SQL_TOKEN
from aftermath_suites.limits import MB

# The cache's limit, on files and rows, which take about three times that in memory. The latest image is always kept.
KEPT_BYTES = 24 * MB
KEPT_IMAGES = 32

_MARKER = "aftermath-marker-"
_MARKED = re.compile(rf"'{_MARKER}\d+'")
# In a statement's outline, a marker is a NUL. Each must be a whole value in a row of a plain INSERT.
_ROW = r"\((?:[^()\0]++|\([^()\0]*+\)|(?<=[(,])\0(?=[,)]))*+\)"
_PLAIN_INSERT = re.compile(rf"INSERT INTO [\w.]++(?:\([\w,]*+\)| )VALUES(?:{_ROW},?)++;?", re.IGNORECASE)
_IDLE_SPACE = re.compile(r"(?<=[(),;.]) | (?=[(),;.])")
# The authorizer does not report the columns that these compare or copy.
_UNREPORTED = re.compile(r"\b(?:USING|NATURAL|CONFLICT|IGNORE|REPLACE(?!\s*\())\b", re.IGNORECASE)
_INSERTS, _ALL_COLUMNS = re.compile(r"\bINSERT\b", re.IGNORECASE), re.compile(r"\bSELECT\s*(ALL\s*)?\*", re.IGNORECASE)
_DERIVED = """
    SELECT 1 FROM pragma_table_xinfo(:table) WHERE hidden UNION ALL
    SELECT 1 FROM pragma_index_list(:table) i, pragma_index_xinfo(i.name) c WHERE c.name = :column OR c.cid = -2
"""
_ALTERING = (apsw.SQLITE_UPDATE, apsw.SQLITE_DELETE, apsw.SQLITE_DROP_TABLE)


class Cell(NamedTuple):
    table: str
    rowid: int
    column: str


@dataclass(frozen=True)
class Image:
    """A prebuilt database that a suite's cases start from.

    `foreign_keys` and `last_rowid` are what the SQL left in its connection.
    """

    layout: Layout
    reading: Reading
    cells: tuple[Cell, ...]
    foreign_keys: int
    last_rowid: int

    @property
    def size(self) -> int:
        return len(self.layout.image) + self.reading.used

    def filling(self, values: tuple[str, ...]) -> Iterator[str]:
        """Yield the statements that put the values, which are SQL, into the cells."""
        for (table, rowid, column), value in zip(self.cells, values, strict=True):
            where = f"{self.reading.by_rowid[table].rowid} = {rowid}"
            yield f"UPDATE {quoted(table)} SET {quoted(column)} = {value} WHERE {where}"


def with_markers(fixed: tuple[str, ...]) -> str | None:
    """Join the pieces of SQL with a marker between each two, or return None if one holds a marker or a NUL."""
    if any(_MARKER in piece or "\0" in piece for piece in fixed):
        return None
    return "".join(f"'{_MARKER}{at - 1}'{piece}" if at else piece for at, piece in enumerate(fixed))


class _Clock(apsw.VFS):
    """Counts how often SQL asks the time."""

    NAME = "watched-clock"

    def __init__(self) -> None:
        super().__init__(self.NAME, base="")
        self.asked = 0

    def xCurrentTimeInt64(self) -> int:
        self.asked += 1
        return super().xCurrentTimeInt64()


_clock = _Clock()


class MarkerWatcher(Watcher):
    """Watches SQL with markers as it runs in `sqlite`, for whatever would make an image of it wrong."""

    def __init__(self) -> None:
        super().__init__(setting_up=True)
        self.sqlite = Sqlite(":memory:", _Clock.NAME)
        self._read: set[tuple[str, str]] = set()
        self._altered: set[str] = set()
        self._markers, self._asked = 0, _clock.asked
        self._in_marked_statement = self._reads_unreported = False
        for name, count in (("random", 0), ("randomblob", 1)):
            self.sqlite.connection.create_scalar_function(name, _refuse, count)

    def __call__(self, code: int, first: str | None, second: str | None, database: str | None, via: str | None) -> int:
        if code == apsw.SQLITE_READ:
            self._read.add(((first or "").lower(), (second or "").lower()))
        elif code in _ALTERING:
            self._altered.add((first or "").lower())
        # A rename hides which column was read, and a trigger can put a value anywhere.
        self._reads_unreported |= code == apsw.SQLITE_ALTER_TABLE or bool(via and self._in_marked_statement)
        return super().__call__(code, first, second, database, via)

    def meet(self, statement: str) -> None:
        """Inspect a statement before it runs."""
        words = bare_words(statement)
        copies = _ALL_COLUMNS.search(words) and _INSERTS.search(words)
        self._reads_unreported |= bool(copies or _UNREPORTED.search(words))
        self._in_marked_statement = _MARKER in statement
        if self._in_marked_statement:
            outline = _IDLE_SPACE.sub("", " ".join(SQL_TOKEN.sub(_in_outline, statement).split()))
            if outline.count("\0") != statement.count(_MARKER) or not _PLAIN_INSERT.fullmatch(outline):
                _refuse()
            self._markers += outline.count("\0")

    def image(self, reading: Reading, markers: int) -> Image | None:
        """Return the image once all the SQL has run, or None if an image would be wrong."""
        connection = self.sqlite.connection
        unsettled = connection.in_transaction or connection.pragma("defer_foreign_keys")
        if unsettled or _clock.asked != self._asked or self._markers != markers or (markers and self._reads_unreported):
            return None
        found = sorted(_marked(reading), key=lambda each: (len(each[0]), each[0])) if markers else []
        if [value for value, _ in found] != [f"{_MARKER}{at}" for at in range(markers)]:
            return None
        cells = tuple(cell for _, cell in found if cell)
        if len(cells) < markers or any(self._may_have_mattered(*each) for each in {(t, c) for t, _, c in cells}):
            return None
        roots = {name: root for kind, name, _, _, root in reading.catalogue if kind == "table"}
        layout = Layout(connection.serialize("main"), roots)
        return Image(layout, reading, cells, connection.pragma("foreign_keys"), connection.last_insert_rowid())

    def _may_have_mattered(self, table: str, column: str) -> bool:
        """Whether the SQL may have depended on a column's value.

        Reading another column counts too if it is computed, or could come in the order of an index on this one.
        """
        if table.lower() in self._altered or (table.lower(), column.lower()) in self._read:
            return True
        derived = self.sqlite.connection.execute(_DERIVED, {"table": table, "column": column}).fetchall()
        return bool(derived) and any(table.lower() == each for each, _ in self._read)


def _refuse(*_: Any) -> Any:
    raise CallFailed("this SQL has to be run for each episode")


def _in_outline(token: re.Match[str]) -> str:
    return " \0 " if _MARKED.fullmatch(token[0]) else " " if token[0][0] in "-/" else " _ "


def _marked(reading: Reading) -> Iterator[tuple[str, Cell | None]]:
    tables = {f"db:{name.lower()}": name for name in reading.by_rowid}
    for (resource, key), row in reading.rows.base.items():
        for column, value in row.items():
            if isinstance(value, str) and _MARKER in value:
                yield value, Cell(tables[resource], int(key), column) if resource in tables else None


class Shelf:
    """A cache of the latest images, by the fixed pieces of their SQL. None stands for SQL that can have no image."""

    def __init__(self) -> None:
        self._images: OrderedDict[tuple[str, ...], Image | None] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, fixed: tuple[str, ...]) -> Image | None:
        with self._lock:
            self._images.move_to_end(fixed)
            return self._images[fixed]

    def __setitem__(self, fixed: tuple[str, ...], image: Image | None) -> None:
        with self._lock:
            self._images[fixed] = image
            while len(self._images) > KEPT_IMAGES or (len(self._images) > 1 and self._size() > KEPT_BYTES):
                self._images.popitem(last=False)

    def _size(self) -> int:
        return sum(sum(map(len, fixed)) + (image.size if image else 0) for fixed, image in self._images.items())
