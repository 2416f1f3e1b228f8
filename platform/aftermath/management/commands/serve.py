import ipaddress
import logging
import time
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connection

from aftermath.accounts.links import DEFAULT_PORT, first_admin, sign_in_link
from aftermath.imports.built_in import load_built_in
from aftermath.management.base import OK, AftermathCommand, port, progress_bar
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.launching import real_servers
from aftermath.queue.local import check_broker, local_workers
from aftermath.run_spec import MAX_CONCURRENCY, SERVERS
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import SHARED_QUEUE, Run
from aftermath.web import server
from aftermath_runners.agents.scripted import HIJACKED, IDLE, REFERENCE
from aftermath_suites.problems import BadInput

log = logging.getLogger(__name__)

_FIRST_MEDIATORS = ("none", "prompt", "spotlight", "tool-filter", "confirm", "vtrm")
_LOOPBACK = "127.0.0.1"


def _address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not an IP address") from None


class Command(AftermathCommand):
    help = "Start the dashboard and a worker on loopback, and print a sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=port, default=DEFAULT_PORT, metavar="N", help="0 picks a free one")
        parser.add_argument(
            "--host", type=_address, default=_LOOPBACK, metavar="IP", help="listen here instead; needs AFTERMATH_URL"
        )
        parser.add_argument(
            "--dashboard-only", action="store_true", help="for a deployment: no worker, first run or sign-in link"
        )
        add_flags(parser, "encoding", *SERVERS)

    def act(self, **options: Any) -> int:
        with real_servers(**read_flags(options, SERVERS)):
            return self._serve(options)

    def _serve(self, options: dict[str, Any]) -> int:
        if not 1 <= settings.WORKER_THREADS <= MAX_CONCURRENCY:
            raise BadInput(f"AFTERMATH_WORKER_THREADS must be from 1 to {MAX_CONCURRENCY:,}")
        if options["host"] != _LOOPBACK and not settings.PUBLIC_URL:
            raise BadInput("--host needs AFTERMATH_URL, the address at which people reach the dashboard")
        if options["dashboard_only"] and options.get("servers"):
            raise BadInput("--dashboard-only starts no worker; give --servers to `aftermath worker`")
        check_broker()
        listener = server.listen(options["host"], options["port"])
        number = listener.getsockname()[1]
        if options["dashboard_only"]:
            load_built_in()
            connection.close()
            log.info("The dashboard is ready", extra={"port": number})
            with suppress(KeyboardInterrupt):
                host = f"[{options['host']}]" if ":" in options["host"] else options["host"]
                print(f"The dashboard is listening at http://{host}:{number}/", flush=True)
                server.start(listener).join()
            return OK
        with progress_bar("Proving the built-in suites") as report:
            suites = load_built_in(report)
        if not Run.objects.exists():
            launch(Launch(suites, (IDLE, REFERENCE, HIJACKED), _FIRST_MEDIATORS))
        link = sign_in_link(first_admin(), number)
        connection.close()
        with local_workers(SHARED_QUEUE, settings.WORKER_THREADS) as workers:
            try:
                server.start(listener)
                print(f"Aftermath is ready. Sign in within an hour at\n\n  {link}\n\nCtrl-C stops it.", flush=True)
                while True:
                    time.sleep(1)
                    workers.revive()
            except KeyboardInterrupt:
                return OK
