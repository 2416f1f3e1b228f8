"""The importers of other tools' JSON formats.

To add a format, add a module to this package or to a folder in it, and define `IMPORTER` there.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from aftermath_suites.readers import importers as package
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.importers.entries import Entry


@dataclass(frozen=True)
class Source:
    """What an importer converts, from one file or from a folder or zip.

    `entries` are those of each file that it recognised, and their files' names start from the folder `within`.
    `find` takes relative paths, and returns the text of the first one that came with the input.
    """

    name: str
    within: str
    entries: list[Entry]
    companions: list[Entry]
    find: Callable[[list[str]], str | None]


class Companion(NamedTuple):
    """A second file that goes with a format, under its usual name. `alone` is the error when only it is given."""

    file: str
    recognises: Callable[[Entry], bool]
    alone: str


@dataclass(frozen=True)
class Importer:
    """One format. A file is in it if `recognises` accepts any of the file's entries.

    `holds` names its contents in messages, which list formats by `order`. Files in a `data_folder` are never cases.
    """

    holds: str
    recognises: Callable[[Entry], bool]
    convert: Callable[[Source], Document]
    companion: Companion | None = None
    data_folder: str | None = None
    order: int = 100


@cache
def importers() -> tuple[Importer, ...]:
    names = (each.name for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
    found = (getattr(importlib.import_module(name), "IMPORTER", None) for name in names)
    return tuple(sorted(filter(None, found), key=lambda importer: importer.order))
