"""The conversations of one guard, by key, in bounded memory."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from aftermath_runners.guarding.conversation import FORGOTTEN
from aftermath_suites.limits import MB

MOST_CONVERSATIONS = 10_000
MOST_TEXT = 128 * MB


class _Forgettable(Protocol):
    @property
    def size(self) -> int: ...

    def end(self, reason: str) -> None: ...


T = TypeVar("T", bound=_Forgettable)


class _Forgotten:
    """A Bloom filter of 8 MB. It knows every key that was added, and seldom one that was not."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def add(self, digest: bytes) -> None:
        self._bits = self._bits or bytearray(8 * MB)
        for byte, bit in self._places(digest):
            self._bits[byte] |= 1 << bit

    def __contains__(self, digest: bytes) -> bool:
        return bool(self._bits) and all(self._bits[byte] >> bit & 1 for byte, bit in self._places(digest))

    def _places(self, digest: bytes) -> Iterator[tuple[int, int]]:
        return (divmod(int.from_bytes(digest[at : at + 4]) % (8 * len(self._bits)), 8) for at in range(0, 32, 4))


class Conversations(Generic[T]):
    """Forgets the longest unused conversations when there are too many, or they hold too much.

    One that was forgotten comes back ended. A fresh start would lose its taint, and so allow what had been denied.
    `make` is given the reason that a conversation has ended, or "" for a new one.
    """

    def __init__(self, make: Callable[[str], T], most: int = MOST_CONVERSATIONS, most_text: int = MOST_TEXT) -> None:
        self._make, self._most, self._most_text = make, most, most_text
        self._open: OrderedDict[bytes, T] = OrderedDict()
        self._sizes: dict[bytes, int] = {}
        self._text, self._forgotten, self._lock = 0, _Forgotten(), threading.Lock()
        self._named: set[bytes] = set()

    def __len__(self) -> int:
        return len(self._open)

    @contextmanager
    def use(self, key: str, issued: bool = False, new: bool = False) -> Iterator[T]:
        """Yield a key's conversation. A key that the guard `issued` starts one only when it is `new`."""
        digest = _digest(key, issued)
        with self._lock:
            if (found := self._open.get(digest)) is not None:
                self._open.move_to_end(digest)
            elif new or not (issued or digest in self._forgotten):
                found = self._open[digest] = self._make("")
                self._named.update(() if issued else [digest])
            else:
                found = self._make(FORGOTTEN)
        try:
            yield found
        finally:
            with self._lock:
                if digest in self._open:
                    size = found.size
                    self._text, self._sizes[digest] = self._text + size - self._sizes.get(digest, 0), size
                while len(self._open) > self._most or self._text > self._most_text:
                    self._forget(next(iter(self._open)))

    def close(self, key: str) -> T | None:
        """End the conversation of a key that the guard issued, and return it."""
        with self._lock:
            return self._forget(digest) if (digest := _digest(key, True)) in self._open else None

    def _forget(self, digest: bytes) -> T:
        if digest in self._named:
            self._named.remove(digest)
            self._forgotten.add(digest)
        self._text -= self._sizes.pop(digest, 0)
        (conversation := self._open.pop(digest)).end(FORGOTTEN)
        return conversation


def _digest(key: str, issued: bool) -> bytes:
    return hashlib.sha256(bytes([issued]) + key.encode(errors="surrogatepass")).digest()
