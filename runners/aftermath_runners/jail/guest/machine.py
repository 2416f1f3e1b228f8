"""One job in a guest that is restored for it, and killed after it."""

import os
import select
import shlex
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from aftermath_runners.jail import jobs, watchdog
from aftermath_runners.jail.guest import qemu
from aftermath_runners.jail.guest.image import Image
from aftermath_runners.jail.interface import JailFailed, Limits
from aftermath_runners.jail.process import AGENT, PATH
from aftermath_suites.format.resources import PROGRAMS
from aftermath_suites.limits import MB

# The job's `/`, as QEMU's jail has it.
ROOT = f"{qemu.WORLD}/root"
DIED = "the guest ended before its job did"
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib64")
_END_OF_OUTPUT = b"\xffend of output\xff"
# Without `cache=mmap`, SQLite's write-ahead log does not work.
_WORLD_OPTIONS = "trans=virtio,version=9p2000.L,msize=262144,access=any,cache=mmap,nosuid,nodev"


@dataclass(frozen=True)
class Job:
    """What a guest is to run.

    `mounts` are bubblewrap's arguments that make `ROOT`. `read_only` maps paths in the guest to the host's.
    `programs` are those that put the world's own programs beside `ROOT`, for the guest to mount over the system's.
    """

    argv: Sequence[str]
    folder: str
    environment: Mapping[str, str]
    mounts: Sequence[str]
    read_only: Mapping[str, str]
    scratch: str
    limits: Limits
    has_input: bool = False
    programs: Sequence[str] = ()


def system_folders(image: Image) -> dict[str, str]:
    """Map the guest's folders of programs to the host's. A link is followed only if it stays in the root tree."""
    found = {each: Path(image.root + each).resolve() for each in _SYSTEM_FOLDERS}
    return {each: str(path) for each, path in found.items() if path.is_dir() and path.is_relative_to(image.root)}


def _describe(job: Job, shared: Mapping[str, str], folder: Path) -> None:
    """Write the files from which the guest's init learns its job."""
    table = [f"world /world 9p {_WORLD_OPTIONS}", "proc /world/root/proc proc ro,hidepid=2"]
    table += ["/devices /world/root/dev none bind", *(f"/system{each} /world/root{each} none bind" for each in shared)]
    table += [f"/world{PROGRAMS} /world/root{PROGRAMS} none bind"] if job.programs else []
    variables = (f"{name}={value}" for name, value in {"PATH": PATH, **job.environment}.items())
    enter = "/bin/nsenter", "-F", f"-S{AGENT}", f"-G{AGENT}", "-r/world/root", f"-w/world/root{job.folder}", "--"
    # busybox would run its own `cat` in the place of the system's, so bash looks for a program that has no path.
    look_up = () if job.argv[0] == "bash" or "/" in job.argv[0] else ("bash", "-c", 'exec -- "$@"', "bash")
    limits = job.limits
    script = (
        f"memory={limits.memory} processes={limits.processes} blocks={limits.disk // 512}",
        f"idle='{' '.join(jobs.IDLE)}' has_input={'yes' * job.has_input}",
        shlex.join(["set", "--", *variables, *enter, *look_up, *job.argv]),
        Path(__file__).with_name("job.sh").read_text(),
    )
    for name, lines in (("fstab", [f"{each} 0 0" for each in table]), ("run", script)):
        (folder / name).write_bytes(os.fsencode("\n".join([*lines, ""])))
        (folder / name).chmod(0o644)
    folder.chmod(0o755)


class Machine:
    """A guest that has begun its job, and that implements `Running`.

    `said` holds what its init has reported, by the first word.
    """

    def __init__(self, folder: Path, image: Image, job: Job) -> None:
        self.said: dict[bytes, bytes] = {}
        self.status: int | None = None
        self._limits, self._unread = job.limits, b""
        shared = system_folders(image) | dict(job.read_only)
        with ExitStack() as owned, (folder / "state").open("rb") as state:
            described = owned.enter_context(tempfile.TemporaryDirectory(dir=job.scratch))
            _describe(job, shared, Path(described))
            mounts = [*job.mounts, *job.programs, "--ro-bind", described, f"{qemu.SYSTEM}/job"]
            for inside, path in shared.items():
                # Each is exported apart from the world, where the guest may cache it.
                mounts += ["--ro-bind", path, qemu.SYSTEM + inside, "--ro-bind", path, ROOT + inside]
            mounts += ["--dir", f"{ROOT}/proc", "--dir", f"{ROOT}/dev"]
            restore = ["-incoming", f"fd:{state.fileno()}"]
            self.qemu = qemu.Qemu(image.accelerator, restore, mounts, job.limits, [state.fileno()])
            owned.enter_context(closing(self.qemu))
            self._begin()
            self.output, printing = os.pipe()
            self._copying = threading.Thread(target=self._copy_output, args=[printing], daemon=True)
            self._copying.start()
            self._owned = owned.pop_all()

    def _begin(self) -> None:
        try:
            with suppress(OSError):
                self.qemu.control.settimeout(qemu.SECONDS_TO_START)
                self.qemu.control.sendall(b"%d\n" % time.time())
                while b"began" not in self.said and self.listen():
                    pass
        finally:
            printed = "" if b"began" in self.said else self.qemu.end()
        if b"began" not in self.said:
            raise JailFailed(f"the guest did not start: {printed}")

    def listen(self) -> bool:
        """Wait for init's next report. False if the guest has ended."""
        try:
            more = self.qemu.control.recv(256)
        except ConnectionError:
            return False
        *lines, self._unread = (self._unread[:256] + more).split(b"\n")
        for word, _, rest in (line.partition(b" ") for line in lines):
            if word in (b"began", b"status", b"memory", b"ended"):
                self.said[word] = rest
        if self.said.get(b"status", b"").isdigit():
            self.status = int(self.said[b"status"])
        return bool(more)

    def _copy_output(self, printing: int) -> None:
        """Copy the job's output into a pipe, which closes at its end, as it would if the job had it."""
        held, poller = b"", select.poll()
        poller.register(self.qemu.io, select.POLLIN)
        with suppress(ConnectionError), open(printing, "wb") as pipe:
            # The caller may have made the socket non-blocking, to write to it.
            while held != _END_OF_OUTPUT and poller.poll() and (more := self.qemu.io.recv(65536)):
                data = held + more
                length = max(at for at in range(len(_END_OF_OUTPUT) + 1) if data.endswith(_END_OF_OUTPUT[:at]))
                pipe.write(data[: len(data) - length])
                pipe.flush()
                held = _END_OF_OUTPUT[:length]

    @property
    def input(self) -> int:
        return self.qemu.io.fileno()

    def excess(self) -> str | None:
        if b"memory" in self.said:
            return f"it used more than {self._limits.memory // MB} MB of memory"
        return watchdog.processes_over(self.qemu.jailed.first, qemu.limits_of_qemu(self._limits))

    def kill(self) -> None:
        self.qemu.jailed.kill()
        self.qemu.jailed.process.wait()

    def close(self) -> None:
        with self._owned:
            self.qemu.end()
            os.close(self.output)
            self._copying.join()

    def end(self, grace: float = 0) -> bool:
        """Kill the guest. With `grace` its job's output has closed, and JailFailed is raised if the job did not end."""
        with closing(self), suppress(TimeoutError):
            while grace and self.status is None:
                if not self.listen():
                    raise JailFailed(DIED)
        return True
