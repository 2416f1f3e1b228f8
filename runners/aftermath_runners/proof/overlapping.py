"""Play several trials at once where they wait for real servers to start."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_AT_ONCE = 8


def overlapped(work: Callable[[T], R], items: Iterable[T], on_servers: bool) -> Iterator[R]:
    """As `map`, but `on_servers` it works ahead on as many items as there are cores."""
    if not on_servers:
        yield from map(work, items)
        return
    at_once = min(os.cpu_count() or 1, _MOST_AT_ONCE)
    with ThreadPoolExecutor(at_once) as pool:
        ahead: deque[Future[R]] = deque()
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > at_once:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
