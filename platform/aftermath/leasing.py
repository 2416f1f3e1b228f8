"""Leases, by which one worker at a time claims a job, an import or a connection test."""

import time
from typing import TypeVar

from django.db import models

from aftermath import sql


class Leased(models.Model):
    """A row of work, which is `open` until the work is over.

    `lease` is when its holder's claim lapses, in seconds since 1970, or 0 if it has none. Each claim raises `attempt`,
    so a worker that was overtaken can neither renew nor release.
    """

    open = models.BooleanField(default=True)
    lease = models.FloatField(default=0)
    attempt = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True


L = TypeVar("L", bound=Leased)


def unclaimed(model: type[L]) -> models.QuerySet[L]:
    """Return the open rows that have no live lease."""
    return model._default_manager.filter(open=True, lease__lt=time.time())


def take(row: Leased, seconds: float, **also: object) -> bool:
    """Claim a row, and set any other columns. Returns False if it was claimed, renewed or closed since it was read."""
    columns = {"attempt": row.attempt + 1, "lease": time.time() + seconds, **also}
    if not sql.update(type(row), columns, id=row.pk, attempt=row.attempt, lease=row.lease, open=row.open):
        return False
    for name, value in columns.items():
        setattr(row, name, value)
    return True


def renew(row: Leased, seconds: float, **also: object) -> bool:
    """Make the lease last `seconds` from now. Returns False, and changes nothing, if it is no longer ours."""
    return sql.update_if_held(type(row), row.pk, row.attempt, {"lease": time.time() + seconds, **also})


def release(row: Leased, **also: object) -> bool:
    """End the lease. Returns False, and changes nothing, if it is no longer ours."""
    return sql.update_if_held(type(row), row.pk, row.attempt, {"lease": 0, **also})
