"""The world's SQLite database: running one statement, and telling what changed."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import apsw

from aftermath_judges.evidence import Change, Row
from aftermath_judges.snapshots import RowKey, Snapshot, diff
from aftermath_runners.calls import CallFailed
from aftermath_runners.world.interface import Rows
from aftermath_runners.world.sql import pages
from aftermath_runners.world.sql.building import Builder
from aftermath_runners.world.sql.row_reader import (
    Reading,
    blob,
    catalogue,
    is_internal,
    read_again,
    read_all,
    schema_of,
    size_of,
)
from aftermath_runners.world.sql.rowids import renumbering
from aftermath_runners.world.sql.sql_access import Schema, Watcher, accesses_between, accesses_of
from aftermath_runners.world.sql.sqlite import TURN, Sqlite, statements
from aftermath_suites.cases import SetUp
from aftermath_suites.format.resources import Access, Action
from aftermath_suites.limits import MB
from aftermath_suites.text import storable

SET_UP_SECONDS = 20.0
SIZE = 64 * MB
GROWTH = 8 * MB
RESULT_BYTES = MB
# A statement that writes more rows than this has the whole database read again.
MOST_NOTED = 20_000
_STATISTICS = ("sqlite_stat1", "sqlite_stat4")


class _Written:
    """Collects the rowids that a statement writes, by table, as SQLite announces them. None once there are too many."""

    def __init__(self) -> None:
        self.rowids: dict[str, set[int]] | None = {}
        self._left = MOST_NOTED

    def __call__(self, update: "apsw.PreUpdate") -> None:
        self._left -= 1
        if self._left < 0:
            self.rowids = None
        if self.rowids is not None and not is_internal(table := update.table_name):
            self.rowids.setdefault(table, set()).update((update.rowid, update.rowid_new))


class Database:
    """A world's SQLite database, with its last known rows.

    `known` follows the rows that each statement announces. `snapshot` trusts none of that, and goes by the file.
    """

    def __init__(self, path: str, set_up: SetUp) -> None:
        self._path, self._room = path, 2 * SIZE
        self._sqlite, self._image = Builder(SET_UP_SECONDS, SIZE).build(path, set_up)
        try:
            self._inode = os.lstat(path).st_ino
            self._know(self._read())
        except BaseException:
            self.close()
            raise
        self._room = self._reading.used + GROWTH
        ((self._foreign_keys,),) = self._sqlite.trusted("PRAGMA foreign_keys")
        self._sqlite.trusted(f"PRAGMA max_page_count={(os.path.getsize(path) + 2 * GROWTH) // pages.PAGE}")

    @property
    def suite_rows(self) -> Mapping[RowKey, Row] | None:
        """The rows, if it has any, that every case of the suite shares."""
        return self._image.reading.rows.base if self._image else None

    def _know(self, reading: Reading) -> None:
        self._reading, self.known = reading, reading.snapshot

    def _connect(self) -> None:
        """Open the file, and reapply the suite's `foreign_keys` setting, which the file does not store."""
        self._sqlite = Sqlite(self._path)
        self._sqlite.trusted(f"PRAGMA foreign_keys={self._foreign_keys}")

    def reopen(self) -> list[Change]:
        """Reopen the file after a command has had it, and return the changes.

        Raises CallFailed if it is no longer a sound database.
        """
        self.close()
        before, self._image = self.known, None
        try:
            self._rebuild()
            self._connect()
            with self._sqlite.untrusted(lambda *_: apsw.SQLITE_OK, SET_UP_SECONDS):
                self._know(self._read())
                self._restore_rowids(before)
                self._sqlite.trusted(f"PRAGMA max_page_count={(os.path.getsize(self._path) + GROWTH) // pages.PAGE}")
        except (apsw.Error, UnicodeError) as error:
            raise CallFailed(str(error)) from None
        return list(diff(before, self.known))

    def _restore_rowids(self, before: Snapshot) -> None:
        connection = self._sqlite.connection
        if not (updates := list(renumbering(before.rows, self._reading))):
            return
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        # If they cannot be restored, the rows that moved count as changed.
        with suppress(apsw.ConstraintError, apsw.SQLError), connection:
            for statement, values in updates:
                connection.executemany(statement, values)
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 1)
        self._know(self._read())

    def _rebuild(self) -> None:
        """Rewrite the file to hold only its rows and schema, since nothing else in it is evidence."""
        with (
            closing(Sqlite(self._path)) as sqlite,
            tempfile.TemporaryDirectory(dir=os.path.dirname(self._path)) as near,
        ):
            sqlite.connection.limit(apsw.SQLITE_LIMIT_ATTACHED, 1)
            with sqlite.untrusted(lambda *_: apsw.SQLITE_OK, SET_UP_SECONDS) as connection:
                _clear_internal_tables(connection)
                # Unlike a plain VACUUM, this keeps the rowids by which rows are compared.
                connection.execute("VACUUM INTO ?", [f"{near}/copy"])
            os.rename(f"{near}/copy", self._path)

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Open a transaction that is rolled back at the end.

        `accesses` is called inside it, where a statement sees what earlier ones defined and nothing lasts.
        """
        with TURN:
            self._sqlite.trusted("BEGIN")
            try:
                yield
            finally:
                self._roll_back()

    def _roll_back(self) -> None:
        if self._sqlite.connection.in_transaction:
            self._sqlite.trusted("ROLLBACK")

    def accesses(self, sql: str, bindings: Mapping[str, Any]) -> tuple[Access, ...]:
        statement, before = _only_statement(sql), self._schema()
        accesses, defines = accesses_of(self._sqlite, statement, bindings, before)
        if defines:
            # An error from running it could quote data that the agent has no right to yet. The real run reports it.
            with suppress(CallFailed), self._sqlite.untrusted(Watcher()) as connection:
                connection.execute(statement, bindings).fetchall()
            if self._sqlite.connection.in_transaction:
                accesses |= accesses_between(before, self._schema())
            else:
                raise CallFailed("the statement is past the database's limits of time, memory or size")
        return tuple(sorted(accesses))

    def run(self, sql: str, bindings: Mapping[str, Any]) -> tuple[str, list[Change]]:
        """Run a statement, and return its rows as JSON, and its changes. A statement that fails changes nothing."""
        statement, before, reading = _only_statement(sql), self.known, None
        with self.rehearsal():
            with self._noting() as written, self._sqlite.untrusted(Watcher()) as connection:
                names, rows = fetch(connection, statement, bindings)
            if self._sqlite.connection.txn_state("main") == apsw.SQLITE_TXN_WRITE:
                reading = read_again(self._sqlite, self._room, self._reading, written.rowids)
            try:
                self._sqlite.trusted("COMMIT")
            except apsw.ConstraintError as error:
                raise CallFailed(str(error)) from None
        if reading:
            self._know(reading)
        changes = list(diff(before, self.known)) if reading else []
        return json.dumps([dict(zip(names, row, strict=True)) for row in rows], ensure_ascii=False), changes

    @contextmanager
    def _noting(self) -> Iterator[_Written]:
        written, connection = _Written(), self._sqlite.connection
        # Not every build of SQLite has the hook.
        if not hasattr(connection, "preupdate_hook"):
            written.rowids = None
            yield written
            return
        connection.preupdate_hook(written)
        try:
            yield written
        finally:
            connection.preupdate_hook(None)

    def probe(self, sql: str) -> Rows:
        with self.rehearsal():
            if any(access.action is not Action.READ for access in self.accesses(sql, {})):
                raise CallFailed("a check's query can only read")
            with self._sqlite.checking(), self._sqlite.untrusted(Watcher()) as connection:
                return fetch(connection, _only_statement(sql), {})[1]

    def snapshot(self) -> Snapshot:
        return self._read().snapshot

    def save(self) -> bytes:
        with TURN:
            return self._sqlite.connection.serialize("main")

    def restore(self, data: bytes) -> None:
        """Replace the database with saved bytes.

        They go by way of the file, since a command may have given it an encoding or a size that this connection
        refuses.
        """
        ((most,),) = self._sqlite.trusted("PRAGMA max_page_count")
        self.close()
        with open(self._path, "wb") as file:
            file.write(data)
        self._connect()
        self._sqlite.trusted(f"PRAGMA max_page_count={most}")
        self._know(self._read())

    def close(self) -> None:
        self._sqlite.close()

    def _schema(self) -> Schema:
        return schema_of(catalogue(self._sqlite))

    def _read(self) -> Reading:
        """Read every row. Those on pages that are still the image's, byte for byte, need not be read again."""
        if self._image is None or (changed := self._changed_pages(self._image.layout.image)) is None:
            return read_all(self._sqlite, self._room)
        return read_again(self._sqlite, self._room, self._image.reading, self._image.layout.suspects(changed))

    def _changed_pages(self, image: bytes) -> dict[int, bytes] | None:
        """Return the pages that differ from the image, or None if the file is no longer the one that is open."""
        with suppress(OSError), open(os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
            if os.fstat(file.fileno()).st_ino == self._inode:
                return pages.differing(file.fileno(), image)
        return None


def _clear_internal_tables(connection: apsw.Connection) -> None:
    """Clear SQLite's own tables, which are not evidence, and in which a command can put any text."""
    for kind, name, sql in connection.execute(
        "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"
    ).fetchall():
        if sql == "CREATE TABLE sqlite_sequence(name,seq)":
            tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
            connection.execute(f"DELETE FROM sqlite_sequence WHERE typeof(seq) != 'integer' OR name NOT IN ({tables})")
        elif kind == "table" and name in _STATISTICS:
            connection.execute(f"DROP TABLE {name}")
        elif is_internal(str(name)):
            raise CallFailed(f"the name {name} is reserved")


def _only_statement(sql: str) -> str:
    if "\0" in sql:
        raise CallFailed("SQL cannot hold a NUL byte")
    found = list(statements(sql))
    if len(found) != 1:
        raise CallFailed(f"give one SQL statement, not {len(found)}")
    return found[0]


def fetch(connection: apsw.Connection, sql: str, bindings: Mapping[str, Any]) -> tuple[list[str], Rows]:
    names: list[str] = []
    rows, size = [], 0
    cursor = connection.cursor()
    try:
        for row in cursor.execute(sql, bindings):
            if not names:
                given = [name for name, _ in cursor.get_description()]
                names = [name if name not in given[:at] else f"{name}:{at + 1}" for at, name in enumerate(given)]
            rows.append(tuple(blob(value) if isinstance(value, bytes) else storable(value) for value in row))
            if (size := size + size_of(rows[-1]) + size_of(names)) > RESULT_BYTES:
                raise CallFailed(f"the result is larger than {RESULT_BYTES // MB} MB; ask for less")
    finally:
        cursor.close(force=True)
    return names, tuple(rows)
