"""Turning this process into a worker, up to its exit."""

import gc
import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from aftermath.queue.worker import run_worker
from aftermath.runs.control import INTERRUPTED, pause
from aftermath.runs.models import SHARED_QUEUE, Run
from aftermath.shutdown import on_stop_signals
from aftermath.terminal import say

# An episode makes thousands of objects that die with it, and few cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def work_until_stopped(queue: str, threads: int, until_orphaned: Callable[[], object] | None = None) -> NoReturn:
    """Run this process as a worker until it is told to stop, then exit.

    For a worker that belongs to a command, `until_orphaned` returns if that command is killed.
    """
    stop = threading.Event()
    # A handler that set the event itself could deadlock with the wait that it interrupted.
    on_stop_signals(lambda *_: threading.Thread(target=stop.set).start())
    if until_orphaned:
        # The terminal sends these to the command too, and it decides what becomes of its run.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        threading.Thread(target=_stop_after, args=[until_orphaned, queue, stop], daemon=True).start()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        run_worker(queue, threads, stop)
    except Exception as error:
        say(f"The worker failed: {error!r}")
        os._exit(1)
    # Python would wait for threads that may be minutes from a model's reply.
    os._exit(0)


def _stop_after(until_orphaned: Callable[[], object], queue: str, stop: threading.Event) -> None:
    until_orphaned()
    try:
        if queue != SHARED_QUEUE:
            pause(Run.objects.filter(queue=queue), INTERRUPTED)
    finally:
        stop.set()
