"""The choice of a jail. Code outside this package uses this module and `interface`, and no other."""

from collections.abc import Iterable

from aftermath_runners.jail.bubblewrap import Bubblewrap
from aftermath_runners.jail.interface import Jail


def current_jail() -> Jail:
    return Bubblewrap()


def why_unusable(programs: Iterable[str] = ()) -> str | None:
    """Return why the current jail cannot run these programs, or None if it can."""
    return current_jail().why_unusable(programs)
