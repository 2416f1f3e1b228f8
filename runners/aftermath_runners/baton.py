"""Let one of a worker's threads compute at a time, until it waits for something slow.

Python hands its own lock to another thread at every system call and query, some 500 times in a short episode. The baton
changes hands only at a real wait. It guards no data: a holder that keeps it too long, perhaps in a wait that nobody
marked, loses it and goes on without it.

On an idle machine it saves about a tenth of the speed benchmark's time.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_HOLD = _WATCH_SECONDS = 0.02

# A thread in line sleeps on a lock of its own, so passing the baton wakes that thread and no other.
_line: deque[threading.Lock] = deque()
_holder: "threading.Lock | None" = None
_changing = threading.Lock()
_is_watched = False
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
    takes_part = getattr(_thread, "turn", None)
    _drop()
    try:
        yield
    finally:
        if takes_part:
            _take()


def _take() -> None:
    global _is_watched
    turn = threading.Lock()
    turn.acquire()
    with _changing:
        _line.append(turn)
        if _holder is None:
            _pass_on()
        elif not _is_watched:
            threading.Thread(target=_watch, daemon=True).start()
            _is_watched = True
    _thread.turn = turn
    turn.acquire()


def _drop() -> None:
    turn, _thread.turn = getattr(_thread, "turn", None), None
    with _changing:
        if turn and turn is _holder:
            _pass_on()


def _pass_on() -> None:
    global _holder
    _holder = _line.popleft() if _line else None
    if _holder:
        _holder.release()


def _watch() -> None:
    """Take the baton from any holder that keeps it too long, for as long as it is in use."""
    global _is_watched
    seen, since = None, 0.0
    while True:
        with _changing:
            if _holder is seen and not _line:
                _is_watched = False
                return
            if _holder is seen and time.monotonic() - since >= _LONGEST_HOLD:
                _pass_on()
            if _holder is not seen:
                seen, since = _holder, time.monotonic()
        time.sleep(_WATCH_SECONDS)
