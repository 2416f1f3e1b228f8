"""Long-lived programs under bubblewrap that share one network, in which the host records all that they send."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from aftermath_runners.jail import system_files, watchdog
from aftermath_runners.jail.cells import MOST, Cell
from aftermath_runners.jail.commands import ENVIRONMENT
from aftermath_runners.jail.interface import JailFailed, Limits, Outside, Service, Unseen
from aftermath_runners.jail.network.traffic import Traffic
from aftermath_runners.jail.process import PATH, Jailed, program, system_mounts
from aftermath_runners.jail.programs import is_reachable, reachable
from aftermath_suites.limits import MB

LIMITS = Limits(seconds=1800, memory=2048 * MB, processes=1024, disk=2048 * MB)
_SCRATCH = {"TMPDIR": "/run/scratch", "XDG_CACHE_HOME": "/run/scratch"}
_NEEDED_CALLS = ("shmget", "fallocate", "memfd_create", "inotify_init", "inotify_init1")
_BIND = 'while [ "$1" != -- ]; do mount --rbind "$1" "$2" || exit; shift 2; done; shift; exec "$@"'
_LAST_WORDS = 2000
_LISTENING = "0A"

_idle: list[Cell] = []
os.register_at_fork(after_in_child=_idle.clear)


class JailedService:
    """A program of a site, which implements `Serving`."""

    def __init__(self, jailed: Jailed, replies: int) -> None:
        assert jailed.process.stdin
        self.jailed, self.input, self.output = jailed, jailed.process.stdin, open(replies, "rb")  # noqa: SIM115
        self._printed, self._ended = b"", False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        while more := os.read(self.jailed.output, 65536):
            self._printed = (self._printed + more)[-_LAST_WORDS:]

    @property
    def printed(self) -> str:
        return self._printed.decode(errors="replace").strip()

    @property
    def is_running(self) -> bool:
        return self.jailed.process.poll() is None

    def end(self, grace: float = 0) -> bool:
        ran_on = False
        if not self._ended:
            self._ended = True
            self.input.close()
            ending = select.poll()
            ending.register(self.jailed.ended)
            if (ran_on := not ending.poll(grace * 1000)) and grace:
                with suppress(ProcessLookupError):
                    os.kill(self.jailed.first or self.jailed.process.pid, signal.SIGTERM)
                ending.poll(grace * 1000)
            self.jailed.close()
            self._listener.join()
            self.jailed.close_pipes()
        return ran_on


class BubblewrapSite:
    """The `Site` built on bubblewrap. It keeps its cell for a whole episode, so it takes none of the commands'."""

    def __init__(self, outside: Outside, scratch: str) -> None:
        try:
            self._cell = _idle.pop()
        except IndexError:
            self._cell = Cell()
        self._scratch, self._traffic = scratch, Traffic(self._cell, outside, LIMITS)
        self._services: list[JailedService] = []
        self._unseen: dict[Unseen, None] = {}
        # A jail dies with the thread that started it, so that thread must be one that lasts.
        self._threads = ThreadPoolExecutor(2)
        self._stop, self._stopping = os.pipe()
        self._serving = threading.Lock()
        self._served = self._threads.submit(self._serve)

    def start(self, service: Service) -> JailedService:
        bound: list[str] = []
        mounts = ["--bind", service.root, "/", *system_mounts()]
        mounts += ["--ro-bind", system_files.folder_in(self._scratch), system_files.MOUNT]
        mounts += ["--ro-bind", system_files.etc_for(self._scratch, service.hosts), "/etc"]
        for folder in ("/dev/shm", _SCRATCH["TMPDIR"]):
            mounts += ["--size", str(LIMITS.memory // 4), "--tmpfs", folder]
        binds = {inside: ["--ro-bind", self._source(path, bound), inside] for inside, path in service.read_only.items()}
        binds |= {path: ["--bind", service.root + path, path] for path in service.writable}
        # A folder sorts before all that is in it, and must be mounted first.
        mounts += [*(word for path in sorted(binds) for word in binds[path]), "--chdir", service.folder]
        environment = ENVIRONMENT | _SCRATCH | dict(service.environment)
        environment["PATH"] = ":".join(filter(None, (environment.get("PATH"), PATH)))
        before = [program("unshare"), "--mount", program("sh"), "-c", _BIND, "sh", *bound, "--"] if bound else []
        replies, replying = os.pipe()
        try:
            jailed = self._threads.submit(
                Jailed,
                *(service.argv, mounts, environment, LIMITS, self._cell.namespaces, subprocess.PIPE),
                stdout=replying,
                before=before,
                allowed_calls=_NEEDED_CALLS,
            ).result()
        except BaseException:
            os.close(replies)
            raise
        finally:
            os.close(replying)
        self._services.append(JailedService(jailed, replies))
        return self._services[-1]

    def _source(self, path: str, bound: list[str]) -> str:
        """Return a path by which the jail's user reaches one of the host's. A mount that this takes joins `bound`."""
        if is_reachable(path) or not _can_mount():
            return reachable(path, self._scratch)
        point = Path(self._scratch, f"{'folder' if os.path.isdir(path) else 'file'}-{len(bound)}")
        (point.mkdir if os.path.isdir(path) else point.touch)(exist_ok=True)
        bound += path, str(point)
        return str(point)

    def answer_at(self, port: int) -> None:
        with self._serving:
            self._traffic.listen("127.0.0.1", port)
        os.write(self._stopping, b"+")

    def watch(self, root: str, paths: Iterable[str]) -> None:
        with self._traffic.lock:
            self._cell.reads.watch(root, paths)

    def take_reads(self) -> tuple[frozenset[str], bool]:
        with self._traffic.lock:
            read, reads = self._cell.reads.take_read(), self._cell.reads
            stirred, reads.stirred = reads.stirred, False
        return read, stirred

    def _serve(self) -> None:
        due = 0.0
        while True:
            poller = select.poll()
            for descriptor in (self._stop, *self._traffic.handlers):
                poller.register(descriptor, select.POLLIN)
            if (self._stop, select.POLLIN) in poller.poll(500) and os.read(self._stop, 1) == b".":
                return
            with self._serving:
                self._traffic.serve_pending(until_excess=True)
            if self._traffic.excess or time.monotonic() > due:
                due = time.monotonic() + 0.5
                self._hold_to_limits()

    def _hold_to_limits(self) -> None:
        for service in [each for each in self._services if each.is_running]:
            if excess := self._traffic.excess or watchdog.processes_over(service.jailed.first, LIMITS):
                self._unseen[Unseen(f"A server was stopped, as {excess}.")] = None
                service.jailed.kill()

    def unseen(self) -> tuple[Unseen, ...]:
        if self._served.done():
            self._served.result()
        with self._serving:
            self._traffic.serve_pending(until_excess=True)
            self._traffic.report_lookups()
            tried, self._traffic.local_ports = self._traffic.local_ports, set()
        for port in sorted(tried - self._listening() if tried else ()):
            alarm = f"A server connected to port {port} of localhost, and the jail could not see what it had to send."
            self._unseen[Unseen(alarm, "net:localhost")] = None
        return (*self._unseen, *self._traffic.unseen)

    def _listening(self) -> set[int]:
        ports = set()
        for service in (each for each in self._services if each.is_running):
            for table in ("tcp", "tcp6"):
                with suppress(OSError), open(f"/proc/{service.jailed.first}/net/{table}") as lines:
                    ports |= {int(row[1][-4:], 16) for row in map(str.split, lines) if row[3] == _LISTENING}
        return ports

    def finish(self) -> None:
        with self._serving:
            self._traffic.finish()
            self._traffic.local_ports.clear()

    def close(self) -> None:
        is_sound = False
        try:
            for service in self._services:
                service.end()
            os.write(self._stopping, b".")
            self._served.result()
            self._traffic.finish()
            self._cell.reads.forget()
            is_sound = not self._cell.ports.listeners
        finally:
            self._threads.shutdown()
            os.close(self._stop)
            os.close(self._stopping)
            if is_sound and len(_idle) < MOST:
                _idle.append(self._cell)
            else:
                self._cell.close()


@cache
def _can_mount() -> bool:
    """Whether root may make mounts of its own, which in most containers it may not."""
    with suppress(JailFailed):
        tried = [program("unshare"), "--mount", program("mount"), "--rbind", "/usr", "/usr"]
        return subprocess.run(tried, capture_output=True).returncode == 0
    return False
