"""This process's scratch folder, in which it makes its worlds, so that what a crash leaves behind can be found.

A jailed command can read the path, and may run as another user. So the folder has a neutral name, in the system's
temporary folder, and anybody may pass through it.
"""

import atexit
import fcntl
import os
import shutil
import stat
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

_PREFIX = "scratch-"
_MARK = ".aftermath"

_making = threading.Lock()
_made: list[str] = []
os.register_at_fork(after_in_child=_made.clear)


def scratch_folder() -> str:
    with _making:
        if not _made:
            remove_abandoned()
            folder = tempfile.mkdtemp(prefix=_PREFIX)
            # The descriptor stays open, and so the lock held, for exactly as long as this process lives.
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
            Path(folder, _MARK).touch()
            os.chmod(folder, 0o711)
            _made.append(folder)
            atexit.register(remove_scratch)
        return _made[0]


def remove_scratch() -> None:
    for folder in _made:
        with suppress(OSError, RecursionError):
            _remove(folder)


def tend_scratch() -> None:
    """Touch this process's scratch folders, and remove abandoned ones.

    A long-lived process needs this, as some systems clear away temporary files that look unused.
    """
    for folder in _made:
        os.utime(folder)
        Path(folder, _MARK).touch()
    remove_abandoned()


def remove_abandoned() -> None:
    """Remove each folder that is this user's, has our mark, and is locked by no process."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, RecursionError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                if os.fstat(descriptor).st_uid == os.geteuid() and (folder / _MARK).exists():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(str(folder))
            finally:
                os.close(descriptor)


def _remove(folder: str) -> None:
    """Remove a scratch folder, its mark last, so that a removal that is cut short is taken up again."""
    for name in set(os.listdir(folder)) - {_MARK}:
        path = os.path.join(folder, name)
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            continue
        try:
            shutil.rmtree(path)
        except PermissionError:
            _open_up(path)
            shutil.rmtree(path)
    shutil.rmtree(folder)


def _open_up(folder: str) -> None:
    """Restore the owner's rights on a folder and those under it, since a command may have taken them away."""
    os.chmod(folder, 0o700)
    with os.scandir(folder) as entries:
        inner = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    for path in inner:
        _open_up(path)
