"""Run one command in a guest, watched from the host by the same observers as under bubblewrap."""

import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from aftermath_runners.jail import commands, system_files
from aftermath_runners.jail.cells import MOST, Cell
from aftermath_runners.jail.guest import qemu
from aftermath_runners.jail.guest.image import Image
from aftermath_runners.jail.guest.machine import DIED, ROOT, Job, Machine
from aftermath_runners.jail.guest.packets import GuestTraffic, Wire
from aftermath_runners.jail.interface import Command, JailFailed, Outcome, Outside
from aftermath_runners.jail.supervisor import Supervisor

# A guest takes a whole processor, and about 750 MB.
_turns = threading.BoundedSemaphore(min(MOST, os.cpu_count() or 1))


def run(folder: Path, image: Image, command: Command, outside: Outside) -> Outcome:
    """Run a command in a fresh guest, and return its outcome. When this returns or raises, the guest is gone."""
    size, scratch = commands.hand_over(command), os.path.dirname(command.root)
    mounts, system = commands.world_mounts(command, ROOT), {system_files.MOUNT: system_files.folder_in(scratch)}
    programs, environment = commands.program_mounts(command, qemu.WORLD), commands.environment_of(command)
    job = Job(command.argv, command.folder, environment, mounts, system, scratch, command.limits, programs=programs)
    with (
        _turns,
        closing(Cell(for_guest=True)) as place,
        system_files.lent_to(command.root),
        ThreadPoolExecutor(1) as thread,
    ):
        place.reads.watch(command.root, command.paths)
        supervisor = Supervisor(command, size, place, GuestTraffic(place, outside, command.limits, image.slowdown))
        stopped = fault = None
        machine = Machine(folder, image, job)
        try:
            carrying = thread.submit(Wire(machine.qemu.frames, place).carry)
            try:
                stopped = _attend(supervisor, machine, carrying)
            except JailFailed as error:
                fault = str(error)
            finally:
                machine.kill()
                supervisor.read_rest(machine.output)
                if lost := carrying.exception():
                    fault = f"the guest sent a packet that the host could not carry: {lost!r}"
                supervisor.traffic.finish()
        finally:
            machine.close()
        supervisor.note_status(machine.status)
        supervisor.is_complete = b"ended" in machine.said
        return supervisor.outcome(stopped, fault)


def _attend(supervisor: Supervisor, machine: Machine, carrying: Future[None]) -> str | None:
    """Serve the command until it and its jobs end, or until it passes a limit, which is then named.

    Raises JailFailed if the guest ends first.
    """
    control, console = machine.qemu.control.fileno(), machine.qemu.jailed.output
    supervisor.start(machine.output, control, console)
    while not supervisor.traffic.fault and (supervisor.is_printing or b"ended" not in machine.said):
        for descriptor in supervisor.serve():
            if descriptor == console:
                os.read(console, 65536)
            elif not machine.listen():
                raise JailFailed(DIED)
        supervisor.note_status(machine.status)
        if carrying.done():
            raise JailFailed(DIED)
        if supervisor.is_past_grace:
            break
        if excess := supervisor.excess(machine.excess):
            return excess
    return machine.excess()
