import os
import signal
import sys
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from aftermath.management.base import AftermathCommand, on_stop_signals, say
from aftermath.queue.local import check_broker
from aftermath.queue.worker import run_worker
from aftermath.runs.control import INTERRUPTED, pause
from aftermath.runs.launching import MAX_CONCURRENCY
from aftermath.runs.models import SHARED_QUEUE, Run
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Play queued episodes until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency", type=int, default=settings.WORKER_THREADS, metavar="N", help="episodes at once"
        )
        parser.add_argument("--queue", default=SHARED_QUEUE, help=SUPPRESS)
        parser.add_argument("--attached", action="store_true", help=SUPPRESS)

    def act(self, **options: Any) -> int:
        if not 1 <= options["concurrency"] <= MAX_CONCURRENCY:
            raise BadInput(f"concurrency must be from 1 to {MAX_CONCURRENCY:,}")
        stop = threading.Event()
        # A handler that set the event itself could deadlock with the wait that it interrupted.
        on_stop_signals(lambda *_: threading.Thread(target=stop.set).start())
        if options["attached"]:
            # The terminal sends these to the command too, and it decides what becomes of its run.
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
            threading.Thread(target=_stop_when_input_ends, args=[options["queue"], stop], daemon=True).start()
        else:
            check_broker()
            say(f"Worker ready, for {options['concurrency']} episodes at once.")
        try:
            run_worker(options["queue"], options["concurrency"], stop)
        except Exception as error:
            say(f"The worker failed: {error!r}")
            os._exit(1)
        # Python would wait for threads that may be minutes from a model's reply.
        os._exit(0)


def _stop_when_input_ends(queue: str, stop: threading.Event) -> None:
    """It ends only if the command that started this worker was killed."""
    sys.stdin.buffer.read()
    try:
        if queue != SHARED_QUEUE:
            pause(Run.objects.filter(queue=queue), INTERRUPTED)
    finally:
        stop.set()
