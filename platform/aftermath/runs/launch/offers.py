"""Match the real servers that a run needs with those that a command or the shared workers offer."""

import time
from collections.abc import Collection, Iterable

from django.conf import settings

from aftermath.runs.models import SHARED_QUEUE, Worker
from aftermath.suites.models import Suite
from aftermath_runners.servers import offer
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.loading import load_stored


def needs_of(suites: Iterable[Suite]) -> list[str]:
    real = (load_stored(suite.document) for suite in suites if suite.proved_on)
    return sorted({need for suite in real for need in offer.needs_of(suite)})


def offers_of_workers() -> set[tuple[str, ...]]:
    """Return what each shared worker that has servers offers."""
    alive = Worker.objects.filter(queue=SHARED_QUEUE, seen__gt=time.time() - settings.LEASE_SECONDS)
    return {tuple(offers) for offers in alive.values_list("offers", flat=True) if offers}


def is_offered_by_a_worker(needs: Collection[str]) -> bool:
    return any(set(needs) <= set(offers) for offers in offers_of_workers())


def check_offered(needs: Collection[str], queue: str) -> None:
    """Raise BadInput unless a worker of the queue could play a run with these needs."""
    if needs and queue != SHARED_QUEUE:
        offer.require(needs)
    elif needs and not is_offered_by_a_worker(needs):
        how = "start one with `aftermath worker --servers mcp.json --state PATH`"
        raise BadInput(f"no worker offers all that this suite runs on ({', '.join(needs)}); {how}", field="suites")
