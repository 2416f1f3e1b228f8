"""Leases on rows of work, such as jobs and imports, so that one worker at a time carries each out.

A row's `lease` is the time at which its holder's claim lapses, or 0 if it has none. Each claim raises its `attempt`,
so a worker that was overtaken can neither renew nor release. Keyword arguments are other columns to set as well.
"""

import time
from typing import Any, Protocol

from aftermath.database import change

STILL_HELD = "id = %s AND attempt = %s AND lease > 0"
"""A condition in SQL, which takes a row's key and the attempt under which it was claimed."""


class Leased(Protocol):
    """A row that can be leased. Its model also has a column `open`, which is false once the work is over."""

    lease: Any
    attempt: Any

    @property
    def pk(self) -> Any: ...

    @property
    def _meta(self) -> Any: ...


def take(row: Leased, seconds: float, **also: object) -> bool:
    """Claim a row that was read with no live lease. Returns False if it has since been claimed, renewed or closed."""
    columns = {"attempt": row.attempt + 1, "lease": time.time() + seconds, **also}
    if not _update(row, columns, "id = %s AND attempt = %s AND lease = %s AND open", row.lease):
        return False
    for name, value in columns.items():
        setattr(row, name, value)
    return True


def renew(row: Leased, seconds: float, **also: object) -> bool:
    """Make the lease last `seconds` from now. Returns False, and changes nothing, if it is no longer ours."""
    return _update(row, {"lease": time.time() + seconds, **also}, STILL_HELD)


def release(row: Leased, **also: object) -> bool:
    """End the lease. Returns False, and changes nothing, if it is no longer ours."""
    return _update(row, {"lease": 0, **also}, STILL_HELD)


def _update(row: Leased, columns: dict[str, object], where: str, *values: object) -> bool:
    sql = f"UPDATE {row._meta.db_table} SET {' = %s, '.join(columns)} = %s WHERE {where}"
    return bool(change(sql, *columns.values(), row.pk, row.attempt, *values))
