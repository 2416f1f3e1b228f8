"""Writing every table to a backup, as it stood at one moment, while work goes on."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from aftermath import __version__
from aftermath.operations.backup_format import End, Header, Heading, columns_of, encode, key_fingerprint, tables_of
from aftermath_suites.problems import BadInput

# A session's key would sign in whoever reads the backup.
_LEFT_EMPTY = ("django_session",)


def back_up(target: BinaryIO) -> int:
    """Write a backup to `target`, and return the number of rows."""
    with _one_moment(), gzip.GzipFile("", "wb", compresslevel=3, fileobj=target) as packed:
        loader = MigrationLoader(connection)
        if unknown := sorted(set(loader.applied_migrations) - set(loader.disk_migrations)):
            raise BadInput(
                f"a later release has migrated this database ({'.'.join(unknown[0])}); back up with that one"
            )
        applied, now = sorted(loader.applied_migrations), timezone.now().isoformat()
        packed.write(encode(Header(version=__version__, created=now, key=key_fingerprint(), migrations=applied)))
        count = 0
        for table, model in sorted(tables_of(loader.project_state()).items()):
            columns = list(columns_of(model))
            packed.write(encode(Heading(table=table, columns=columns)))
            rows = model._base_manager.none() if table in _LEFT_EMPTY else model._base_manager.order_by("pk")
            for row in rows.values_list(*columns).iterator(chunk_size=200):
                packed.write(encode(list(row)))
                count += 1
        packed.write(encode(End(rows=count)))
    return count


@contextmanager
def _one_moment() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # `atomic` would take SQLite's one write lock, and stop the workers until the backup is done.
    connection.cursor().execute("BEGIN DEFERRED")
    try:
        yield
    finally:
        connection.rollback()
