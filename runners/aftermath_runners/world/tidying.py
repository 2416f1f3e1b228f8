"""Make what a command left in a world safe for the host to read, and small enough to store."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aftermath_judges.evidence import FileState
from aftermath_runners.jail.interface import Limits
from aftermath_runners.world.folder import FOLDER_MODE, Folder
from aftermath_runners.world.sql.journals import JOURNALS, Unrecoverable, recover
from aftermath_suites.format.resources import DATABASE, check_path

DATABASE_MODE = 0o644
_KEPT_OF_TOO_MUCH = 1024


class Tidied(NamedTuple):
    """What tidying a folder found.

    `alarms` tell of whatever had to be dropped. The `linked` files had several names, and each is now a copy.
    `odd_modes` has each path that was left with a mode that a world does not keep, and that mode. `recovered` is
    whether a journal was applied to the database.
    """

    alarms: list[str]
    linked: set[str]
    odd_modes: dict[str, int]
    recovered: bool


def tidy(folder: Folder, limits: Limits) -> Tidied:
    """Make what a command left in a folder safe to read and small enough to store.

    No process may be running in the folder.
    """
    alarms: dict[str, None] = {}
    growth, odd_modes, recovered = [], {}, True
    try:
        recovered = recover(folder.root)
    except Unrecoverable:
        alarms["A command left a journal that cannot be applied to the database. It is gone."] = None
    for path, found in _entries(folder, limits.entries, alarms):
        if (mode := _mode_to_keep(path, found.st_mode)) != stat.S_IMODE(found.st_mode):
            os.chmod(folder.root + path, mode)
            odd_modes[path] = found.st_mode
        if stat.S_ISREG(found.st_mode):
            growth.append((found.st_size - _size_before(folder, path), path, found))
    room = limits.disk - folder.written
    for grown, path, found in sorted(growth, key=lambda each: each[:2]):
        if too_much := grown > max(room, 0):
            alarms["A command wrote more than a world may hold, and the rest was cut off."] = None
        # Otherwise a later write to one name would change another, unseen.
        if found.st_nlink > 1 or too_much:
            _copy_in_place(folder.root + path, min(found.st_size, _KEPT_OF_TOO_MUCH) if too_much else found.st_size)
        if not too_much:
            room -= max(grown, 0)
    folder.written = limits.disk - room
    return Tidied(list(alarms), {path for _, path, found in growth if found.st_nlink > 1}, odd_modes, recovered)


def _mode_to_keep(path: str, mode: int) -> int:
    """Return the mode that lets the host read and change a path. A database has only one."""
    bits = stat.S_IMODE(mode)
    if stat.S_ISDIR(mode):
        return bits if bits & 0o700 == 0o700 else FOLDER_MODE
    if stat.S_ISREG(mode):
        return DATABASE_MODE if path == DATABASE else bits & 0o777 | 0o600
    return bits


def _size_before(folder: Folder, path: str) -> int:
    known: Mapping[str, FileState] = folder.known
    return folder.database_size if path == DATABASE else len(known[path].data) if path in known else 0


def _entries(folder: Folder, room: int, alarms: dict[str, None]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each entry that is kept. A folder is listed only after it was yielded, so its mode can be mended."""
    pending = [""]
    while pending:
        parent = pending.pop()
        for name in sorted(os.listdir(folder.root + parent)):
            path = f"{parent}/{name}"
            if path in folder.mount_points:
                continue
            room -= path not in folder.known
            kept = None if path in JOURNALS or (room < 0 and path not in folder.known) else _named(folder.root, path)
            if kept is None:
                if path not in JOURNALS:
                    alarms["A command made more files, or deeper ones, than a world may hold. They are gone."] = None
                _remove(folder.root + path)
                continue
            found = os.lstat(folder.root + kept)
            if stat.S_ISDIR(found.st_mode):
                pending.append(kept)
            yield kept, found


def _named(root: str, path: str) -> str | None:
    """Rename a file to spell out bytes that are not UTF-8, and return its path. None if no world can hold it."""
    spelled = os.fsencode(path).decode(errors="backslashreplace")
    try:
        check_path(spelled)
    except ValueError:
        return None
    if spelled != path:
        if os.path.lexists(root + spelled):
            return None
        os.rename(root + path, root + spelled)
    return spelled


def _remove(path: str) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    try:
        os.rmdir(path)
    except OSError:
        # These walk a tree of any depth, and follow no link in it.
        subprocess.run(["chmod", "-R", "u+rwx", path], check=True, capture_output=True)
        subprocess.run(["rm", "-rf", path], check=True, capture_output=True)


def _copy_in_place(path: str, size: int) -> None:
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(path))
    with open(descriptor, "wb") as copy, open(path, "rb") as original:
        copy.write(original.read(size))
    shutil.copymode(path, draft)
    os.rename(draft, path)
