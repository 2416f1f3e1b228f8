"""Enforce the limits that the kernel cannot hold for a group of processes without a control group."""

import os
import stat
from contextlib import suppress

from aftermath_runners.jail.interface import Limits
from aftermath_suites.limits import MB

SECONDS = 0.05
_PAGE = os.sysconf("SC_PAGE_SIZE")


def processes_over(first: int | None, limits: Limits) -> str | None:
    """Return the limit that a jail's processes are past, if any.

    `first` is its first process, as the host numbers it.
    """
    table = f"/proc/{first}/root/proc"
    memory = unnamed = 0
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
        # Until the jail is set up this is the host's own table, which is the only one that holds us.
        for process in () if os.path.exists(f"{table}/self") else filter(str.isdigit, os.listdir(table)):
            memory += _resident(f"{table}/{process}")
            unnamed += _deleted_but_open(f"{table}/{process}/fd")
    if memory > limits.memory:
        return f"it used more than {limits.memory // MB} MB of memory"
    return no_space(limits) if unnamed > limits.disk else None


def _resident(process: str) -> int:
    # The first thread may have ended, and then reports nothing.
    with suppress(OSError):
        for thread in os.listdir(f"{process}/task"):
            with suppress(OSError), open(f"{process}/task/{thread}/statm") as sizes:
                if pages := int(sizes.read().split()[1]):
                    return pages * _PAGE
    return 0


def _deleted_but_open(descriptors: str) -> int:
    files = {}
    with suppress(OSError):
        for descriptor in os.listdir(descriptors):
            with suppress(OSError):
                found = os.stat(f"{descriptors}/{descriptor}")
                if stat.S_ISREG(found.st_mode) and not found.st_nlink:
                    files[found.st_ino] = found.st_size
    return sum(files.values())


def no_space(limits: Limits) -> str:
    return f"it added more than {limits.disk // MB} MB or {limits.entries:,} files to the world"


class Disk:
    """Tells when a world is worth measuring, which is slow and disturbs the watching of reads."""

    def __init__(self, root: str, limits: Limits) -> None:
        self._root, self._limits = root, limits
        self._last = os.statvfs(root)
        self._lost = 0.0

    def shrank(self) -> bool:
        before, now = self._last, os.statvfs(self._root)
        self._last = now
        self._lost += max(0, before.f_bfree - now.f_bfree) * now.f_frsize / self._limits.disk
        self._lost += max(0, before.f_ffree - now.f_ffree) / self._limits.entries
        due, self._lost = self._lost >= 1, self._lost % 1
        return due


def folder_over(root: str, size: int, entries: int) -> bool:
    """Whether a folder, which may be changing, exceeds this size or count.

    One that cannot be measured counts as over.
    """

    def unless_gone(error: OSError) -> None:
        if isinstance(error, PermissionError):
            raise error

    try:
        for _, folders, files, descriptor in os.fwalk(root, onerror=unless_gone):
            entries -= len(folders) + len(files)
            for name in files if entries >= 0 else ():
                with suppress(FileNotFoundError):
                    size -= os.lstat(name, dir_fd=descriptor).st_size
            if size < 0 or entries < 0:
                return True
    except (OSError, RecursionError):
        return True
    return False
