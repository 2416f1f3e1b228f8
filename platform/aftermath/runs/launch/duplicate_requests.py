"""Launch one run for a request that arrives twice, as after a double click or a client's retry."""

import hashlib
import json
from collections.abc import Callable

from django.db import IntegrityError

from aftermath.database import writing
from aftermath.runs.models import Run


def launch_once(start: Callable[[], Run], *request: object) -> tuple[Run, bool]:
    """Call `start`, unless this request has launched a run already. Return the run, and whether it is new.

    `request` is JSON values that tell it from every other: who sent it, what it asks for, and a one-off key.
    """
    key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
    earlier = Run.objects.filter(launch_key=key)
    try:
        with writing():
            if run := earlier.first():
                return run, False
            run = start()
            run.launch_key = key
            run.save(update_fields=["launch_key"])
            return run, True
    except IntegrityError:
        # On PostgreSQL both requests can get this far, and the later one is rolled back.
        if run := earlier.first():
            return run, False
        raise
