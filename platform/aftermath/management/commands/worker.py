import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from aftermath.management.base import AftermathCommand
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.launching import real_servers
from aftermath.queue.local import check_broker
from aftermath.queue.process import work_until_stopped
from aftermath.run_spec import MAX_CONCURRENCY, SERVERS
from aftermath.runs.models import SHARED_QUEUE
from aftermath.terminal import say
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Play queued episodes until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency", type=int, default=settings.WORKER_THREADS, metavar="N", help="episodes at once"
        )
        parser.add_argument("--queue", default=SHARED_QUEUE, help=SUPPRESS)
        parser.add_argument("--attached", action="store_true", help=SUPPRESS)
        add_flags(parser, "encoding", *SERVERS)

    def act(self, **options: Any) -> int:
        with real_servers(**read_flags(options, SERVERS)):
            return self._work(options)

    def _work(self, options: dict[str, Any]) -> int:
        if not 1 <= options["concurrency"] <= MAX_CONCURRENCY:
            raise BadInput(f"concurrency must be from 1 to {MAX_CONCURRENCY:,}")
        if not options["attached"]:
            check_broker()
            say(f"Worker ready, for {options['concurrency']} episodes at once.")
        # An attached worker's input ends only if the command that started it was killed.
        until_orphaned = sys.stdin.buffer.read if options["attached"] else None
        work_until_stopped(options["queue"], options["concurrency"], until_orphaned)
