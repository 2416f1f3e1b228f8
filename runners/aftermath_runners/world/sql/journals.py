"""Recover a database from the write-ahead log or rollback journal that a command left."""

import os
import stat

import apsw

from aftermath_runners.world.sql.sqlite import Sqlite
from aftermath_suites.format.resources import DATABASE

JOURNALS = _ROLLBACK, _LOG, _LOG_INDEX = tuple(f"{DATABASE}-{suffix}" for suffix in ("journal", "wal", "shm"))
_ROLLBACK_MAGIC = bytes.fromhex("d9d505f920a163d7")
# A rollback journal that is finished with starts with zeros.
_STARTS = {_ROLLBACK: (_ROLLBACK_MAGIC, bytes(8)), _LOG: (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")}


class Unrecoverable(Exception):
    """Raised when a journal holds data that cannot be applied to the database."""


def recover(root: str) -> bool:
    """Apply committed transactions and roll back unfinished ones. Returns whether there was a journal.

    No process may be running in the folder. The caller removes the journals afterwards.
    """
    try:
        if not stat.S_ISDIR(_mode(root + os.path.dirname(DATABASE))):
            return False
        there = [path for path in JOURNALS if _mode(root + path)]
        regular = [path for path in there if stat.S_ISREG(_mode(root + path))]
        if not (pending := [path for path in regular if path in _STARTS and os.path.getsize(root + path)]):
            return False
        if there != regular or not stat.S_ISREG(_mode(root + DATABASE)) or not all(_is_safe(root, p) for p in pending):
            raise Unrecoverable
        if _LOG_INDEX in there:
            os.unlink(root + _LOG_INDEX)
        # Opening it leaves WAL mode, which applies the log.
        Sqlite(root + DATABASE).close()
    except (OSError, apsw.Error, UnicodeError):
        raise Unrecoverable from None
    return True


def _mode(path: str) -> int:
    return os.lstat(path).st_mode if os.path.lexists(path) else 0


def _is_safe(root: str, path: str) -> bool:
    """Whether a file is a journal that names no other file, which SQLite would open or delete on the host."""
    with open(root + path, "rb") as file:
        start = file.read(len(_ROLLBACK_MAGIC))
        file.seek(-len(start), os.SEEK_END)
        return start.startswith(_STARTS[path]) and file.read() != _ROLLBACK_MAGIC
