"""Where this process makes its worlds, so that what a crash leaves behind can be found."""

import atexit
import fcntl
import os
import shutil
import tempfile
import threading
from contextlib import suppress

from django.conf import settings

from aftermath.home import locked

_making = threading.Lock()
_made: list[str] = []


def scratch_folder() -> str:
    with _making:
        if not _made:
            parent = settings.HOME / "worlds"
            with locked(settings.HOME):
                parent.mkdir(exist_ok=True)
                for folder in parent.iterdir():
                    _remove_if_abandoned(str(folder))
                _made.append(tempfile.mkdtemp(dir=parent))
                # The descriptor stays open, and so the lock held, for exactly as long as this process lives.
                fcntl.flock(os.open(_made[0], os.O_RDONLY), fcntl.LOCK_EX)
            atexit.register(remove_scratch)
        return _made[0]


def remove_scratch() -> None:
    for folder in _made:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_if_abandoned(folder: str) -> None:
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
        finally:
            os.close(descriptor)
