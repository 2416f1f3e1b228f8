"""Run one command in a world's folder, watched from the host."""

import os
import socket

from aftermath_runners.jail import jobs, system_files, watchdog
from aftermath_runners.jail.cells import cell
from aftermath_runners.jail.interface import Command, JailFailed, Outcome, Outside
from aftermath_runners.jail.network.traffic import Traffic
from aftermath_runners.jail.process import NOBODY, Jailed, runs_as_root, system_folders, system_mounts
from aftermath_runners.jail.supervisor import KILLED, Supervisor
from aftermath_suites.format.resources import HOME, PROGRAMS, is_among_programs, parents

ENVIRONMENT = {
    "HOME": HOME,
    "USER": "agent",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"), system_files.CERTIFICATES),
}


def mount_points() -> frozenset[str]:
    """Return the empty folders that a command leaves in the root."""
    return frozenset((*system_folders(), "/proc", "/dev", system_files.MOUNT))


def run(command: Command, outside: Outside) -> Outcome:
    """Run a command in the jail, and return its outcome.

    When this returns or raises, none of the command's processes is left.
    """
    size = hand_over(command)
    mounts = _mounts(command)
    reports, reporting = socket.socketpair()
    with reports, reporting, cell() as place, system_files.lent_to(command.root):
        place.reads.watch(command.root, command.paths)
        supervisor = Supervisor(command, size, place, Traffic(place, outside, command.limits))
        argv = jobs.outlasted(command.argv)
        jailed = Jailed(argv, mounts, environment_of(command), command.limits, place.namespaces, reporting.fileno())
        try:
            stopped = _attend(supervisor, jailed, reports)
        finally:
            status = jailed.close()
            supervisor.read_rest(jailed.output)
            jailed.close_pipes()
            supervisor.traffic.finish()
        outcome = supervisor.outcome(stopped)
        place.reads.forget()
    if status is None and supervisor.status is None and not (stopped and jailed.first):
        raise JailFailed(f"the jail did not start: {outcome.output.decode(errors='replace').strip()[:500]}")
    return outcome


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
    words = ["--bind", command.root, at or "/"]
    if command.view.only is not None:
        words = ["--symlink", f"{system_files.MOUNT}/etc", f"{at}/etc"]
        words += ["--size", str(command.limits.disk), "--tmpfs", f"{at}/tmp"]
    return words + [word for _, mount in _narrowing(command, at) for word in mount]


def program_mounts(command: Command, at: str = "") -> list[str]:
    """Return the arguments that put the world's own programs, if any are in view, at their path under `at`."""
    view, folders = command.view, {PROGRAMS, *parents(PROGRAMS)}
    if PROGRAMS not in (command.paths if view.only is None else view.only) or folders & set(view.hidden_folders):
        return []
    # No command can make any of these folders a link: each is a mount point to it, or lies under one.
    words = ["--bind" if folders.isdisjoint(view.read_only) else "--ro-bind", command.root + PROGRAMS, at + PROGRAMS]
    return words + [word for path, mount in _narrowing(command, at) if is_among_programs(path) for word in mount]


def environment_of(command: Command) -> dict[str, str]:
    """A world's own programs come last on the PATH, so that none can stand in for one that sets the jail's limits."""
    return ENVIRONMENT | {"PATH": f"/usr/bin:/bin:{PROGRAMS}"} if PROGRAMS in command.paths else ENVIRONMENT


def _narrowing(command: Command, at: str) -> list[tuple[str, list[str]]]:
    root, view, system = command.root, command.view, system_files.folder_in(os.path.dirname(command.root))
    narrowing = {path: ["--bind", root + path, at + path] for path in (*view.pinned, *(view.only or ()))}
    narrowing |= {path: ["--ro-bind", root + path, at + path] for path in view.read_only}
    narrowing |= {path: ["--ro-bind", f"{system}/{system_files.UNREADABLE}", at + path] for path in view.hidden_files}
    for path in view.hidden_folders:
        narrowing[path] = ["--perms", "000", "--tmpfs", at + path, "--remount-ro", at + path]
    # A folder sorts before all that is in it, and must be mounted first.
    return sorted(narrowing.items())


def _mounts(command: Command) -> list[str]:
    system = system_files.folder_in(os.path.dirname(command.root))
    words = [
        *world_mounts(command),
        *system_mounts(),
        *program_mounts(command),
        "--ro-bind",
        system,
        system_files.MOUNT,
        "--chdir",
        command.folder,
    ]
    return words if command.view.only is None else [*words, "--remount-ro", "/"]


def _attend(supervisor: Supervisor, jailed: Jailed, reports: socket.socket) -> str | None:
    """Serve the command until it and its jobs end, or until it passes a limit, which is then named."""
    supervisor.start(jailed.output, jailed.ended, reports.fileno())
    while not supervisor.traffic.fault:
        for descriptor in supervisor.serve():
            if descriptor == jailed.ended:
                return None
            report = reports.recv(16).strip()
            supervisor.note_status(int(report) if report.isdigit() else KILLED)
            supervisor.poller.unregister(descriptor)
        supervisor.is_complete = supervisor.status is not None and jobs.are_done(jailed.first)
        if supervisor.is_complete or supervisor.is_past_grace:
            return None
        if excess := supervisor.excess(lambda: watchdog.processes_over(jailed.first, supervisor.command.limits)):
            return excess
    return None
