"""Keep what is slow to derive from large tables, since the episodes of a suite mostly start with the same ones."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

V = TypeVar("V")
_MOST_ENTRIES = 64


class Recent(Generic[V]):
    """A cache whose entries weigh at `most` so much together, apart from the latest.

    Keys are compared and never hashed, which takes no time for a tuple of the very same large objects.
    """

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._entries: list[tuple[tuple[object, ...], int, V]] = []

    def get(self, key: tuple[object, ...], weight: int, make: Callable[[], V]) -> V:
        """Return the value for a key. Threads that miss it together wait for one to `make` it."""
        with self._lock:
            entries = self._entries
            if (at := next((at for at, each in enumerate(entries) if each[0] == key), None)) is not None:
                entries.append(entries.pop(at))
                return entries[-1][2]
            while entries and (len(entries) >= _MOST_ENTRIES or sum(each[1] for each in entries) + weight > self._most):
                del entries[0]
            entries.append((key, weight, make()))
            return entries[-1][2]
