"""Find what a statement accesses with SQLite's authorizer, and refuse what no statement may do."""

import itertools
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import apsw

from aftermath_runners.calls import CallFailed
from aftermath_runners.world.sql.sqlite import Sqlite, bare_words
from aftermath_suites.format.resources import Access, Action, table_resource

Schema = Mapping[tuple[str, str], str]

_READING_PRAGMAS = {
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "index_xinfo",
    "foreign_key_list",
}
_SET_UP_PRAGMAS = {"foreign_keys", "defer_foreign_keys", "user_version"}
_HARMLESS = (apsw.SQLITE_SELECT, apsw.SQLITE_RECURSIVE, apsw.SQLITE_REINDEX)
_ROWS = {
    apsw.SQLITE_READ: Action.READ,
    apsw.SQLITE_INSERT: Action.WRITE,
    apsw.SQLITE_UPDATE: Action.WRITE,
    apsw.SQLITE_DELETE: Action.DELETE,
}
# The action, and which of the authorizer's two names is the table.
_DEFINITIONS = {
    apsw.SQLITE_CREATE_TABLE: (Action.WRITE, 0),
    apsw.SQLITE_CREATE_VIEW: (Action.WRITE, 0),
    apsw.SQLITE_CREATE_INDEX: (Action.WRITE, 1),
    apsw.SQLITE_CREATE_TRIGGER: (Action.WRITE, 1),
    apsw.SQLITE_ALTER_TABLE: (Action.WRITE, 1),
    apsw.SQLITE_DROP_TABLE: (Action.DELETE, 0),
    apsw.SQLITE_DROP_VIEW: (Action.DELETE, 0),
    apsw.SQLITE_DROP_INDEX: (Action.DELETE, 1),
    apsw.SQLITE_DROP_TRIGGER: (Action.DELETE, 1),
}
_REPLACES = re.compile(r"\bREPLACE\b(?!\s*\()", re.IGNORECASE)
_JOINS_BY_NAME = re.compile(r"\b(USING|NATURAL)\b", re.IGNORECASE)


class Watcher:
    """An authorizer that notes accesses, and refuses all that it does not know to be contained."""

    def __init__(self, setting_up: bool = False) -> None:
        self.accesses: set[Access] = set()
        self.selected_in: set[str] = set()
        self.defines = False
        self._setting_up = setting_up

    def __call__(self, code: int, first: str | None, second: str | None, database: str | None, via: str | None) -> int:
        name = (first or "").lower()
        if code == apsw.SQLITE_SELECT and via:
            self.selected_in.add(f"view {via.lower()}")
        if code in _ROWS and name.startswith("sqlite_"):
            if code != apsw.SQLITE_READ and not (self.defines or self._setting_up or name.endswith("master")):
                raise CallFailed(f"{name} cannot be changed directly")
        elif database == "temp" and code != apsw.SQLITE_PRAGMA:
            raise CallFailed("temporary tables, views and triggers are not available")
        elif code in _ROWS:
            self.accesses.add(Access(_ROWS[code], table_resource(name)))
        elif code in _DEFINITIONS:
            self.defines = True
            action, which = _DEFINITIONS[code]
            if not (table := (first, second)[which] or "").lower().startswith("sqlite_"):
                self.accesses.add(Access(action, table_resource(table)))
        elif code == apsw.SQLITE_FUNCTION:
            if second in ("load_extension", "fts3_tokenizer"):
                raise CallFailed(f"{second}() is not available")
        elif code == apsw.SQLITE_PRAGMA:
            # ALTER TABLE checks a new constraint with quick_check.
            needed = (self._setting_up and name in _SET_UP_PRAGMAS) or (self.defines and name == "quick_check")
            if name not in _READING_PRAGMAS and not needed:
                raise CallFailed(f"PRAGMA {name} is not available")
        elif code in (apsw.SQLITE_TRANSACTION, apsw.SQLITE_SAVEPOINT):
            if not self._setting_up:
                raise CallFailed("transactions are not available: each statement commits by itself")
        elif code not in _HARMLESS:
            what = str(apsw.mapping_authorizer_function[code]).removeprefix("SQLITE_").replace("_", " ")
            raise CallFailed(f"{'ATTACH or VACUUM' if code == apsw.SQLITE_ATTACH else what} is not available")
        return apsw.SQLITE_OK


def accesses_of(sqlite: Sqlite, sql: str, bindings: Mapping[str, Any], schema: Schema) -> tuple[set[Access], bool]:
    """Return the statement's accesses, found without running it, and whether it changes the schema."""
    watcher = Watcher()
    with sqlite.untrusted(watcher) as connection:
        pages = set(_pages_read(connection, sql, bindings))
    existing = {resource for resource, _ in schema}
    # Common table expressions and table-valued functions are reported as if they were tables.
    accesses = {each for each in watcher.accesses if each.action is not Action.READ or each.resource in existing}
    accesses |= {Access(Action.READ, resource) for resource, key in schema if key.lower() in watcher.selected_in}
    touched = {each.resource for each in accesses}
    involved = " ".join(map(bare_words, [sql, *(text for key, text in schema.items() if key[0] in touched)]))

    # The authorizer misses a table whose columns are used only by USING or NATURAL, but the program opens it.
    # Without such a join, a table that is being changed is opened only to find its rows.
    owners = sqlite.trusted("SELECT rootpage, tbl_name FROM sqlite_master") if pages else []
    opened = {table_resource(table) for page, table in owners if page in pages} & existing
    read = opened if _JOINS_BY_NAME.search(involved) else opened - touched
    accesses |= {Access(Action.READ, resource) for resource in read}

    # Nor does it report the rows that REPLACE removes, whether the statement, the table or a trigger asks for it.
    if not watcher.defines and _REPLACES.search(involved):
        accesses |= {Access(Action.DELETE, each.resource) for each in accesses if each.action is Action.WRITE}
    return accesses, watcher.defines


def _pages_read(connection: apsw.Connection, sql: str, bindings: Mapping[str, Any]) -> Iterator[int]:
    """Compile the statement, and give the root page of each table or index that its program opens to read."""
    begun = itertools.count()

    def only_one(*_: object) -> bool:
        # A second statement could set off what the first defines, unseen. Here SQLite itself does the counting.
        if next(begun):
            raise CallFailed("give one SQL statement")
        return True

    with closing(connection.cursor()) as cursor:
        cursor.exec_trace = only_one
        cursor.execute(sql, bindings, explain=1)
        while True:
            try:
                _, operation, _, page, database, *_ = next(cursor)
            except StopIteration:
                return
            except UnicodeDecodeError:  # An instruction that loads a blob lists its bytes as text.
                continue
            if operation in ("OpenRead", "ReopenIdx") and database == 0:
                yield page


def accesses_between(before: Schema, after: Schema) -> set[Access]:
    """Return the accesses of a rename that the authorizer leaves out.

    These are the new name, whatever refers to it, and the moving of the rows.
    """
    accesses = {Access(Action.WRITE, key[0]) for key, text in after.items() if before.get(key) != text}
    old, new = ({resource for resource, _ in schema} for schema in (before, after))
    return accesses | ({Access(Action.READ, resource) for resource in old - new} if new - old else set())
