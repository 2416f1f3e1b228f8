"""Start a program under bubblewrap, and end it."""

import json
import os
import select
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from aftermath_runners.jail import seccomp
from aftermath_runners.jail.interface import JailFailed, Limits
from aftermath_suites.limits import MB

NOBODY = 65534
AGENT = 1000
PATH = "/usr/local/bin:/usr/bin:/bin"
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--disable-userns"),
    *("--uid", str(AGENT), "--gid", str(AGENT), "--hostname", "world", "--new-session", "--die-with-parent"),
    # When the first process of a namespace ends, the kernel kills the rest before anyone hears of it.
    "--as-pid-1",
)
_SECONDS_TO_START = 60


def runs_as_root() -> bool:
    """Whether this process is root. Root's jail would ignore the limit on processes, so root runs it as `nobody`."""
    return os.geteuid() == 0


@cache
def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise JailFailed(f"{name} is not installed")


@cache
def system_folders() -> tuple[str, ...]:
    return tuple(each for each in ("/usr", "/bin", "/sbin", "/lib", "/lib64") if os.path.isdir(each))


def system_mounts() -> list[str]:
    binds = [word for folder in system_folders() for word in ("--ro-bind", folder, folder)]
    return [*binds, "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]


def _pipe_holding(data: bytes) -> int:
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    return reading


class Jailed:
    """A program running under bubblewrap.

    `network` holds the descriptors of a user and a network namespace to join; without it there is no network.
    The program inherits the descriptors in `passed`. `output` has its standard error and, without `stdout`, its
    output too. `before` is a command that runs all the rest, with this process's own rights.
    """

    def __init__(
        self,
        argv: Sequence[str],
        mounts: Sequence[str],
        environment: Mapping[str, str],
        limits: Limits,
        network: tuple[int, int] | None = None,
        stdin: int = subprocess.DEVNULL,
        passed: Sequence[int] = (),
        stdout: int | None = None,
        before: Sequence[str] = (),
        allowed_calls: Sequence[str] = (),
    ) -> None:
        start = [*before]
        if runs_as_root():
            start += [program("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        if network:
            user, net = (f"/proc/self/fd/{each}" for each in network)
            start += [program("nsenter"), f"--user={user}", f"--net={net}", "--preserve-credentials"]
        start += [program("bwrap"), *_ISOLATION, *(() if network else ["--unshare-net"])]
        # The watchdog holds memory to the limit itself. Runtimes reserve far more than they use.
        bounds = f"--nproc={limits.processes} --data={2 * limits.memory + 1024 * MB} --fsize={limits.disk}"
        bounds += f" --cpu={int(2 * limits.seconds) + 1} --nofile=256 --core=0"
        limited = ["prlimit", *bounds.split(), "--", *argv]
        rules = _pipe_holding(seccomp.program(allowed_calls))
        self._reports, reporting = os.pipe()
        self.output, printing = os.pipe()
        try:
            if runs_as_root():
                # Only a pipe's owner can open it again, as /dev/stdout or /dev/stderr.
                for descriptor in filter(None, (printing, stdout)):
                    os.fchown(descriptor, NOBODY, NOBODY)
            self.process = subprocess.Popen(
                [*start, "--seccomp", str(rules), "--json-status-fd", str(reporting), *mounts, "--", *limited],
                stdin=stdin,
                stdout=stdout or printing,
                stderr=printing,
                env={"PATH": PATH, **environment},
                pass_fds=(rules, reporting, *(network or ()), *passed),
                cwd="/",
                umask=0o022,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            os.close(self._reports)
            os.close(self.output)
            raise JailFailed(f"the jail could not start: {error}") from None
        finally:
            for descriptor in (rules, reporting, printing):
                os.close(descriptor)
        self.ended = os.pidfd_open(self.process.pid)
        self.killed = False
        self._reported = b""
        self.first = self._first_process()

    def _first_process(self) -> int | None:
        poller = select.poll()
        poller.register(self._reports)
        while b"\n" not in self._reported and poller.poll(_SECONDS_TO_START * 1000):
            if not (more := os.read(self._reports, 4096)):
                break
            self._reported += more
        line, whole, _ = self._reported.partition(b"\n")
        return int(json.loads(line)["child-pid"]) if whole else None

    def wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def kill(self) -> None:
        if self.process.poll() is None:
            self.killed = True
            with suppress(ProcessLookupError):
                os.kill(self.first or self.process.pid, signal.SIGKILL)

    def close(self) -> int | None:
        """Kill every process left, and return the program's exit status, or None if it never began."""
        self.kill()
        self.process.wait()
        with open(self._reports, "rb") as reports:
            self._reported += reports.read()
        os.close(self.ended)
        lines = map(json.loads, self._reported.splitlines())
        return next((int(line["exit-code"]) for line in lines if "exit-code" in line), None)

    def close_pipes(self) -> None:
        os.close(self.output)
        if self.process.stdin:
            self.process.stdin.close()
