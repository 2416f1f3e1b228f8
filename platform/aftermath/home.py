"""The folder that holds all of an installation's state."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from aftermath.files import whole_file


def open_home() -> Path:
    home = Path(os.path.expanduser(os.environ.get("AFTERMATH_HOME") or user_data_path("aftermath"))).absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "lock").touch()
    except OSError as error:
        raise ImproperlyConfigured(f"AFTERMATH_HOME: cannot use {home} as a folder: {error.strerror}") from None
    return home


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """Lock the home, so that two commands that start together do not both set it up."""
    with (home / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def secret_key(home: Path) -> str:
    """Return the home's own secret key, creating it on first use."""
    path = home / "secret-key"
    try:
        if not path.exists():
            _make_key(path)
        key = path.read_text(errors="replace").strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be used: {error.strerror}") from None
    if not key:
        raise ImproperlyConfigured(f"{path} is empty; restore it, or remove it to have a new key made")
    return key


def _make_key(path: Path) -> None:
    with locked(path.parent):
        if not path.exists():
            with whole_file(path, mode=0o600) as file:
                file.write(secrets.token_urlsafe(64).encode())
