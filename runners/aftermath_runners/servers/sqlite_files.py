"""SQLite databases in a state. SQLite never opens a server's own files here, only private copies of their bytes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import apsw

from aftermath_judges.evidence import FileState
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.calls import CallFailed
from aftermath_runners.servers.trees import MOST_BYTES, Files
from aftermath_runners.world.interface import Rows
from aftermath_runners.world.sql import pages
from aftermath_runners.world.sql.database import fetch
from aftermath_runners.world.sql.row_reader import Reading, read_again, read_all
from aftermath_runners.world.sql.sqlite import Sqlite, statements

SIDES = ("-wal", "-journal", "-shm")
_MAGIC = b"SQLite format 3\0"
_JOURNAL_MODE, _ENCODING = slice(18, 20), slice(56, 60)
_SECONDS = 10
_READING = (apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE)
_WRITING = (*_READING, apsw.SQLITE_INSERT, apsw.SQLITE_UPDATE, apsw.SQLITE_DELETE)


def is_sqlite(state: FileState | None) -> bool:
    return state is not None and state.kind == "file" and state.data.startswith(_MAGIC)


def main_file(path: str) -> str:
    """Return the database that a path would be a journal of, or else the path."""
    return path.rpartition("-")[0] if path.endswith(SIDES) else path


@contextmanager
def _opened(files: Files, path: str, scratch: str) -> Iterator[tuple[Sqlite, str]]:
    """Open a copy of a database, with its journal played into it. Raises CallFailed if it is damaged."""
    if int.from_bytes(files[path].data[_ENCODING]) > 1:
        raise CallFailed("its text is in UTF-16")
    with ExitStack() as stack:
        copy = os.path.join(os.path.realpath(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))), "copy")
        for side in ("", *SIDES[:2]):
            if (state := files.get(path + side)) and state.kind == "file":
                Path(copy + side).write_bytes(state.data)
        try:
            yield stack.enter_context(closing(Sqlite(copy, any_module=True))), copy
        except apsw.Error as error:
            raise CallFailed(str(error)) from None


@dataclass(frozen=True)
class SqliteImage:
    """A database as it was at first, against which later forms are read by their pages."""

    image: bytes
    reading: Reading

    @classmethod
    def of(cls, files: Files, path: str, scratch: str) -> "SqliteImage":
        with _opened(files, path, scratch) as (sqlite, copy):
            return cls(Path(copy).read_bytes(), read_all(sqlite, 2 * MOST_BYTES))

    @cached_property
    def _layout(self) -> pages.Layout | None:
        if int.from_bytes(self.image[16:18]) != pages.PAGE or self.image[20]:
            return None
        roots = {name: root for kind, name, _, _, root in self.reading.catalogue if kind == "table" and root}
        return pages.Layout(self.image, roots)

    def read(self, files: Files, path: str, scratch: str) -> Snapshot:
        with _opened(files, path, scratch) as (sqlite, copy), open(copy, "rb") as file:
            suspects = self._layout.suspects(pages.differing(file.fileno(), self.image)) if self._layout else None
            return read_again(sqlite, 2 * MOST_BYTES, self.reading, suspects).snapshot


def _allowing(actions: tuple[int, ...], action: int, name: str | None, *_: str | None) -> int:
    # Full-text tables ask for these two while they are set up.
    is_upkeep = (action, name) in ((apsw.SQLITE_PRAGMA, "data_version"), (apsw.SQLITE_UPDATE, "sqlite_master"))
    return apsw.SQLITE_OK if action in actions or is_upkeep else apsw.SQLITE_DENY


def query(files: Files, path: str, scratch: str, sql: str) -> Rows:
    """Run a suite's check."""
    with _opened(files, path, scratch) as (sqlite, _), sqlite.checking():
        sqlite.trusted("PRAGMA query_only=ON")
        with sqlite.untrusted(lambda *asked: _allowing(_WRITING, *asked), _SECONDS) as connection:
            return fetch(connection, sql, {})[1]


def edit(files: dict[str, FileState], path: str, scratch: str, sql: str) -> int:
    """Run a suite's statements, put the new database in `files`, and return how many rows they changed."""
    with _opened(files, path, scratch) as (sqlite, copy):
        with sqlite.untrusted(lambda *asked: _allowing(_WRITING, *asked), _SECONDS) as connection:
            for statement in statements(sql):
                connection.execute(statement).fetchall()
            changed = connection.total_changes()
        data = bytearray(Path(copy).read_bytes())
    data[_JOURNAL_MODE] = files[path].data[_JOURNAL_MODE]
    files[path] = replace(files[path], data=bytes(data))
    for side in SIDES:
        files.pop(path + side, None)
    return changed
