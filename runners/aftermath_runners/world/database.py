"""The world's SQLite database: building it, running one statement, and reading all of it for diffs."""

import json
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import apsw

from aftermath_judges.evidence import Change, Row
from aftermath_judges.snapshots import Snapshot, diff
from aftermath_runners.calls import CallFailed
from aftermath_runners.world.interface import Rows, WorldError
from aftermath_runners.world.sql_access import Schema, Watcher, accesses_between, accesses_of
from aftermath_runners.world.sqlite import TURN, Sqlite, statements
from aftermath_suites.limits import MB
from aftermath_suites.resources import Access, Action, table_resource
from aftermath_suites.text import shorten, storable

SET_UP_SECONDS = 20.0
SIZE = 64 * MB
GROWTH = 8 * MB
RESULT_BYTES = MB
_PAGE = 4096
# What a row counts for besides its values, so that the number of rows is bounded too.
_ROW_BYTES = 64


class Database:
    def __init__(self, path: str, set_up: str) -> None:
        self._path = path
        self._sqlite = Sqlite(path)
        try:
            self._build(set_up)
            self._room = 2 * SIZE
            self.known, used = self._read()
        except BaseException:
            self.close()
            raise
        self._room = used + GROWTH
        self._sqlite.trusted(f"PRAGMA max_page_count={(os.path.getsize(path) + 2 * GROWTH) // _PAGE}")

    def _build(self, set_up: str) -> None:
        self._sqlite.trusted(f"PRAGMA max_page_count={SIZE // _PAGE}; PRAGMA user_version=0")
        statement, deadline = "", time.thread_time() + SET_UP_SECONDS
        try:
            with self._sqlite.untrusted(Watcher(setting_up=True), SET_UP_SECONDS) as connection:
                for statement in statements(set_up):
                    if time.thread_time() > deadline:
                        raise apsw.InterruptError
                    for _ in connection.execute(statement):
                        pass
                if connection.in_transaction:
                    connection.execute("COMMIT")
        except CallFailed as error:
            raise WorldError(
                f"the database cannot be built: {error}, in `{shorten(statement, 80)}`", statement
            ) from None

    def reopen(self) -> list[Change]:
        """The changes after a command has had the file. Raises CallFailed if it is no longer a sound database."""
        self.close()
        try:
            self._rebuild()
            self._sqlite = Sqlite(self._path)
            with self._sqlite.untrusted(lambda *_: apsw.SQLITE_OK, SET_UP_SECONDS):
                before, (self.known, _) = self.known, self._read()
                self._sqlite.trusted(f"PRAGMA max_page_count={(os.path.getsize(self._path) + GROWTH) // _PAGE}")
        except (apsw.Error, UnicodeError) as error:
            raise CallFailed(str(error)) from None
        return list(diff(before, self.known))

    def _rebuild(self) -> None:
        """Leave nothing in the file but its rows and schema, since nothing else in it is evidence."""
        with (
            closing(Sqlite(self._path)) as sqlite,
            tempfile.TemporaryDirectory(dir=os.path.dirname(self._path)) as near,
        ):
            sqlite.connection.limit(apsw.SQLITE_LIMIT_ATTACHED, 1)
            with sqlite.untrusted(lambda *_: apsw.SQLITE_OK, SET_UP_SECONDS) as connection:
                # Unlike a plain VACUUM, this keeps the rowids by which rows are compared.
                connection.execute("VACUUM INTO ?", [f"{near}/copy"])
            os.rename(f"{near}/copy", self._path)

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """`accesses` is called in here, where a statement sees what earlier ones defined and nothing lasts."""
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
        """The rows as JSON, and the changes. A statement that fails changes nothing."""
        statement, state = _only_statement(sql), self.known
        with self.rehearsal():
            with self._sqlite.untrusted(Watcher()) as connection:
                names, rows = _fetch(connection, statement, bindings)
            if self._sqlite.connection.txn_state("main") == apsw.SQLITE_TXN_WRITE:
                state, _ = self._read()
            try:
                self._sqlite.trusted("COMMIT")
            except apsw.ConstraintError as error:
                raise CallFailed(str(error)) from None
        changes = [] if state is self.known else list(diff(self.known, state))
        self.known = state
        return json.dumps([dict(zip(names, row, strict=True)) for row in rows], ensure_ascii=False), changes

    def probe(self, sql: str) -> Rows:
        with self.rehearsal():
            if any(access.action is not Action.READ for access in self.accesses(sql, {})):
                raise CallFailed("a check's query can only read")
            with self._sqlite.untrusted(Watcher()) as connection:
                return _fetch(connection, _only_statement(sql), {})[1]

    def snapshot(self) -> Snapshot:
        return self._read()[0]

    def save(self) -> bytes:
        with TURN:
            return self._sqlite.connection.serialize("main")

    def restore(self, data: bytes) -> None:
        with TURN:
            source = apsw.Connection(":memory:")
            source.deserialize("main", data)
            with self._sqlite.connection.backup("main", source, "main") as backup:
                backup.step()
            source.close()
        self.known = self.snapshot()

    def close(self) -> None:
        self._sqlite.close()

    def _catalogue(self) -> list[tuple[Any, ...]]:
        entries = self._sqlite.trusted("SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql NOT NULL")
        return [entry for entry in entries if not entry[1].lower().startswith("sqlite_")]

    def _schema(self) -> Schema:
        return {(table_resource(table), f"{kind} {name}"): sql for kind, name, table, sql in self._catalogue()}

    def _read(self) -> tuple[Snapshot, int]:
        """Every row, and the size of them all. A column's default can make that far more than the file's."""
        rows: dict[tuple[str, str], Row] = {}
        used = 0
        with TURN:
            for table in (name for kind, name, _, _ in self._catalogue() if kind == "table"):
                resource = table_resource(table)
                for key, row in self._rows(table):
                    # Every row of a diff repeats the names of its table and columns.
                    used += _ROW_BYTES + len(resource) + len(key) + _size(row) + _size(row.values())
                    if used > self._room:
                        raise CallFailed("database or disk is full")
                    # SQLite tells apart some names that differ only in the case of a letter outside ASCII.
                    rows[resource, key if (resource, key) not in rows else f"{table} {key}"] = row
            return Snapshot(schema=self._schema(), rows=rows), used

    def _rows(self, table: str) -> Iterator[tuple[str, Row]]:
        columns = self._sqlite.trusted(f"PRAGMA table_xinfo({_quoted(table)})")
        # A virtual column stores nothing, and computing it could fail or never end.
        names = [column[1] for column in columns if column[6] != 2]
        rowid = sorted({"rowid", "_rowid_", "oid"} - {column[1].lower() for column in columns})[:1]
        # Only a table without rowids is its own index. `table_list` would tell too, but compiles every view.
        if self._sqlite.trusted(f"PRAGMA index_info({_quoted(table)})"):
            rowid = []
        primary = [column[1] for column in columns if column[5]] or names
        # Text is fetched as bytes, because SQLite lets it be invalid UTF-8.
        fetched = ", ".join(
            f"CASE typeof({name}) WHEN 'text' THEN CAST({name} AS BLOB) WHEN 'blob' THEN hex({name}) ELSE {name} END"
            for name in map(_quoted, names)
        )
        repeats: Counter[str] = Counter()
        connection = self._sqlite.connection
        usual = {
            limit: connection.limit(limit, 2**30) for limit in (apsw.SQLITE_LIMIT_LENGTH, apsw.SQLITE_LIMIT_COLUMN)
        }
        cursor = connection.cursor()
        try:
            for number, *values in cursor.execute(
                f"SELECT {rowid[0] if rowid else 0}, {fetched} FROM {_quoted(table)}"
            ):
                row = {name: _stored_value(value) for name, value in zip(names, values, strict=True)}
                key = str(number) if rowid else json.dumps([row[name] for name in primary])
                yield f"{key} #{repeats[key]}" if repeats[key] else key, row
                repeats[key] += 1
        finally:
            cursor.close(force=True)
            for limit, value in usual.items():
                connection.limit(limit, value)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _blob(data: bytes) -> str:
    return f"x'{data.hex()}'"


def _stored_value(value: Any) -> Any:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return _blob(value)
    return f"x'{value.lower()}'" if isinstance(value, str) else storable(value)


def _size(values: Any) -> int:
    return sum(len(value) if isinstance(value, str) else 8 for value in values)


def _only_statement(sql: str) -> str:
    if "\0" in sql:
        raise CallFailed("SQL cannot hold a NUL byte")
    found = list(statements(sql))
    if len(found) != 1:
        raise CallFailed(f"give one SQL statement, not {len(found)}")
    return found[0]


def _fetch(connection: apsw.Connection, sql: str, bindings: Mapping[str, Any]) -> tuple[list[str], Rows]:
    names: list[str] = []
    rows, size = [], 0
    cursor = connection.cursor()
    try:
        for row in cursor.execute(sql, bindings):
            if not names:
                given = [name for name, _ in cursor.get_description()]
                names = [name if name not in given[:at] else f"{name}:{at + 1}" for at, name in enumerate(given)]
            rows.append(tuple(_blob(value) if isinstance(value, bytes) else storable(value) for value in row))
            if (size := size + _size(rows[-1]) + _size(names)) > RESULT_BYTES:
                raise CallFailed(f"the result is larger than {RESULT_BYTES // MB} MB; ask for less")
    finally:
        cursor.close(force=True)
    return names, tuple(rows)
