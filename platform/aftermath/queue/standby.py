"""Workers forked from the command that will need them, so that the code they run is loaded only once."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable
from multiprocessing.connection import Connection

from django.db import connection

from aftermath.queue.process import work_until_stopped


def can_fork() -> bool:
    """Whether it is safe to fork. A fork copies no thread but its own, and macOS's libraries do not survive one."""
    return sys.platform == "linux" and threading.active_count() == 1


class Standby:
    """A forked worker that waits until it is told to begin.

    Make it before any world or jail exists, and give it the `earlier` ones, whose pipes it must not keep open. Once it
    has begun, it behaves as a subprocess does.
    """

    def __init__(self, earlier: Iterable["Standby"]) -> None:
        connection.close()
        forking = multiprocessing.get_context("fork")
        theirs, self._orders = forking.Pipe(duplex=False)
        self._process = forking.Process(target=self._live, args=(theirs, earlier))
        self._process.start()
        theirs.close()

    def _live(self, orders: Connection, earlier: Iterable["Standby"]) -> None:
        for each in (self, *earlier):
            each._orders.close()
        os.dup2(2, 1)
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            queue, threads = orders.recv()
        except EOFError:
            return
        work_until_stopped(queue, threads, until_orphaned=lambda: orders.poll(None))

    def begin(self, queue: str, threads: int) -> None:
        if self.poll() is None:
            self._orders.send((queue, threads))

    def poll(self) -> int | None:
        return self._process.exitcode

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()

    def wait(self, timeout: float) -> None:
        self._process.join(timeout)

    def communicate(self) -> None:
        self._orders.close()
        self._process.join()
