"""Testing an endpoint's connection on a worker, which has the keys and the network that a run will use."""

import logging
import threading
import time
from contextlib import closing

from django.conf import settings
from django.db import connection

from aftermath import leasing
from aftermath.database import column_text, writing
from aftermath.endpoints.connection_check import try_endpoint
from aftermath.endpoints.guardrails import try_guardrail
from aftermath.endpoints.models import Endpoint, Guardrail
from aftermath.runs.control import has_workers
from aftermath.runs.models import SHARED_QUEUE, ConnectionTest

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 45.0
_POLL_SECONDS = 0.2


def ask_a_worker(target: Endpoint | Guardrail) -> tuple[str, str]:
    """Have a worker try an endpoint or a guardrail, and return a display tone and a message that says what happened.

    On one machine with no worker, this process tries it.
    """
    if not has_workers(SHARED_QUEUE):
        if settings.REDIS_URL:
            return "warn", "It was not tested, because no worker is alive. Start one with `aftermath worker`."
        return _try(target)
    test = ConnectionTest(endpoint=target) if isinstance(target, Endpoint) else ConnectionTest(guardrail=target)
    with writing():
        test.save()
    asked = ConnectionTest.objects.filter(pk=test.pk)
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            if done := asked.filter(open=False).first():
                return done.tone, f"{done.said} (Tested by the worker {done.worker}.)"
        return "warn", f"No worker finished the test in {PATIENCE_SECONDS:g} seconds. See Settings → Workers."
    finally:
        with writing():
            asked.delete()


def take_tests(worker: str) -> None:
    """Start the tests that no worker has taken, each in a thread of its own, so that none waits for an episode."""
    for test in leasing.unclaimed(ConnectionTest).prefetch_related("endpoint", "guardrail"):
        if (target := test.endpoint or test.guardrail) and leasing.take(test, PATIENCE_SECONDS, worker=worker):
            threading.Thread(target=_carry_out, args=(test, target), daemon=True).start()


def _try(target: Endpoint | Guardrail) -> tuple[str, str]:
    return try_endpoint(target) if isinstance(target, Endpoint) else try_guardrail(target)


def _carry_out(test: ConnectionTest, target: Endpoint | Guardrail) -> None:
    try:
        tone, said = _try(target)
    except Exception as error:
        log.exception("Testing %s failed", target)
        tone, said = "harm", f"Aftermath failed, with {type(error).__name__}. The worker's log has the cause."
    with closing(connection):
        leasing.release(test, open=False, tone=tone, said=column_text(said))
