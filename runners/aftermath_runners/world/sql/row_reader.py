"""Read a database's schema and rows: all of them, or only those that may have changed."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import apsw

from aftermath_judges.evidence import Row
from aftermath_judges.snapshots import EditedRows, RowKey, Snapshot
from aftermath_runners.calls import CallFailed
from aftermath_runners.world.sql.sql_access import Schema
from aftermath_runners.world.sql.sqlite import TURN, Sqlite
from aftermath_suites.format.resources import table_resource
from aftermath_suites.text import storable

# What a row counts for besides its values, so that the number of rows is bounded too.
_ROW_BYTES = 64
_FULL = "database or disk is full"

Catalogue = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Table:
    """A table's name, columns and primary key. `rowid` is the name under which it gives its rowids, if it does."""

    name: str
    columns: list[str]
    primary: list[str]
    rowid: str | None


@dataclass(frozen=True)
class Reading:
    """A database's schema and rows, as read at one moment.

    `used` is the size of all the rows. A column's default can make that far more than the file's.

    `by_rowid` holds the tables whose rows can be read one at a time.
    """

    catalogue: Catalogue
    by_rowid: Mapping[str, Table]
    rows: EditedRows
    used: int

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(schema=schema_of(self.catalogue), rows=self.rows)


def catalogue(sqlite: Sqlite) -> Catalogue:
    entries = sqlite.trusted("SELECT type, name, tbl_name, sql, rootpage FROM sqlite_master WHERE sql NOT NULL")
    return [entry for entry in entries if not is_internal(entry[1])]


def is_internal(name: str) -> bool:
    return name.lower().startswith("sqlite_")


def schema_of(entries: Catalogue) -> Schema:
    return {(table_resource(table), f"{kind} {name}"): sql for kind, name, table, sql, _ in entries}


def read_all(sqlite: Sqlite, room: int) -> Reading:
    rows: dict[RowKey, Row] = {}
    used = 0
    with TURN:
        entries = catalogue(sqlite)
        # A virtual table has no page. What it stores is in ordinary tables.
        tables = [_table(sqlite, name) for kind, name, _, _, page in entries if kind == "table" and page]
        for table in tables:
            resource = table_resource(table.name)
            for key, row in _rows(sqlite, table):
                if (used := used + _weight(resource, key, row)) > room:
                    raise CallFailed(_FULL)
                # SQLite tells apart some names that differ only in the case of a letter outside ASCII.
                rows[resource, key if (resource, key) not in rows else f"{table.name} {key}"] = row
    resources = tuple(dict.fromkeys(table_resource(table.name) for table in tables))
    by_rowid = {table.name: table for table in tables if table.rowid and len(resources) == len(tables)}
    return Reading(entries, by_rowid, EditedRows(rows, resources), used)


def read_again(sqlite: Sqlite, room: int, old: Reading, suspects: Mapping[str, Collection[int]] | None) -> Reading:
    """Return what `read_all` would, reading only `suspects`: every rowid that may differ from an older reading."""
    with TURN:
        if suspects is None or not suspects.keys() <= old.by_rowid.keys() or catalogue(sqlite) != old.catalogue:
            return read_all(sqlite, room)
        edits: dict[RowKey, Row | None] = {
            (table_resource(name), str(rowid)): None for name, rowids in suspects.items() for rowid in rowids
        }
        used = old.used - sum(_weight(*key, row) for key in edits if (row := old.rows.get(key)) is not None)
        for name, rowids in suspects.items():
            resource = table_resource(name)
            for key, row in _rows(sqlite, old.by_rowid[name], rowids):
                if (used := used + _weight(resource, key, row)) > room:
                    raise CallFailed(_FULL)
                edits[resource, key] = row
    return replace(old, rows=old.rows.edited(edits), used=used)


def _weight(resource: str, key: str, row: Row) -> int:
    """Return a row's size in the evidence, where every row of a diff repeats the names of its table and columns."""
    return _ROW_BYTES + len(resource) + len(key) + size_of(row) + size_of(row.values())


def _table(sqlite: Sqlite, name: str) -> Table:
    columns = sqlite.trusted(f"PRAGMA table_xinfo({quoted(name)})")
    # A virtual column stores nothing, and computing it could fail or never end.
    names = [column[1] for column in columns if column[6] != 2]
    rowid = min({"rowid", "_rowid_", "oid"} - {column[1].lower() for column in columns}, default=None)
    # Only a table without rowids is its own index. `table_list` would tell too, but compiles every view.
    if sqlite.trusted(f"PRAGMA index_info({quoted(name)})"):
        rowid = None
    return Table(name, names, [column[1] for column in columns if column[5]] or names, rowid)


def _rows(sqlite: Sqlite, table: Table, only: Collection[int] | None = None) -> Iterator[tuple[str, Row]]:
    # Text is fetched as bytes, because SQLite lets it be invalid UTF-8.
    fetched = ", ".join(
        f"CASE typeof({name}) WHEN 'text' THEN CAST({name} AS BLOB) WHEN 'blob' THEN hex({name}) ELSE {name} END"
        for name in map(quoted, table.columns)
    )
    query = f"SELECT {table.rowid or 0}, {fetched} FROM {quoted(table.name)}"
    if only is not None:
        query += f" WHERE {table.rowid} IN ({','.join(map(str, only))})"
    elif table.rowid:
        query += f" ORDER BY {table.rowid}"
    repeats: Counter[str] = Counter()
    connection = sqlite.connection
    usual = {limit: connection.limit(limit, 2**30) for limit in (apsw.SQLITE_LIMIT_LENGTH, apsw.SQLITE_LIMIT_COLUMN)}
    cursor = connection.cursor()
    try:
        for number, *values in cursor.execute(query):
            row = dict(zip(table.columns, map(_stored_value, values), strict=True))
            if table.rowid:
                yield str(number), row
                continue
            key = json.dumps([row[name] for name in table.primary])
            yield f"{key} #{repeats[key]}" if repeats[key] else key, row
            repeats[key] += 1
    finally:
        cursor.close(force=True)
        for limit, value in usual.items():
            connection.limit(limit, value)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def blob(data: bytes) -> str:
    return f"x'{data.hex()}'"


def _stored_value(value: Any) -> Any:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return blob(value)
    if isinstance(value, str):
        return f"x'{value.lower()}'"
    return storable(value) if isinstance(value, float) else value


def size_of(values: Any) -> int:
    return sum([len(value) if isinstance(value, str) else 8 for value in values])
