"""Getting the database ready, and writing to it from many threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from aftermath.home import locked
from aftermath_suites.problems import BadInput
from aftermath_suites.text import encodable

MOST_CONNECTIONS = 10
_MIGRATION_LOCK = 0xAF7E4

_writing = threading.RLock()
_connections = threading.BoundedSemaphore(MOST_CONNECTIONS)
_thread = threading.local()


def migrate() -> None:
    try:
        with locked(settings.HOME), _alone_among_hosts():
            # The home may be a folder that others can read, and the database holds sessions.
            if isinstance(path := connection.settings_dict["NAME"], Path) and not path.exists():
                path.touch(mode=0o600)
            if _pending():
                if connection.vendor == "sqlite":
                    connection.cursor().execute("PRAGMA journal_mode=WAL")
                call_command("migrate", verbosity=0, skip_checks=True)
    except (DatabaseError, ImproperlyConfigured, OSError) as error:
        raise BadInput(f"the database cannot be used: {error}") from error


@contextmanager
def _alone_among_hosts() -> Iterator[None]:
    """Hosts that share PostgreSQL share no home, so the home's lock cannot keep them apart."""
    if connection.vendor != "postgresql":
        yield
        return
    connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def _pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def writing() -> Iterator[None]:
    """A short transaction. SQLite has one writer, and threads that queue here get their turn sooner than by polling."""
    with _writing if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@contextmanager
def connected() -> Iterator[None]:
    """A worker's threads take turns at a few connections, as PostgreSQL allows only 100 by default."""
    with _connections:
        _thread.has_turn = True
        try:
            yield
        finally:
            _thread.has_turn = False
            connection.close()


@contextmanager
def disconnected() -> Iterator[None]:
    """Give up this thread's turn, if it has one, during a long wait that needs no database."""
    if not getattr(_thread, "has_turn", False):
        yield
        return
    connection.close()
    _connections.release()
    try:
        yield
    finally:
        _connections.acquire()


def column_text(text: str) -> str:
    """Untrusted text in a form that any database's text column takes."""
    return encodable(text).replace("\0", "␀")
