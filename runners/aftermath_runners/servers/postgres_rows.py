"""Read a PostgreSQL database's schema and rows: all at first, then only those that a later transaction wrote."""

import json
from typing import Any, NamedTuple

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from aftermath_judges.evidence import Row
from aftermath_judges.snapshots import EditedRows, RowKey, Snapshot
from aftermath_suites.format.resources import table_resource
from aftermath_suites.text import as_text

Connection = psycopg.Connection[tuple[Any, ...]]

_RELATIONS = """
WITH r AS (
    SELECT c.*, n.nspname, CASE n.nspname WHEN 'public' THEN '' ELSE n.nspname || '.' END || c.relname AS name
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname !~ '^(pg_|information_schema$)' AND c.relkind IN ('r', 'p', 'v', 'm', 'f'))
"""
_TABLES = f"""{_RELATIONS}
SELECT name, nspname, relname, relfilenode::text || (
        SELECT array_agg(attname ORDER BY attnum)::text FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0),
    (SELECT array_agg(attname::text ORDER BY attnum) FROM pg_index JOIN pg_attribute ON attrelid = indrelid
        WHERE indrelid = r.oid AND indisprimary AND attnum = ANY (indkey))
FROM r WHERE relkind IN ('r', 'm') AND relispopulated ORDER BY name"""
_SCHEMA = f"""{_RELATIONS}
SELECT name, 'table ' || name, format('CREATE TABLE %s (%s)', name, concat_ws(', ', (
        SELECT string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
            CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid)), ', ' ORDER BY attnum)
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped), (
        SELECT string_agg(pg_get_constraintdef(oid), ', ' ORDER BY conname) FROM pg_constraint WHERE conrelid = r.oid)))
    FROM r WHERE relkind NOT IN ('v', 'm')
UNION ALL SELECT name, 'view ' || name, pg_get_viewdef(oid) FROM r WHERE relkind IN ('v', 'm')
UNION ALL SELECT name, 'rights ' || name, concat_ws(' ', relowner::regrole, relacl, relrowsecurity) FROM r
UNION ALL SELECT name, 'index ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    FROM r JOIN pg_index ON indrelid = r.oid
UNION ALL SELECT name, 'trigger ' || tgname, concat(pg_get_triggerdef(t.oid), ' ', tgenabled)
    FROM r JOIN pg_trigger t ON tgrelid = r.oid WHERE NOT tgisinternal
UNION ALL SELECT name, 'rule ' || rulename, pg_get_ruledef(w.oid)
    FROM r JOIN pg_rewrite w ON ev_class = r.oid WHERE rulename <> '_RETURN'
UNION ALL SELECT name, 'policy ' || polname,
        concat_ws(' ', polcmd, polroles, pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
    FROM r JOIN pg_policy ON polrelid = r.oid
UNION ALL SELECT 'pg_proc', 'function ' || oid::regprocedure, prosrc FROM pg_proc WHERE oid >= 16384
UNION ALL SELECT 'pg_namespace', 'schema ' || nspname, concat_ws(' ', nspname, nspacl)
    FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'
UNION ALL SELECT 'pg_roles', 'role ' || rolname, concat_ws(' ', a, (
        SELECT array_agg(roleid::regrole ORDER BY roleid) FROM pg_auth_members WHERE member = a.oid))
    FROM pg_authid a WHERE oid >= 16384
UNION ALL SELECT 'pg_database', 'database ' || datname, datname::text FROM pg_database
UNION ALL SELECT 'pg_largeobject', 'object ' || loid, md5(string_agg(data, '' ORDER BY pageno))
    FROM pg_largeobject GROUP BY loid"""


class Table(NamedTuple):
    """`form` changes when the table is rewritten or its columns are, which may change rows that nobody wrote."""

    name: str
    schema: str
    relation: str
    form: str
    primary: list[str] | None

    def select(self, connection: Connection, what: str, since: int = 0) -> list[tuple[Any, ...]]:
        """Query the table. In `what`, {key} is a row's key, and {new} whether it was written after `since`."""
        columns: list[Composable] = [Identifier("t", each) for each in self.primary or ["ctid"]]
        key = SQL("{}::text" if len(columns) == 1 else "json_build_array({})::text").format(SQL(", ").join(columns))
        table = SQL("ONLY {} t").format(Identifier(self.schema, self.relation))
        new = SQL("age(t.xmin) <= (SELECT age({}::xid))").format(str(since))
        return connection.execute(SQL(what).format(key=key, table=table, new=new)).fetchall()


def _row(text: str) -> Row:
    return {name: as_text(each) if isinstance(each, dict | list) else each for name, each in json.loads(text).items()}


def _keys_of(connection: Connection, table: Table) -> list[str]:
    return table.select(connection, "SELECT json_agg({key}) FROM {table}")[0][0] or []


def _begin(connection: Connection) -> tuple[dict[tuple[str, str], str], list[Table]]:
    connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL search_path = public")
    schema = {(table_resource(table), key): sql or "" for table, key, sql in connection.execute(_SCHEMA, prepare=True)}
    return schema, [Table(*each) for each in connection.execute(_TABLES, prepare=True)]


def moment(connection: Connection) -> str:
    """Return a value that changes whenever a transaction that wrote has ended."""
    return str(connection.execute("SELECT pg_current_snapshot()::text").fetchall()[0][0])


class Contents:
    """A database as it was at first, in a server that nobody else uses."""

    def __init__(self, connection: Connection) -> None:
        self._since = int(moment(connection).split(":")[1])
        with connection.transaction():
            schema, tables = _begin(connection)
            self._tables = {table.name: (table, self._all(connection, table)) for table in tables}
            self._keys = {table.name: frozenset(_keys_of(connection, table)) for table in tables}
        rows = {key: row for _, held in self._tables.values() for key, row in held.items()}
        self._rows = EditedRows(rows, tuple(map(table_resource, self._tables)))
        self.snapshot = Snapshot(schema=schema, rows=self._rows)

    @staticmethod
    def _key(table: Table, key: str) -> RowKey:
        # Resources ignore case, and PostgreSQL's names need not.
        return table_resource(table.name), key if table.name == table.name.lower() else f"{table.name} {key}"

    def _all(self, connection: Connection, table: Table) -> dict[RowKey, Row]:
        found = table.select(connection, "SELECT {key}, row_to_json(t.*)::text FROM {table}")
        return {self._key(table, key): _row(text) for key, text in found}

    def read(self, connection: Connection) -> Snapshot:
        """Return what a copy of the database holds now."""
        edits: dict[RowKey, Row | None] = {}
        with connection.transaction():
            schema, tables = _begin(connection)
            now = {table.name: table for table in tables}
            for name, (table, held) in self._tables.items():
                edits |= self._edits(connection, table, held) if now.get(name) == table else dict.fromkeys(held)
            for table in tables:
                if table.name not in self._tables or self._tables[table.name][0] != table:
                    edits |= self._all(connection, table)
        return Snapshot(schema=schema, rows=self._rows.edited(edits))

    def _edits(self, connection: Connection, table: Table, held: dict[RowKey, Row]) -> dict[RowKey, Row | None]:
        new = "array_agg(ARRAY[{key}, row_to_json(t.*)::text]) FILTER (WHERE {new})"
        ((count, written),) = table.select(connection, f"SELECT count(*), {new} FROM {{table}}", self._since)
        edits: dict[RowKey, Row | None] = {self._key(table, key): _row(text) for key, text in written or ()}
        if count != len(held) + len(edits.keys() - held.keys()):
            gone = self._keys[table.name].difference(_keys_of(connection, table))
            edits |= dict.fromkeys(self._key(table, key) for key in gone)
        return edits
