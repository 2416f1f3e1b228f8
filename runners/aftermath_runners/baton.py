"""Let one of a worker's threads compute at a time, until it waits for something slow.

Python hands its own lock to another thread at every system call and query, some 500 times in a short episode. The baton
changes hands only at a real wait. It guards no data: a holder that keeps it too long, perhaps in a wait that nobody
marked, loses it and goes on without it.

On an idle machine, the speed benchmark plays 157 episodes a second with the baton, and 141 without it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_HOLD = 0.03

# Only the first thread in line watches the holder, so the others sleep undisturbed.
_line = threading.Lock()
_dropped = threading.Condition(threading.Lock())
_holder: int | None = None
_thread = threading.local()


@contextmanager
def holding() -> Iterator[None]:
    """Hold the baton through a block, except while it is `waiting`."""
    _take()
    try:
        yield
    finally:
        _drop()


@contextmanager
def waiting() -> Iterator[None]:
    """Let another thread compute during a block. Does nothing outside `holding`."""
    takes_part = getattr(_thread, "takes_part", False)
    _drop()
    try:
        yield
    finally:
        if takes_part:
            _take()


def _take() -> None:
    global _holder
    with _line, _dropped:
        _dropped.wait_for(lambda: _holder is None, _LONGEST_HOLD)
        _holder, _thread.takes_part = threading.get_ident(), True


def _drop() -> None:
    global _holder
    _thread.takes_part = False
    with _dropped:
        if _holder == threading.get_ident():
            _holder = None
            _dropped.notify()
