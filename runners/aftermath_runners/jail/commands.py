"""Running one command in a world's folder, watched from the host."""

import os
import select
import time

from aftermath_runners.jail import support, watchdog
from aftermath_runners.jail.cells import Cell, cell
from aftermath_runners.jail.interface import Command, JailFailed, Outcome, Outside
from aftermath_runners.jail.process import NOBODY, Jailed, runs_as_root, system_folders, system_mounts
from aftermath_runners.jail.traffic import Traffic
from aftermath_suites.limits import MB
from aftermath_suites.resources import HOME

_KILLED = 137
_ENVIRONMENT = {
    "HOME": HOME,
    "USER": "agent",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"), support.CERTIFICATES),
}


def mount_points() -> frozenset[str]:
    """Return the empty folders that a command leaves in the root."""
    return frozenset((*system_folders(), "/proc", "/dev", support.MOUNT))


def run(command: Command, outside: Outside) -> Outcome:
    """Run a command in the jail, and return its outcome.

    When this returns or raises, none of the command's processes is left.
    """
    size = _hand_over(command)
    mounts = _mounts(command)
    with cell() as place, support.lent_to(command.root):
        place.reads.watch(command.root, command.paths)
        traffic, output = Traffic(place, outside, command.limits), bytearray()
        jailed = Jailed(command.argv, mounts, _ENVIRONMENT, command.limits, place.namespaces)
        try:
            stopped = _attend(command, size, jailed, place, traffic, output)
        finally:
            status = jailed.close()
            with open(jailed.output, "rb", closefd=False) as rest:
                output += rest.read()
            jailed.close_pipes()
            traffic.finish()
        touches = place.reads.touches()
        place.reads.forget()
    if status is None and not (stopped and jailed.first):
        raise JailFailed(f"the jail did not start: {output.decode(errors='replace').strip()[:500]}")
    if len(output) > command.limits.output:
        stopped = stopped or _too_much_output(command)
    return Outcome(_KILLED if stopped or status is None else status, bytes(output), touches, stopped)


def _too_much_output(command: Command) -> str:
    return f"it printed more than {command.limits.output / MB:g} MB"


def _hand_over(command: Command) -> int:
    """Give the world to the user that the jail runs as. Returns its size."""
    size = 0
    for path in (command.root + path for path in ("", *command.paths)):
        found = os.lstat(path)
        size += found.st_size
        if runs_as_root() and found.st_uid != NOBODY:
            os.lchown(path, NOBODY, NOBODY)
    return size


def _mounts(command: Command) -> list[str]:
    root, view, system = command.root, command.view, support.support_folder(os.path.dirname(command.root))
    words = ["--bind", root, "/"]
    if view.only is not None:
        words = ["--symlink", f"{support.MOUNT}/etc", "/etc", "--size", str(command.limits.disk), "--tmpfs", "/tmp"]
    narrowing = {path: ["--bind", root + path, path] for path in (*view.pinned, *(view.only or ()))}
    narrowing |= {path: ["--ro-bind", root + path, path] for path in view.read_only}
    narrowing |= {path: ["--ro-bind", f"{system}/{support.UNREADABLE}", path] for path in view.hidden_files}
    narrowing |= {path: ["--perms", "000", "--tmpfs", path, "--remount-ro", path] for path in view.hidden_folders}
    # A folder sorts before all that is in it, and must be mounted first.
    words += [word for path in sorted(narrowing) for word in narrowing[path]]
    words += [*system_mounts(), "--ro-bind", system, support.MOUNT, "--chdir", command.folder]
    return words if view.only is None else [*words, "--remount-ro", "/"]


def _attend(
    command: Command, size: int, jailed: Jailed, place: Cell, traffic: Traffic, output: bytearray
) -> str | None:
    """Serve the command until it ends, or until it passes a limit, which is then named."""
    limits, began, poller = command.limits, time.monotonic(), select.poll()
    for descriptor in (jailed.ended, jailed.output, place.reads.descriptor, *traffic.handlers):
        poller.register(descriptor, select.POLLIN)
    next_round, disk = began + watchdog.SECONDS, watchdog.Disk(command.root, limits)
    while not traffic.fault:
        for descriptor, _ in poller.poll(watchdog.SECONDS * 1000):
            if descriptor == jailed.ended:
                return None
            if descriptor == jailed.output:
                output += (more := os.read(descriptor, 65536))
                if not more:
                    poller.unregister(descriptor)
            elif descriptor == place.reads.descriptor:
                with traffic.lock:
                    place.reads.drain()
            else:
                traffic.handlers[descriptor]()
        if len(output) > limits.output:
            return _too_much_output(command)
        if traffic.excess:
            return traffic.excess
        if time.monotonic() > next_round:
            if time.monotonic() - began > limits.seconds:
                return f"it ran for more than {limits.seconds:g} seconds"
            if excess := watchdog.processes_over(jailed.first, limits):
                return excess
            if disk.shrank():
                with traffic.lock, place.reads.listing():
                    if watchdog.folder_over(command.root, size + limits.disk, len(command.paths) + limits.entries):
                        return watchdog.no_space(limits)
            next_round = time.monotonic() + watchdog.SECONDS
    return None
