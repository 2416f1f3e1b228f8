"""Filling an unused database from a backup: wholly, or not at all."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from aftermath import sql
from aftermath.database import current, migrate
from aftermath.operations.backup_format import End, Header, Heading, Line, columns_of, damaged, read, tables_of
from aftermath_suites.problems import BadInput

_FILLED_BY_MIGRATING = ("auth_permission", "django_content_type")
_BATCH = 200


def restore(source: BinaryIO) -> tuple[Header, int]:
    """Restore a backup, and return its header and the number of rows. On BadInput the database is left as it was."""
    header, lines = read(source)
    loader = MigrationLoader(connection)
    if not set(header.migrations) <= set(loader.disk_migrations):
        raise BadInput(f"the backup has tables that this release does not know; restore it with {header.version}")
    # SQLite can alter tables in a transaction only if its foreign keys were switched off before that began.
    with connection.constraint_checks_disabled(), transaction.atomic():
        tables = tables_of(loader.project_state())
        _require_unused(tables)
        if set(header.migrations) == set(loader.disk_migrations):
            for name in _FILLED_BY_MIGRATING:
                sql.delete(tables[name])
        else:
            tables = _remake(tables, header.migrations)
        if connection.vendor == "postgresql":
            # Migrations leave some keys checked at once, and a row may come before the one that it refers to.
            connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
        count = _load(tables, lines)
        try:
            connection.check_constraints()
        except IntegrityError as error:
            raise damaged(str(error)) from None
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            connection.cursor().execute(statement)
    migrate()
    return header, count


def _require_unused(tables: dict[str, type[Model]]) -> None:
    if connection.vendor == "postgresql":
        connection.cursor().execute(f"LOCK TABLE {', '.join(map(connection.ops.quote_name, tables))}")
    used = [name for name, model in tables.items() if name not in _FILLED_BY_MIGRATING and model._base_manager.exists()]
    if used:
        raise BadInput(f"this database is in use ({min(used)} has rows); restore into a new home or a new database")


def _remake(tables: dict[str, type[Model]], migrations: list[tuple[str, str]]) -> dict[str, type[Model]]:
    """Recreate the tables as an older backup knew them. Later migrations then convert its rows as they would have."""
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    for name in tables:
        connection.cursor().execute(f"DROP TABLE {connection.ops.quote_name(name)}{cascade}")
    MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    steps = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in steps if (step[0].app_label, step[0].name) in migrations]
    return tables_of(executor.migrate(migrations, plan))


def _load(tables: dict[str, type[Model]], lines: Iterator[Line]) -> int:
    missing, count = dict(tables), 0
    batch: list[list[Any]] = []
    heading = end = None
    for line in lines:
        if heading and batch and (len(batch) == _BATCH or not isinstance(line, list)):
            _insert(tables[heading.table], heading.columns, batch)
            count, batch = count + len(batch), []
        if end or (isinstance(line, list) and not heading):
            raise damaged("a line is out of place")
        if isinstance(line, End):
            end = line
        elif isinstance(line, Heading):
            heading, model = line, missing.pop(line.table, None)
            if model is None or sorted(line.columns) != sorted(columns_of(model)):
                raise damaged(f"the table {line.table} is not as its migrations made it")
        else:
            batch.append(line)
    if missing or end != End(rows=count):
        raise damaged("it is incomplete")
    return count


def _insert(model: type[Model], columns: list[str], rows: list[list[Any]]) -> None:
    """Insert rows with raw SQL, since saving a model would stamp it with the time of the restore."""
    table, known = model._meta.db_table, columns_of(model)
    fields, database = [known[name] for name in columns], current()
    try:
        values = [
            [field.get_db_prep_save(field.to_python(value), database) for field, value in zip(fields, row, strict=True)]
            for row in rows
        ]
        sql.insert_many(model, [str(field.column) for field in fields], values)
    except (ValidationError, ValueError, TypeError, OverflowError, DataError, IntegrityError) as error:
        raise BadInput(f"a row of {table} cannot be restored, so nothing was: {error}") from None
