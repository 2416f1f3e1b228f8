"""Start QEMU under bubblewrap with no network, so that an escape from the guest is still in a jail."""

import socket
from collections.abc import Sequence
from dataclasses import replace

from aftermath_runners.jail.guest.packets import MAC
from aftermath_runners.jail.interface import Limits
from aftermath_runners.jail.process import Jailed, system_mounts
from aftermath_suites.limits import MB

PROGRAM = "qemu-system-x86_64"
# Where QEMU finds what it exports. Each is a folder of bubblewrap's own tmpfs: on other file systems, QEMU opens a
# file to describe it, and `ls -l` would count as reading.
WORLD, SYSTEM = "/export/world", "/export/system"
SECONDS_TO_START = 300
_ACCELERATORS = {"kvm": "kvm", "emulation": "tcg,tb-size=128"}
MACHINE = f"""
-M pc -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt -m 640 -nodefaults -no-user-config -display none -no-reboot
-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny -serial stdio -device vmgenid
-device virtio-serial-pci,max_ports=3 -device virtserialport,nr=1,chardev=control -device virtserialport,nr=2,chardev=io
-fsdev local,id=world,path={WORLD},security_model=none,multidevs=remap
-fsdev local,id=system,path={SYSTEM},security_model=none,multidevs=remap,readonly=on
-device virtio-9p-pci,fsdev=world,mount_tag=world -device virtio-9p-pci,fsdev=system,mount_tag=system
-device virtio-net-pci,netdev=wire,mac={MAC},guest_announce=off,romfile=
"""


def limits_of_qemu(limits: Limits) -> Limits:
    """Return the limits of QEMU itself. The guest's kernel holds a job to its own memory and processes."""
    return replace(limits, seconds=limits.seconds + SECONDS_TO_START, memory=1280 * MB, processes=128)


class Qemu:
    """A running QEMU. `control` leads to the guest's init, `io` to its job, and `frames` to its network card."""

    def __init__(
        self, accelerator: str, arguments: Sequence[str], mounts: Sequence[str], limits: Limits, passed: Sequence[int]
    ) -> None:
        (self.control, control), (self.io, io), (self.frames, frames) = (socket.socketpair() for _ in range(3))
        argv = [PROGRAM, "-accel", _ACCELERATORS[accelerator], *MACHINE.split(), *arguments]
        argv += ["-chardev", f"socket,id=control,fd={control.fileno()}", "-chardev", f"socket,id=io,fd={io.fileno()}"]
        argv += ["-netdev", f"socket,id=wire,fd={frames.fileno()}"]
        system = system_mounts()
        if accelerator == "kvm":
            system[-2:-2] = ["--dev-bind", "/dev/kvm", "/dev/kvm"]
        mounts = [*system, "--dir", WORLD, "--dir", SYSTEM, *mounts, "--remount-ro", "/"]
        with control, io, frames:
            passed = [*passed, control.fileno(), io.fileno(), frames.fileno()]
            self.jailed = Jailed(argv, mounts, {}, limits_of_qemu(limits), passed=passed)

    def end(self) -> str:
        """Kill QEMU, and return the end of what it and the guest's console printed."""
        self.jailed.close()
        with open(self.jailed.output, "rb") as printed:
            return printed.read().decode(errors="replace").strip()[-1000:]

    def close(self) -> None:
        for each in (self.control, self.io, self.frames):
            each.close()
