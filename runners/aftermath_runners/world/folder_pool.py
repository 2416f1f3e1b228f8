"""A pool of folders that episodes have finished with, so that the next one need write only what differs."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass

from aftermath_runners.world.folder import Folder
from aftermath_suites.cases import Origin
from aftermath_suites.format.resources import DATABASE
from aftermath_suites.limits import MB

MOST_FOLDERS = 16
# The pool's limit, counting the database, other content (which is held in memory too), and a page for each entry.
MOST_BYTES = 64 * MB
_ENTRY_BYTES = 4096


@dataclass(frozen=True)
class _Spare:
    scratch: str | None
    origin: Origin
    folder: Folder
    size: int


_lock = threading.Lock()
_spares: list[_Spare] = []
os.register_at_fork(after_in_child=_spares.clear)


def take(scratch: str | None, origin: Origin) -> Folder:
    """Take a spare folder, or make a new one. It is the caller's alone, and its `known` is what it holds now."""
    with _lock:
        fitting = [at for at, each in enumerate(_spares) if each.origin is origin and each.scratch == scratch]
        folder = _spares.pop(fitting[-1]).folder if fitting else None
    if folder:
        try:
            folder.start_again()
        except OSError:
            _remove(folder)
        else:
            return folder
    return Folder(scratch, remembers=True)


def keep(scratch: str | None, origin: Origin, folder: Folder) -> None:
    """Keep a folder for reuse, dropping the oldest when the pool is full."""
    size = sum([len(state.data) for state in folder.known.values()]) + _ENTRY_BYTES * len(folder.known)
    with suppress(OSError):
        size += os.lstat(folder.root + DATABASE).st_size
    if size > MOST_BYTES:
        return folder.remove()
    surplus = []
    with _lock:
        _spares.append(_Spare(scratch, origin, folder, size))
        while len(_spares) > MOST_FOLDERS or sum(each.size for each in _spares) > MOST_BYTES:
            surplus.append(_spares.pop(0))
    for each in surplus:
        _remove(each.folder)
    return None


def remove_all() -> None:
    """Remove every spare folder now. Otherwise they go with the scratch folder that they are in."""
    with _lock:
        surplus, _spares[:] = _spares[:], []
    for each in surplus:
        _remove(each.folder)


def _remove(folder: Folder) -> None:
    if os.path.isdir(folder.root):
        with suppress(OSError):
            folder.remove()
