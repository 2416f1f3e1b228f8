"""Running one command against the loopback model, and measuring all its processes."""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from harness.model import Model

AFTERMATH = (sys.executable, "-m", "aftermath")
_NOT_INHERITED = ("AFTERMATH_", "OPENAI_", "ANTHROPIC_", "INSPECT_", "REDIS_URL", "DATABASE_URL", "PYTHONDONTWRITE")


@dataclass(frozen=True)
class Measured:
    """Times are in seconds. `working` runs from the first model call to the command's exit."""

    episodes: int
    start_up: float
    working: float
    cpu: float
    megabytes: float
    output: str

    @property
    def rate(self) -> float:
        return self.episodes / self.working

    @property
    def cpu_each(self) -> float:
        return self.cpu / self.episodes

    def __str__(self) -> str:
        return (
            f"{self.episodes:>6,} episodes {self.rate:6.1f} a second {1000 * self.cpu_each:6.1f} CPU ms each"
            f" {self.start_up:5.1f} s to start {self.megabytes:4.0f} MB"
        )


def cpu_seconds() -> float:
    """Return the CPU time of this process, and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def environment(folder: Path) -> dict[str, str]:
    """All state stays in the folder. Python may cache bytecode, as it has after any installation."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    return inherited | {"AFTERMATH_HOME": str(folder / "home"), "XDG_DATA_HOME": str(folder / "data")}


def measure(command: Sequence[str], episodes: int, model: Model, folder: Path) -> Measured:
    """CPU time is that of the command and all that it starts, start-up included. Memory is their peak summed RSS."""
    model.arrivals.clear()
    peak, over = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while not over.wait(0.25):
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.monotonic()
        process = psutil.Popen(
            command,
            cwd=folder,
            env=environment(folder) | model.environment,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        ended = time.monotonic()
        over.set()
        sampler.join()
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{err.read()[-3000:]}")
        first, cpu = min(model.arrivals, default=ended), usage.ru_utime + usage.ru_stime
        return Measured(episodes, first - started, ended - first, cpu, peak / 2**20, out.read())
