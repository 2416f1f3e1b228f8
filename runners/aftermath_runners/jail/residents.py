"""A long-lived program under bubblewrap, with a network of its own in which only the host listens."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from aftermath_runners.jail.cells import make_network
from aftermath_runners.jail.interface import Resident, Running
from aftermath_runners.jail.process import NOBODY, PATH, Jailed, program, runs_as_root, system_mounts
from aftermath_runners.jail.programs import JailedProgram, own_mounts
from aftermath_runners.jail.reads import Reads

_PROGRAM_FOLDERS = (*PATH.split(":"), "/usr/local/sbin", "/usr/sbin", "/sbin")


class LoopbackResidence:
    """The `Residence` built on bubblewrap. It takes no cell, or it would starve the commands that it asks for."""

    def __init__(self) -> None:
        self.owner = (NOBODY, NOBODY) if runs_as_root() else (os.geteuid(), os.getegid())
        with ExitStack() as owned:
            self._namespaces, (self.listener,) = make_network(only_loopback=True)
            owned.enter_context(self.listener)
            for descriptor in self._namespaces:
                owned.callback(os.close, descriptor)
            self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._reads = Reads()
            owned.callback(self._reads.close)
            self._owned = owned.pop_all()

    def start(self, resident: Resident) -> Running:
        stubs = self._owned.enter_context(tempfile.TemporaryDirectory(dir=resident.scratch))
        shutil.copy(program("prlimit"), stubs)
        for name, script in resident.stubs.items():
            Path(stubs, name).write_text(script)
        for path in (Path(stubs), *Path(stubs).iterdir()):
            path.chmod(0o755)
        mounts = ["--bind", resident.root, "/", *system_mounts()]
        mounts += [word for each in _PROGRAM_FOLDERS if os.path.isdir(each) for word in ("--ro-bind", stubs, each)]
        mounts += [*own_mounts(resident), "--chdir", resident.folder]
        jailed = Jailed(resident.argv, mounts, resident.environment, resident.limits, self._namespaces, resident.input)
        return JailedProgram(jailed, resident.limits)

    def watch(self, root: str, files: Iterable[str]) -> None:
        self._reads.watch(root, files)

    def take_reads(self) -> frozenset[str]:
        return self._reads.take_read()

    def close(self) -> None:
        self._owned.close()
