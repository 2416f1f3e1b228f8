"""What a format of trace provides, and the list of formats."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from aftermath_suites.problems import Problem
from aftermath_suites.traces import formats
from aftermath_suites.traces.conversation import Conversation

Json = dict[str, Any]


class Piece(NamedTuple):
    """A part of a conversation, such as a span. The other parts with its `key` may lie anywhere, in any file.

    Keys that have a piece of the same `group` are joined as one, as are the traces of one conversation.
    """

    key: str
    value: Json
    group: str = ""


@dataclass(frozen=True)
class Reader:
    """One format. A file is in it if `recognises` accepts its first JSON object. The lowest `order` is asked first.

    `read` gets the file's name and its objects. Pieces that it yields wait on disk until all files are read. `join`
    then gets a file's name and the values of one key, in the order read. Either may raise BadInput.
    """

    name: str
    recognises: Callable[[Json], bool]
    read: Callable[[str, Iterator[Json]], Iterable[Conversation | Piece | Problem]]
    join: Callable[[str, list[Json]], Iterable[Conversation | Problem]] = lambda source, values: ()
    order: int = 100


@cache
def readers() -> tuple[Reader, ...]:
    names = (each.name for each in pkgutil.iter_modules(formats.__path__, f"{formats.__name__}."))
    return tuple(sorted((importlib.import_module(name).READER for name in names), key=lambda reader: reader.order))
