"""Getting the database ready, and writing to it from many threads."""

import fcntl
import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import (
    DEFAULT_DB_ALIAS,
    DatabaseError,
    InterfaceError,
    InternalError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.models import JSONField

from aftermath.home import locked
from aftermath_suites.problems import BadInput
from aftermath_suites.text import encodable, shorten

MOST_CONNECTIONS = 10
# The database is full, gone or read-only, as opposed to asked for something wrong.
FAILURES = (OperationalError, InterfaceError, InternalError)
# A turn is taken first, so the pool waits only for a server that does not answer.
_POOL = {"min_size": 1, "max_size": MOST_CONNECTIONS, "timeout": 10, "reconnect_timeout": 10}
_POLLS, _POLL_SECONDS = 10, 0.0001
_MIGRATION_LOCK = 0xAF7E4

_writing = threading.RLock()
_turns: SimpleQueue[None] = SimpleQueue()  # A semaphore, at a tenth of the cost of threading's.
for _ in range(MOST_CONNECTIONS):
    _turns.put(None)
# Django has no pool for SQLite. The connection given back last is taken first, as its cached pages are still valid.
_spare: dict[object, list[object]] = defaultdict(list)
_thread = threading.local()


def migrate() -> None:
    try:
        with locked(settings.HOME):
            # The home may be a folder that others can read, and the database holds sessions.
            if isinstance(path := connection.settings_dict["NAME"], Path) and not path.exists():
                path.touch(mode=0o600)
            if _pending():
                if connection.vendor == "sqlite":
                    connection.cursor().execute("PRAGMA journal_mode=WAL")
                with _alone_among_hosts():
                    call_command("migrate", verbosity=0, skip_checks=True)
    except (DatabaseError, ImproperlyConfigured, OSError) as error:
        raise BadInput(f"the database cannot be used: {' '.join(str(error).split())}") from error


@contextmanager
def _alone_among_hosts() -> Iterator[None]:
    """Hold a PostgreSQL advisory lock while migrating.

    Hosts that share PostgreSQL share no home, so the home's lock cannot keep them apart. The lock belongs to a
    transaction on a second connection, because PgBouncer's transaction mode would lose a session's lock.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as holder, holder.cursor() as cursor:
        holder.set_autocommit(False)
        # Hosts that waited inside a transaction could fill a pool, and leave the one that migrates no connection.
        while not cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [_MIGRATION_LOCK]).fetchone()[0]:
            holder.rollback()
            time.sleep(0.2)
        try:
            yield
        finally:
            holder.rollback()


def _pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def current() -> BaseDatabaseWrapper:
    """Return this thread's connection. A worker's is at hand, as Django's own look-up is slow."""
    return getattr(_thread, "pooled", None) or connections[DEFAULT_DB_ALIAS]


def turn_to_write() -> AbstractContextManager[object]:
    """Return the lock that queues this process's writes to SQLite.

    SQLite has one writer, and threads that queue here get their turn sooner than by polling.
    """
    database = current()
    if database.vendor != "sqlite":
        return nullcontext()
    return _turn_among_workers() if getattr(_thread, "pooled", None) and not database.in_atomic_block else _writing


@contextmanager
def _turn_among_workers() -> Iterator[None]:
    """Wait briefly for another worker's write to end. SQLite itself would sleep for several times as long as one takes.

    The lock guards no data, so a worker that does not get it goes on.
    """
    with _writing:
        for _ in range(_POLLS):
            try:
                fcntl.flock(_home_folder(), fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(_POLL_SECONDS)
            except OSError:  # Some file systems cannot lock a folder.
                break
        try:
            yield
        finally:
            with suppress(OSError):
                fcntl.flock(_home_folder(), fcntl.LOCK_UN)


@cache
def _home_folder() -> int:
    return os.open(settings.HOME, os.O_RDONLY)


@contextmanager
def writing() -> Iterator[None]:
    """Open a transaction for writing. Keep it short."""
    with turn_to_write(), transaction.atomic():
        yield


def failure_reason(error: Exception) -> str:
    return f"The database failed: {shorten(' '.join(str(error).split()), 300)}"


@contextmanager
def pooled() -> Iterator[None]:
    """Make this thread take turns at a few connections, as PostgreSQL allows only 100 by default.

    Other threads stay out of the pool: they may keep a connection for hours, and must renew leases however busy it is.
    """
    own = connections[DEFAULT_DB_ALIAS]
    usual = own.settings_dict
    if own.vendor == "postgresql":
        own.close()
        options = {**usual["OPTIONS"], "pool": _POOL}
        own.settings_dict = {**usual, "OPTIONS": options, "CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": True}
    else:
        own.get_connection_params()  # It sets the transaction mode, which a thread needs even if it never connects.
    _thread.pooled = own
    try:
        with connected():
            yield
    finally:
        _thread.pooled, own.settings_dict = None, usual


@contextmanager
def disconnected() -> Iterator[None]:
    """Return this thread's pooled connection, if it has one, during work that needs no database."""
    had_turn = getattr(_thread, "has_turn", False)
    if had_turn:
        _give_back()
    try:
        yield
    finally:
        if had_turn:
            _borrow()


@contextmanager
def connected() -> Iterator[None]:
    """Borrow a pooled connection for a moment, within `disconnected`."""
    needs_turn = getattr(_thread, "pooled", None) and not getattr(_thread, "has_turn", False)
    if needs_turn:
        _borrow()
    try:
        yield
    finally:
        if needs_turn:
            _give_back()


def _borrow() -> None:
    _turns.get()
    _thread.has_turn, own = True, _thread.pooled
    if own.connection is None and not own.closed_in_transaction:
        with suppress(IndexError):
            own.connection, own.autocommit = _spare[own.settings_dict["NAME"]].pop(), True


def _give_back() -> None:
    own = _thread.pooled
    try:
        if own.vendor == "postgresql":
            own.close()
        elif own.connection and not own.in_atomic_block:
            _spare[own.settings_dict["NAME"]].append(own.connection)
            own.connection = None
    finally:
        _thread.has_turn = False
        _turns.put(None)


class JSONText(JSONField):
    """A JSONField that is stored as ASCII text, and cannot be filtered by key.

    Use it for whatever a suite or a model wrote. PostgreSQL's `jsonb` refuses a NUL and a lone surrogate, and reorders
    an object's keys.
    """

    def get_internal_type(self) -> str:
        return "TextField"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value)


def column_text(text: str) -> str:
    """Convert untrusted text to a form that any database's text column takes."""
    return encodable(text).replace("\0", "␀")
