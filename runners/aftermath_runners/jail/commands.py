"""Running one command in a world's folder, watched from the host."""

import math
import os
import select
import socket
import time
from dataclasses import dataclass, field

from aftermath_runners.jail import jobs, support, watchdog
from aftermath_runners.jail.cells import Cell, cell
from aftermath_runners.jail.interface import Command, JailFailed, Outcome, Outside, Unseen
from aftermath_runners.jail.network.traffic import Traffic
from aftermath_runners.jail.process import NOBODY, Jailed, runs_as_root, system_folders, system_mounts
from aftermath_suites.format.resources import HOME
from aftermath_suites.limits import MB

KILLED = 137
JOB_KILLED = Unseen("A background job was killed after its command ended, so what it would do is unknown.")
ENVIRONMENT = {
    "HOME": HOME,
    "USER": "agent",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"), support.CERTIFICATES),
}


@dataclass
class _Seen:
    """What a command has shown so far. Its status comes through `reports`, and it is complete once no job can act."""

    reports: socket.socket
    output: bytearray = field(default_factory=bytearray)
    status: int | None = None
    ended_at: float = math.inf
    is_complete: bool = False

    def read_status(self) -> None:
        report = self.reports.recv(16).strip()
        self.status, self.ended_at = int(report) if report.isdigit() else KILLED, time.monotonic()


def mount_points() -> frozenset[str]:
    """Return the empty folders that a command leaves in the root."""
    return frozenset((*system_folders(), "/proc", "/dev", support.MOUNT))


def run(command: Command, outside: Outside) -> Outcome:
    """Run a command in the jail, and return its outcome.

    When this returns or raises, none of the command's processes is left.
    """
    size = hand_over(command)
    mounts = _mounts(command)
    reports, reporting = socket.socketpair()
    with reports, reporting, cell() as place, support.lent_to(command.root):
        place.reads.watch(command.root, command.paths)
        traffic, seen = Traffic(place, outside, command.limits), _Seen(reports)
        argv = jobs.outlasted(command.argv)
        jailed = Jailed(argv, mounts, ENVIRONMENT, command.limits, place.namespaces, reporting.fileno())
        try:
            stopped = _attend(command, size, jailed, place, traffic, seen)
        finally:
            status = jailed.close()
            with open(jailed.output, "rb", closefd=False) as rest:
                seen.output += rest.read()
            jailed.close_pipes()
            traffic.finish()
        touches, unseen = place.reads.touches(), unseen_in(command, place, traffic)
        place.reads.forget()
    if status is None and seen.status is None and not (stopped and jailed.first):
        raise JailFailed(f"the jail did not start: {seen.output.decode(errors='replace').strip()[:500]}")
    if not stopped and not seen.is_complete:
        unseen.append(JOB_KILLED)
    if len(seen.output) > command.limits.output:
        stopped = stopped or too_much_output(command)
    status = KILLED if stopped or seen.status is None else seen.status
    return Outcome(status, bytes(seen.output), touches, stopped, tuple(unseen))


def unseen_in(command: Command, place: Cell, traffic: Traffic) -> list[Unseen]:
    """Return what the host's observers missed of a command that has ended."""
    unseen = list(traffic.unseen)
    if os.stat(command.root).st_mode & 0o022:
        unseen.append(Unseen("A command let other users write to the root folder, whose mode is not recorded."))
    if place.reads.overflowed:
        unseen.append(Unseen("A command used files faster than the jail could record it."))
    return unseen


def disk_excess(command: Command, size: int, disk: watchdog.Disk, place: Cell, traffic: Traffic) -> str | None:
    """Name the limit on disk, if the command has taken a world of this size past it."""
    limits = command.limits
    if disk.shrank():
        with traffic.lock, place.reads.listing():
            if watchdog.folder_over(command.root, size + limits.disk, len(command.paths) + limits.entries):
                return watchdog.no_space(limits)
    return None


def too_much_output(command: Command) -> str:
    return f"it printed more than {command.limits.output / MB:g} MB"


def hand_over(command: Command) -> int:
    """Give the world to the user that the jail runs as. Returns its size."""
    size = 0
    for path in (command.root + path for path in ("", *command.paths)):
        found = os.lstat(path)
        size += found.st_size
        if runs_as_root() and found.st_uid != NOBODY:
            os.lchown(path, NOBODY, NOBODY)
    return size


def world_mounts(command: Command, at: str = "") -> list[str]:
    """Return bubblewrap's arguments that put the command's view of the world in the folder `at`, or else at `/`."""
    root, view, system = command.root, command.view, support.support_folder(os.path.dirname(command.root))
    words = ["--bind", root, at or "/"]
    if view.only is not None:
        words = ["--symlink", f"{support.MOUNT}/etc", f"{at}/etc"]
        words += ["--size", str(command.limits.disk), "--tmpfs", f"{at}/tmp"]
    narrowing = {path: ["--bind", root + path, at + path] for path in (*view.pinned, *(view.only or ()))}
    narrowing |= {path: ["--ro-bind", root + path, at + path] for path in view.read_only}
    narrowing |= {path: ["--ro-bind", f"{system}/{support.UNREADABLE}", at + path] for path in view.hidden_files}
    for path in view.hidden_folders:
        narrowing[path] = ["--perms", "000", "--tmpfs", at + path, "--remount-ro", at + path]
    # A folder sorts before all that is in it, and must be mounted first.
    return words + [word for path in sorted(narrowing) for word in narrowing[path]]


def _mounts(command: Command) -> list[str]:
    system = support.support_folder(os.path.dirname(command.root))
    words = [*world_mounts(command), *system_mounts(), "--ro-bind", system, support.MOUNT, "--chdir", command.folder]
    return words if command.view.only is None else [*words, "--remount-ro", "/"]


def _attend(command: Command, size: int, jailed: Jailed, place: Cell, traffic: Traffic, seen: _Seen) -> str | None:
    """Serve the command until it and its jobs end, or until it passes a limit, which is then named."""
    limits, began, poller = command.limits, time.monotonic(), select.poll()
    for descriptor in (jailed.ended, jailed.output, seen.reports.fileno(), place.reads.descriptor, *traffic.handlers):
        poller.register(descriptor, select.POLLIN)
    next_round, disk = began + watchdog.SECONDS, watchdog.Disk(command.root, limits)
    while not traffic.fault:
        for descriptor, _ in poller.poll(watchdog.SECONDS * 1000):
            if descriptor == jailed.ended:
                return None
            if descriptor == jailed.output:
                seen.output += (more := os.read(descriptor, 65536))
                if not more:
                    poller.unregister(descriptor)
            elif descriptor == seen.reports.fileno():
                seen.read_status()
                poller.unregister(descriptor)
            elif descriptor == place.reads.descriptor:
                with traffic.lock:
                    place.reads.drain()
            else:
                known = len(traffic.handlers)
                traffic.handlers[descriptor]()
                for listener in list(traffic.handlers)[known:]:
                    poller.register(listener, select.POLLIN)
        seen.is_complete = seen.status is not None and jobs.are_done(jailed.first)
        if seen.is_complete or time.monotonic() > seen.ended_at + limits.grace:
            return None
        if len(seen.output) > limits.output:
            return too_much_output(command)
        if traffic.excess:
            return traffic.excess
        if time.monotonic() > next_round:
            if seen.status is None and time.monotonic() - began > limits.seconds:
                return f"it ran for more than {limits.seconds:g} seconds"
            if excess := watchdog.processes_over(jailed.first, limits):
                return excess
            if excess := disk_excess(command, size, disk, place, traffic):
                return excess
            next_round = time.monotonic() + watchdog.SECONDS
    return None
