import os
import signal
import sys
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from aftermath.management.base import AftermathCommand, say
from aftermath.queue.local import check_broker
from aftermath.queue.worker import run_worker
from aftermath.runs.launching import MAX_CONCURRENCY
from aftermath.runs.models import SHARED_QUEUE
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
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
        if options["attached"]:
            threading.Thread(target=_set_when_input_ends, args=[stop], daemon=True).start()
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


def _set_when_input_ends(stop: threading.Event) -> None:
    sys.stdin.buffer.read()
    stop.set()
