"""Getting the database ready, and writing to it from many threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from aftermath.home import locked
from aftermath_suites.problems import BadInput
from aftermath_suites.text import encodable

_writing = threading.RLock()


def migrate() -> None:
    try:
        if _pending():
            with locked(settings.HOME):
                if connection.vendor == "sqlite":
                    connection.cursor().execute("PRAGMA journal_mode=WAL")
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise BadInput(f"the database cannot be used: {error}") from error


def _pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def writing() -> Iterator[None]:
    """A short transaction. SQLite has one writer, and threads that queue here get their turn sooner than by polling."""
    with _writing if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def column_text(text: str) -> str:
    """Untrusted text in a form that any database's text column takes."""
    return encodable(text).replace("\0", "␀")
