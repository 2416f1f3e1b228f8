"""Run one command in a guest, watched from the host by the same observers as under bubblewrap."""

import math
import os
import select
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from aftermath_runners.jail import commands, support, watchdog
from aftermath_runners.jail.cells import MOST, Cell
from aftermath_runners.jail.guest.image import Image
from aftermath_runners.jail.guest.machine import DIED, ROOT, Job, Machine
from aftermath_runners.jail.guest.wire import GuestTraffic, Wire
from aftermath_runners.jail.interface import Command, JailFailed, Outcome, Outside

# A guest takes a whole processor, and about 750 MB.
_turns = threading.BoundedSemaphore(min(MOST, os.cpu_count() or 1))


def run(folder: Path, image: Image, command: Command, outside: Outside) -> Outcome:
    """Run a command in a fresh guest, and return its outcome. When this returns or raises, the guest is gone."""
    size, scratch = commands.hand_over(command), os.path.dirname(command.root)
    mounts, system = commands.world_mounts(command, ROOT), {support.MOUNT: support.support_folder(scratch)}
    job = Job(command.argv, command.folder, commands.ENVIRONMENT, mounts, system, scratch, command.limits)
    with _turns, closing(Cell(for_guest=True)) as place, support.lent_to(command.root), ThreadPoolExecutor(1) as thread:
        place.reads.watch(command.root, command.paths)
        traffic, output = GuestTraffic(place, outside, command.limits, image.slowdown), bytearray()
        stopped = fault = None
        machine = Machine(folder, image, job)
        try:
            carrying = thread.submit(Wire(machine.qemu.frames, place).carry)
            try:
                stopped = _attend(command, size, machine, place, traffic, carrying, output)
            except JailFailed as error:
                fault = str(error)
            finally:
                machine.kill()
                with open(machine.output, "rb", closefd=False) as rest:
                    output += rest.read()
                if lost := carrying.exception():
                    fault = f"the guest sent a packet that the host could not carry: {lost!r}"
                traffic.finish()
        finally:
            machine.close()
        touches, unseen = place.reads.touches(), commands.unseen_in(command, place, traffic)
    if not (stopped or fault) and b"ended" not in machine.said:
        unseen.append(commands.JOB_KILLED)
    if len(output) > command.limits.output:
        stopped = stopped or commands.too_much_output(command)
    status = commands.KILLED if stopped or machine.status is None else machine.status
    return Outcome(status, bytes(output), touches, stopped, tuple(unseen), fault)


def _attend(
    command: Command,
    size: int,
    machine: Machine,
    place: Cell,
    traffic: GuestTraffic,
    carrying: Future[None],
    output: bytearray,
) -> str | None:
    """Serve the command until it and its jobs end, or until it passes a limit, which is then named.

    Raises JailFailed if the guest ends first.
    """
    limits, began, poller = command.limits, time.monotonic(), select.poll()
    control, console = machine.qemu.control.fileno(), machine.qemu.jailed.output
    for descriptor in (control, console, machine.output, place.reads.descriptor, *traffic.handlers):
        poller.register(descriptor, select.POLLIN)
    next_round, disk = began + watchdog.SECONDS, watchdog.Disk(command.root, limits)
    ended_at, is_printing = math.inf, True
    while not traffic.fault and (is_printing or b"ended" not in machine.said):
        for descriptor, _ in poller.poll(watchdog.SECONDS * 1000):
            if descriptor == control:
                if not machine.listen():
                    raise JailFailed(DIED)
            elif descriptor == console:
                os.read(console, 65536)
            elif descriptor == machine.output:
                output += (more := os.read(descriptor, 65536))
                if not (is_printing := bool(more)):
                    poller.unregister(descriptor)
            elif descriptor == place.reads.descriptor:
                with traffic.lock:
                    place.reads.drain()
            else:
                known = len(traffic.handlers)
                traffic.handlers[descriptor]()
                for listener in list(traffic.handlers)[known:]:
                    poller.register(listener, select.POLLIN)
        now = time.monotonic()
        if machine.status is not None:
            ended_at = min(ended_at, now)
        if carrying.done():
            raise JailFailed(DIED)
        if now > ended_at + limits.grace:
            break
        if len(output) > limits.output:
            return commands.too_much_output(command)
        if traffic.excess:
            return traffic.excess
        if now > next_round:
            if machine.status is None and now - began > limits.seconds:
                return f"it ran for more than {limits.seconds:g} seconds"
            if excess := machine.excess() or commands.disk_excess(command, size, disk, place, traffic):
                return excess
            next_round = time.monotonic() + watchdog.SECONDS
    return machine.excess()
