"""Prepare the guest: fetch its parts, boot it once, and save its state, from which each job is started."""

import hashlib
import json
import os
import shutil
import socket
import stat
import tempfile
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path

from aftermath_runners.jail.guest import debian, qemu
from aftermath_runners.jail.interface import JailFailed, Limits
from aftermath_runners.jail.process import PATH

_INIT = Path(__file__).with_name("init.sh")
# With `norandmaps` libraries load at the same addresses in each process, so the emulator translates them only once.
_KERNEL_OPTIONS = (
    "console=ttyS0 loglevel=1 panic=-1 reboot=t mitigations=off cryptomgr.notests no_timer_check tsc=reliable"
    " norandmaps"
)
_EMULATION_SLOWDOWN = 10
_PREPARE = "run `aftermath install guest`"


@dataclass(frozen=True)
class Image:
    """A prepared guest. `root` is the tree whose programs it runs, and `made_with` is what its state depends on."""

    accelerator: str
    root: str
    made_with: str

    @property
    def slowdown(self) -> float:
        return 1 if self.accelerator == "kvm" else _EMULATION_SLOWDOWN


def _made_with() -> str:
    if not (program := shutil.which(qemu.PROGRAM, path=PATH)):
        raise JailFailed(f"{qemu.PROGRAM} is not installed; install Debian's qemu-system-x86, and {_PREPARE}")
    found = os.stat(program)
    return hashlib.sha256(f"{found.st_size} {found.st_mtime} {qemu.MACHINE} {_INIT.read_text()}".encode()).hexdigest()


def load(folder: Path) -> Image:
    """Return the guest that is prepared in a folder. Raises JailFailed if there is none that QEMU can restore."""
    made_with = _made_with()
    try:
        image = Image(**json.loads((folder / "image.json").read_text()))
    except (OSError, ValueError, TypeError):
        raise JailFailed(f"the guest is not prepared in {folder}; {_PREPARE}") from None
    if image.made_with != made_with:
        raise JailFailed(f"the guest was prepared with another version of QEMU or Aftermath; {_PREPARE}")
    return image


def prepare(folder: Path, kernel: Path | None = None, root: Path = Path("/")) -> Image:
    """Prepare a guest in a folder, with Debian's kernel unless one is given. A failure leaves the old guest whole."""
    made_with = _made_with()
    folder.mkdir(parents=True, exist_ok=True)
    files = {"init": _INIT.read_bytes(), "bin/busybox": debian.busybox(folder).read_bytes()}
    if kernel is None:
        kernel, modules = debian.kernel(folder)
        files |= {f"modules/{at:02}.ko": module.read_bytes() for at, module in enumerate(modules)}
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        initrd, state, description = (Path(draft, name) for name in ("initrd", "state", "image.json"))
        initrd.write_bytes(_archive(files))
        try:
            _boot(accelerator := "kvm", kernel, initrd, state, seconds=20)
        except JailFailed:
            _boot(accelerator := "emulation", kernel, initrd, state, qemu.SECONDS_TO_START)
        image = Image(accelerator, str(root.resolve()), made_with)
        description.write_text(json.dumps(asdict(image)))
        for made in (state, description):
            made.replace(folder / made.name)
    return image


def _archive(files: dict[str, bytes]) -> bytes:
    """Pack files as an initramfs, in cpio's `newc` format."""
    entries = [(name, stat.S_IFDIR, b"") for name in ("bin", "modules")]
    entries += [(name, stat.S_IFREG, data) for name, data in (*files.items(), ("TRAILER!!!", b""))]
    packed = bytearray()
    for name, kind, data in entries:
        fields = 0, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0
        for part in (f"070701{''.join(f'{each:08x}' for each in fields)}{name}\0".encode(), data):
            packed += part + bytes(-len(part) % 4)
    return bytes(packed)


def _boot(accelerator: str, kernel: Path, initrd: Path, state: Path, seconds: float) -> None:
    """Boot until init is ready for a job, and write the machine's state to a file."""
    with ExitStack() as stack:
        monitor, theirs = map(stack.enter_context, socket.socketpair())
        passed = [stack.enter_context(each.open("rb")).fileno() for each in (kernel, initrd)]
        mounts = ["--file", str(passed[0]), "/kernel", "--file", str(passed[1]), "/initrd"]
        arguments = ["-kernel", "/kernel", "-initrd", "/initrd", "-append", _KERNEL_OPTIONS]
        arguments += ["-chardev", f"socket,id=monitor,fd={theirs.fileno()}", "-mon", "monitor,mode=control"]
        machine = qemu.Qemu(accelerator, arguments, mounts, Limits(), [*passed, theirs.fileno()])
        stack.enter_context(closing(machine))
        theirs.close()
        try:
            machine.control.settimeout(seconds)
            if machine.control.recv(16) != b"ready\n":
                raise OSError("it ended early")
            _save(monitor, state)
        except OSError as error:
            raise JailFailed(f"the guest did not boot: {error}. {machine.end()}") from None
        except BaseException:
            machine.end()
            raise
        machine.end()


def _save(monitor: socket.socket, state: Path) -> None:
    monitor.settimeout(qemu.SECONDS_TO_START)
    ours, theirs = socket.socketpair()
    with ours, monitor.makefile("rb") as replies, state.open("wb") as file:

        def ask(command: str, *descriptors: int, **arguments: object) -> None:
            socket.send_fds(monitor, [json.dumps({"execute": command, "arguments": arguments}).encode()], descriptors)
            while "return" not in (reply := json.loads(replies.readline() or '{"error": "QEMU ended"}')):
                if "error" in reply:
                    raise OSError(reply["error"])

        with theirs:
            ask("qmp_capabilities")
            ask("getfd", theirs.fileno(), fdname="state")
        ask("migrate", uri="fd:state")
        ours.settimeout(qemu.SECONDS_TO_START)
        while more := ours.recv(1 << 20):
            file.write(more)
