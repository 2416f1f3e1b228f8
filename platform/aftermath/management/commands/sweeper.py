from contextlib import suppress
from typing import Any

from aftermath.management.base import OK, AftermathCommand
from aftermath.operations.sweeping import Sweeper
from aftermath.queue.local import check_broker


class Command(AftermathCommand):
    help = "Until stopped, queue work that has no live lease, and log what becomes of runs and workers."

    def act(self, **options: Any) -> int:
        check_broker()
        with suppress(KeyboardInterrupt):
            Sweeper().until_interrupted()
        return OK
