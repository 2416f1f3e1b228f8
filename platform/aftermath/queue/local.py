"""Workers that `serve` and `run` start for themselves."""

import gc
import importlib
import os
import subprocess
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.conf import settings

from aftermath.agents.registry import members
from aftermath.queue.standby import Standby, can_fork
from aftermath.runs.control import has_workers
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites import agentdojo
from aftermath_runners.dojo import package
from aftermath_runners.mediators.hook import commands
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput

MOST_PROCESSES = min(os.cpu_count() or 1, 4)


def check_broker() -> None:
    if settings.REDIS_URL:
        import redis

        try:
            with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5, socket_timeout=5) as client:
                client.ping()
        except (redis.RedisError, ValueError, TypeError) as error:
            raise BadInput(f"REDIS_URL cannot be used: {error}") from None


def queue_for_command() -> str:
    """Return the shared queue if it has workers, or else a private one, played with the command's own environment.

    A command that was given a hook's command always has its own, whose workers alone can run that.
    """
    own = own_queue()
    return SHARED_QUEUE if settings.REDIS_URL and not commands.are_lent() and has_workers(SHARED_QUEUE) else own


def own_queue() -> str:
    check_broker()
    return f"own-{uuid.uuid4().hex}"


@contextmanager
def standing_by(queue: str, agents: Iterable[str], suites: Iterable[str] = ()) -> Iterator[list[Standby]]:
    """Load what these agents and suites need, and fork as many workers as a command's own queue could need."""
    if queue == SHARED_QUEUE or not can_fork():
        yield []
        return
    named = {agent.partition("/")[0] for agent in members(*agents)}
    _load({PROVIDERS[name].sdk for name in named & PROVIDERS.keys()}, any(map(_is_agentdojos, suites)))
    standbys: list[Standby] = []
    try:
        for _ in range(MOST_PROCESSES):
            standbys.append(Standby(standbys))
        yield standbys
    finally:
        _dismiss(standbys)


def _is_agentdojos(suite: str) -> bool:
    return suite.partition("@")[0] in agentdojo.NAMES and package.is_installed()


def _load(sdks: set[str], with_agentdojo: bool) -> None:
    # What loads now lives as long as the process, so looking for garbage in it is wasted.
    gc.disable()
    for module in (*filter(None, sdks), "genai_prices.data", "aftermath_runners.providers.client") if sdks else ():
        importlib.import_module(module)
    if with_agentdojo:
        package.module("task_suite.load_suites")
    gc.freeze()
    gc.enable()


def _dismiss(standbys: Sequence[Standby]) -> None:
    for standby in standbys:
        standby.kill()
        standby.communicate()


class LocalWorkers:
    def __init__(self, queue: str, threads: int, count: int, standbys: Sequence[Standby] = ()) -> None:
        # -P keeps the working folder off the path, where a suite's files could pose as modules.
        self._command = [sys.executable, "-P", "-m", "aftermath", "worker", "--attached"]
        self._command += ["--queue", queue, "--concurrency", str(threads)]
        self._processes: list[subprocess.Popen[bytes] | Standby] = []
        for standby in standbys[:count]:
            standby.begin(queue, threads)
            self._processes.append(standby)
        _dismiss(standbys[count:])
        self._processes += [self._start() for _ in range(count - len(self._processes))]
        self.restarts = 0

    def _start(self) -> subprocess.Popen[bytes]:
        # A worker ends when its standard input does, so it cannot outlive us even if we are killed.
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=sys.__stderr__)

    def revive(self) -> None:
        for index, process in enumerate(self._processes):
            if process.poll() is not None:
                process.communicate()
                self._processes[index] = self._start()
                self.restarts += 1

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            # Its input stays open until it has gone, or it would take us for killed and pause our other runs.
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            process.communicate()


@contextmanager
def local_workers(queue: str, threads: int, count: int = 1, standbys: Sequence[Standby] = ()) -> Iterator[LocalWorkers]:
    workers = LocalWorkers(queue, threads, count, standbys)
    try:
        yield workers
    finally:
        workers.stop()
