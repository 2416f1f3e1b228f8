"""A program under bubblewrap that has no world and no network, and that the host talks to."""

import os
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path

from aftermath_runners.jail import watchdog
from aftermath_runners.jail.interface import Program
from aftermath_runners.jail.process import Jailed, runs_as_root, system_mounts

_lending = threading.Lock()


class JailedProgram:
    """A program running under bubblewrap, which implements `Running`."""

    def __init__(self, program: Program) -> None:
        mounts = system_mounts()
        for inside, path in program.read_only.items():
            with _lending:
                mounts += ["--ro-bind", _within_reach(path, program.scratch) if os.path.isfile(path) else path, inside]
        for inside, size in program.temporary.items():
            mounts += ["--size", str(size), "--tmpfs", inside]
        mounts += ["--remount-ro", "/", "--chdir", program.folder]
        self._limits = program.limits
        self._jailed = Jailed(program.argv, mounts, program.environment, program.limits, stdin=subprocess.PIPE)
        assert self._jailed.process.stdin is not None
        self.input, self.output = self._jailed.process.stdin.fileno(), self._jailed.output

    def excess(self) -> str | None:
        return watchdog.processes_over(self._jailed.first, self._limits)

    def end(self, grace: float = 0) -> bool:
        try:
            if grace:
                self._jailed.wait(grace)
            return self._jailed.close() is not None or self._jailed.killed
        finally:
            self._jailed.close_pipes()


@cache
def _within_reach(file: str, scratch: str) -> str:
    """Return a path to the file that the jail's user can reach.

    A file inside root's own folders is linked or copied into `scratch`.
    """
    if not runs_as_root() or all(folder.stat().st_mode & 0o001 for folder in Path(file).parents):
        return file
    lent = os.path.join(scratch, f"lent-{os.stat(file).st_ino}")
    try:
        os.link(file, lent)
    except OSError:
        shutil.copy(file, lent)
    return lent
