"""A program under bubblewrap that has no world and no network, and that the host talks to."""

import os
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path

from aftermath_runners.jail import watchdog
from aftermath_runners.jail.interface import Limits, Program, Resident
from aftermath_runners.jail.process import Jailed, runs_as_root, system_mounts

_lending = threading.Lock()


class JailedProgram:
    """A program running under bubblewrap, which implements `Running`."""

    def __init__(self, jailed: Jailed, limits: Limits) -> None:
        self._jailed, self._limits, self.output = jailed, limits, jailed.output
        self.status: int | None = None

    @classmethod
    def of(cls, program: Program) -> "JailedProgram":
        mounts = [*system_mounts(), *own_mounts(program), "--remount-ro", "/", "--chdir", program.folder]
        jailed = Jailed(program.argv, mounts, program.environment, program.limits, stdin=subprocess.PIPE)
        return cls(jailed, program.limits)

    @property
    def input(self) -> int:
        assert self._jailed.process.stdin is not None
        return self._jailed.process.stdin.fileno()

    def excess(self) -> str | None:
        return watchdog.processes_over(self._jailed.first, self._limits)

    def end(self, grace: float = 0) -> bool:
        try:
            if grace:
                self._jailed.wait(grace)
            self.status = self._jailed.close()
            return self.status is not None or self._jailed.killed
        finally:
            self._jailed.close_pipes()


def own_mounts(program: Program | Resident) -> list[str]:
    """Return the mounts of a program's temporary folders, and then of its read-only paths, which may lie in those."""
    mounts = [word for inside, size in program.temporary.items() for word in ("--size", str(size), "--tmpfs", inside)]
    for inside, path in program.read_only.items():
        mounts += ["--ro-bind", reachable(path, program.scratch), inside]
    return mounts


def reachable(path: str, scratch: str) -> str:
    """Return a path by which the jail's user reaches a file or folder of the host's."""
    with _lending:
        return path if is_reachable(path) else _lent(path, scratch)


def is_reachable(path: str) -> bool:
    return not runs_as_root() or all(folder.stat().st_mode & 0o001 for folder in Path(path).parents)


@cache
def _lent(path: str, scratch: str) -> str:
    """Link or copy a file or folder from inside root's own folders into `scratch`, where the jail's user reaches it."""
    lent = os.path.join(scratch, f"lent-{os.stat(path).st_ino}")
    if os.path.isdir(path):
        shutil.copytree(path, lent, symlinks=True, copy_function=_link_or_copy)
    else:
        _link_or_copy(path, lent)
    return lent


def _link_or_copy(file: str, to: str) -> None:
    try:
        os.link(file, to)
    except OSError:
        shutil.copy(file, to)
