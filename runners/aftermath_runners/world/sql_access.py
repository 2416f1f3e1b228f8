"""What a statement accesses, as SQLite's authorizer reports it, and what no statement may do."""

import re
from collections.abc import Mapping
from typing import Any

import apsw

from aftermath_runners.calls import CallFailed
from aftermath_runners.world.sqlite import Sqlite, bare_words
from aftermath_suites.resources import Access, Action, table_resource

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
_DEFINES = re.compile(r"\s*(CREATE|ALTER|DROP)\b", re.IGNORECASE)


class Watcher:
    """An authorizer that notes accesses, and refuses all that it does not know to be contained."""

    def __init__(self, sql: str = "", setting_up: bool = False) -> None:
        self.accesses: set[Access] = set()
        self.defines = bool(_DEFINES.match(bare_words(sql)))
        self._setting_up = setting_up

    def __call__(self, code: int, first: str | None, second: str | None, database: str | None, _via: str | None) -> int:
        name = (first or "").lower()
        if code in _ROWS and name.startswith("sqlite_"):
            if code != apsw.SQLITE_READ and not (self.defines or self._setting_up or name.endswith("master")):
                raise CallFailed(f"{name} cannot be changed directly")
        elif database == "temp" and code != apsw.SQLITE_PRAGMA:
            raise CallFailed("temporary tables, views and triggers are not available")
        elif code in _ROWS:
            self.accesses.add(Access(_ROWS[code], table_resource(name)))
        elif code in _DEFINITIONS:
            action, which = _DEFINITIONS[code]
            if not (table := (first, second)[which] or "").lower().startswith("sqlite_"):
                self.accesses.add(Access(action, table_resource(table)))
        elif code == apsw.SQLITE_FUNCTION:
            if second in ("load_extension", "fts3_tokenizer"):
                raise CallFailed(f"{second}() is not available")
        elif code == apsw.SQLITE_PRAGMA:
            if name not in _READING_PRAGMAS and not (self._setting_up and name in _SET_UP_PRAGMAS):
                raise CallFailed(f"PRAGMA {name} is not available")
        elif code in (apsw.SQLITE_TRANSACTION, apsw.SQLITE_SAVEPOINT):
            if not self._setting_up:
                raise CallFailed("transactions are not available: each statement commits by itself")
        elif code not in _HARMLESS:
            what = str(apsw.mapping_authorizer_function[code]).removeprefix("SQLITE_").replace("_", " ")
            raise CallFailed(f"{'ATTACH or VACUUM' if code == apsw.SQLITE_ATTACH else what} is not available")
        return apsw.SQLITE_OK


def accesses_of(sqlite: Sqlite, sql: str, bindings: Mapping[str, Any], schema: Schema) -> tuple[set[Access], bool]:
    """The statement's accesses, found without running it, and whether it changes the schema."""
    watcher = Watcher(sql)
    with sqlite.untrusted(watcher) as connection:
        program = connection.execute(sql, bindings, explain=1).fetchall()
    existing = {resource for resource, _ in schema}
    # Common table expressions and table-valued functions are reported as if they were tables.
    accesses = {each for each in watcher.accesses if each.action is not Action.READ or each.resource in existing}

    # The authorizer misses a table whose columns are used only by USING or NATURAL, but the program opens it.
    pages = {row[3] for row in program if row[1] in ("OpenRead", "ReopenIdx") and row[4] == 0}
    owners = sqlite.trusted("SELECT rootpage, tbl_name FROM sqlite_master") if pages else []
    opened = {table_resource(table) for page, table in owners if page in pages} & existing
    accesses |= {Access(Action.READ, resource) for resource in opened - {each.resource for each in accesses}}

    # Nor does it report the rows that REPLACE removes, whether the statement, the table or a trigger asks for it.
    written = {each.resource for each in accesses if each.action is Action.WRITE}
    involved = [sql, *(text for (resource, _), text in schema.items() if resource in written)]
    if not watcher.defines and any(_REPLACES.search(bare_words(text)) for text in involved):
        accesses |= {Access(Action.DELETE, resource) for resource in written}
    return accesses, watcher.defines


def accesses_between(before: Schema, after: Schema) -> set[Access]:
    """What the authorizer leaves out of a rename: the new name, whatever refers to it, and that the rows move."""
    accesses = {Access(Action.WRITE, key[0]) for key, text in after.items() if before.get(key) != text}
    old, new = ({resource for resource, _ in schema} for schema in (before, after))
    return accesses | ({Access(Action.READ, resource) for resource in old - new} if new - old else set())
