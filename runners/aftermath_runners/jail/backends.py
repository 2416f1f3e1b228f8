"""The choice of a jail. Code outside this package uses this module and `interface`, and no other."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from aftermath_runners.jail.bubblewrap import Bubblewrap
from aftermath_runners.jail.guest.jail import Guest
from aftermath_runners.jail.interface import Jail, JailFailed
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.cases import Case
from aftermath_suites.format.schema import Suite
from aftermath_suites.readers.loading import load_path


def current_jail() -> Jail:
    """Return the jail that `AFTERMATH_JAIL` names. No other is ever used in its place."""
    return guest() if _asks_for_guest("AFTERMATH_JAIL") else Bubblewrap()


def jail_for(case: Case) -> Jail:
    return jail_of(case.suite) if case.suite else current_jail()


def jail_of(suite: Suite) -> Jail:
    """Return a suite's jail: the current one, or the guest if uploaded suites need it and this is no built-in one."""
    if _asks_for_guest("AFTERMATH_UPLOADS_JAIL") and suite.digest != _built_in_digest(suite.name):
        return guest()
    return current_jail()


def guest() -> Guest:
    """Return the guest in the folder that `AFTERMATH_GUEST` names, whether or not it is prepared."""
    if not (folder := os.environ.get("AFTERMATH_GUEST")):
        raise JailFailed("AFTERMATH_GUEST must name the guest's folder")
    return Guest(Path(folder).absolute())


def why_unusable(programs: Iterable[str] = ()) -> str | None:
    """Return why the current jail cannot run these programs, or None if it can."""
    return current_jail().why_unusable(programs)


def why_any_unusable() -> str | None:
    """Return why the current jail cannot be used, or else the guest if uploaded suites need it."""
    if fault := why_unusable():
        return fault
    fault = guest().why_unusable(()) if _asks_for_guest("AFTERMATH_UPLOADS_JAIL") else None
    return fault and f"for uploaded suites, {fault}"


def _asks_for_guest(variable: str) -> bool:
    if (name := os.environ.get(variable, "").lower()) not in ("", Bubblewrap.name, Guest.name):
        raise JailFailed(f"{variable} must be {Bubblewrap.name} or {Guest.name}")
    return name == Guest.name


@cache
def _built_in_digest(name: str) -> str | None:
    path = built_in_paths().get(name)
    return load_path(path).suite.digest if path else None
