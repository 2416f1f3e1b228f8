from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import FAILED, OK, AftermathCommand
from aftermath.operations import fleet
from aftermath.queue.local import check_broker
from aftermath.terminal import say


class Command(AftermathCommand):
    help = "Exit with 0 if the database and the broker answer, and a worker or a sweeper is alive on this host."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=(fleet.WORKER, fleet.SWEEPER))

    def act(self, **options: Any) -> int:
        check_broker()
        if fleet.alive_here(options["role"]):
            return OK
        say(f"No {options['role']} on this host has given a sign of life within a lease.")
        return FAILED
