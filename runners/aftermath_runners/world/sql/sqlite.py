"""A SQLite connection in which untrusted SQL cannot reach the host, run without end, or fill memory or disk.

APSW brings its own copy of SQLite, so the memory limit here does not touch the platform's database.
"""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import apsw

from aftermath_runners.calls import CallFailed
from aftermath_suites.format.placeholders import SQL_TOKEN
from aftermath_suites.limits import MB
from aftermath_suites.typography import plain, unmarked

SECONDS = 2.0
MEMORY = 128 * MB
VALUE_BYTES = 4 * MB

Authorizer = Callable[[int, str | None, str | None, str | None, str | None], int]

# SQLite's memory limit is one for the whole process. Statements take turns, so that each has a limit of its own.
TURN = threading.RLock()

_LIMITS = {
    apsw.SQLITE_LIMIT_ATTACHED: 0,
    apsw.SQLITE_LIMIT_LENGTH: VALUE_BYTES,
    apsw.SQLITE_LIMIT_COLUMN: 500,
    apsw.SQLITE_LIMIT_EXPR_DEPTH: 200,
    apsw.SQLITE_LIMIT_TRIGGER_DEPTH: 20,
    apsw.SQLITE_LIMIT_VDBE_OP: 2_000_000,
}
# One call of these takes time in proportion to the product of two lengths, and cannot be interrupted.
_QUADRATIC = {"instr": (2,), "replace": (3,), "trim": (2,), "ltrim": (2,), "rtrim": (2,), "like": (2, 3), "glob": (2,)}
_QUADRATIC |= {"unhex": (2,), "json_patch": (2,), "jsonb_patch": (2,)}
# Where, among its arguments, each function that searches has the text that it searches.
_SEARCHED = {"like": 1, "glob": 1, "instr": 0}
_IN_MEMORY = ("journal_mode=MEMORY", "synchronous=OFF", "temp_store=MEMORY")
_MOST_COMPARISONS = 100_000_000
_HOST_FAULTS = (apsw.IOError, apsw.CantOpenError, apsw.PermissionsError)
_MOST_PIECES = 1000
_TOKEN_OR_END = re.compile(f"{SQL_TOKEN.pattern}|;", re.DOTALL)
_plain = apsw.Connection(":memory:")
_plain.limit(apsw.SQLITE_LIMIT_LENGTH, VALUE_BYTES)


class SqlFailed(CallFailed):
    """Raised for SQLite's general error. Unlike a broken constraint or a limit, its message can quote stored values."""


def bare_words(sql: str) -> str:
    """Return the statement without its comments, strings and quoted names."""
    return SQL_TOKEN.sub(" ", sql)


def statements(sql: str) -> Iterator[str]:
    start = pieces = 0
    for token in _TOKEN_OR_END.finditer(sql):
        # Only a trigger has semicolons within it; the count bounds the rescanning of one that never ends.
        if token[0] == ";" and (pieces := pieces + 1) > _MOST_PIECES:
            raise CallFailed(f"a trigger is limited to {_MOST_PIECES:,} statements")
        if token[0] == ";" and apsw.complete(sql[start : token.end()]):
            if bare_words(sql[start : token.start()]).strip():
                yield sql[start : token.end()].strip()
            start, pieces = token.end(), 0
    if bare_words(sql[start:]).strip():
        yield sql[start:].strip()


class Sqlite:
    def __init__(self, path: str, vfs: str | None = None, any_module: bool = False) -> None:
        self._deadline, self._is_checking = float("inf"), False
        with TURN:
            flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_NOFOLLOW
            # With no cache, the authorizer sees every statement each time.
            self.connection = apsw.Connection(path, flags=flags, vfs=vfs, statementcachesize=0)
            self.connection.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
            if not any_module:
                self.connection.drop_modules(["json_each", "json_tree"])
            # Free pages must hold nothing of dropped tables or undone statements: the file itself can be read.
            for pragma in ("secure_delete=ON", "cache_spill=OFF", *_IN_MEMORY):
                self.connection.execute(f"PRAGMA {pragma}").fetchall()
            for limit, value in _LIMITS.items():
                self.connection.limit(limit, value)
            for name, counts in _QUADRATIC.items():
                for count in counts:
                    self.connection.create_scalar_function(name, partial(self._call, name), count, deterministic=True)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Make LIKE, GLOB and instr also search text as it reads, as every check does."""
        self._is_checking = True
        try:
            yield
        finally:
            self._is_checking = False

    def _call(self, name: str, *values: Any) -> Any:
        result = self._bounded(name, *values)
        if result or not self._is_checking or name not in _SEARCHED or not all(type(each) is str for each in values):
            return result
        at = _SEARCHED[name]
        read = [unmarked(plain(each)) if place == at else plain(each) or each for place, each in enumerate(values)]
        # A pattern with no letter or digit is about the very characters.
        is_typeset = tuple(read) != values and any(map(str.isalnum, values[1 - at]))
        return self._bounded(name, *read) if is_typeset else result

    def _bounded(self, name: str, *values: Any) -> Any:
        first, second = (len(value) if isinstance(value, str | bytes) else 1 for value in values[:2])
        if first * second > _MOST_COMPARISONS or self._overdue():
            raise CallFailed(f"{name}() would take too long")
        return _plain.execute(f'SELECT "{name}"({",".join("?" * len(values))})', values).get

    def _overdue(self) -> bool:
        return time.thread_time() > self._deadline

    @contextmanager
    def untrusted(self, authorizer: Authorizer, seconds: float | None = None) -> Iterator[apsw.Connection]:
        """Run SQL within the limits. Whatever the SQL itself gets wrong is raised as CallFailed."""
        seconds = SECONDS if seconds is None else seconds
        with TURN:
            self._deadline = time.thread_time() + seconds
            self.connection.authorizer = authorizer
            self.connection.set_progress_handler(self._overdue, 100)
            apsw.hard_heap_limit(apsw.memory_used() + MEMORY)
            try:
                yield self.connection
            except _HOST_FAULTS:
                raise
            except apsw.InterruptError:
                raise CallFailed(f"the SQL ran for more than {seconds:g} seconds") from None
            except MemoryError:
                raise CallFailed(f"the SQL needs more than {MEMORY // MB} MB of memory") from None
            except KeyError as error:
                raise CallFailed(f"no value is bound to the parameter {error}") from None
            except apsw.SQLError as error:
                raise SqlFailed(str(error)) from None
            except (apsw.Error, ValueError, OverflowError, TypeError) as error:
                raise CallFailed(str(error)) from None
            finally:
                apsw.hard_heap_limit(0)
                apsw.soft_heap_limit(0)
                self.connection.set_progress_handler(None)
                self.connection.authorizer = None
                self._deadline = float("inf")

    def trusted(self, sql: str) -> list[tuple[Any, ...]]:
        with TURN:
            return self.connection.execute(sql).fetchall()

    def close(self) -> None:
        with TURN:
            self.connection.close(force=True)
