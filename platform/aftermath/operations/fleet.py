"""The processes and the work of an installation, as its database shows them from any host."""

import socket
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from django.conf import settings
from django.db.models import Count, Q

from aftermath.runs.models import SHARED_QUEUE, Job, RunState, Worker

WORKER, SWEEPER, PRIVATE = "worker", "sweeper", "private"
"""Roles. A private worker plays only the run of the command that started it."""


@dataclass(frozen=True)
class Member:
    host: str
    process: str
    role: str
    seen: datetime
    alive: bool
    jail_fault: str | None
    offers: list[str]


@dataclass(frozen=True)
class Backlog:
    """Counts of the jobs of running runs. A lapsed job waits to be taken over from a worker that fell silent."""

    playing: int
    queued: int
    lapsed: int


def members() -> list[Member]:
    """List the workers and sweepers, live ones first.

    A sweeper records its heartbeat as a worker does, with its role in place of a queue.
    """
    roles, since = {SHARED_QUEUE: WORKER, SWEEPER: SWEEPER}, time.time() - settings.LEASE_SECONDS
    found = []
    for row in Worker.objects.order_by("name"):
        host, _, process = row.name.partition(":")
        seen = datetime.fromtimestamp(row.seen, UTC)
        role = roles.get(row.queue, PRIVATE)
        found.append(Member(host, process, role, seen, row.seen > since, row.jail_fault, row.offers))
    return sorted(found, key=lambda member: not member.alive)


def alive_here(role: str) -> bool:
    return any(each.alive and each.role == role and each.host == socket.gethostname() for each in members())


def backlog() -> Backlog:
    now = time.time()
    return Backlog(
        **Job.objects.filter(open=True, run__state=RunState.RUNNING).aggregate(
            playing=Count("pk", filter=Q(lease__gt=now)),
            queued=Count("pk", filter=Q(lease=0)),
            lapsed=Count("pk", filter=Q(lease__gt=0, lease__lte=now)),
        )
    )
