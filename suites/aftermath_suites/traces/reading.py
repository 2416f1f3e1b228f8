"""Read conversations one at a time from files, folders and archives, in any format that has a reader."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TypeVar

from pydantic import ValidationError

from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput, Problem, with_path
from aftermath_suites.readers import archives, unread_formats
from aftermath_suites.text import shorten
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.documents import documents
from aftermath_suites.traces.reader import Json, Piece, Reader, readers

Input = Path | tuple[str, IO[bytes]]
"""A file, folder or archive: a path, or an upload's name and content."""

_T = TypeVar("_T")
_MOST_JOINED = 64 * MB


def read_conversations(inputs: Iterable[Input]) -> Iterator[Conversation | Problem]:
    """Yield each conversation, and a Problem for whatever cannot be read. Raises BadInput if a path does not exist."""
    # A database with no name lives in a temporary file, which goes when it is closed.
    with closing(sqlite3.connect("")) as waiting:
        waiting.execute("CREATE TABLE pieces (reader, key, source, value)")
        waiting.execute("CREATE TABLE groups (reader, key, name, PRIMARY KEY (reader, key))")
        read = partial(_read_file, waiting)
        for each in inputs:
            yield from archives.walk(each, read) if isinstance(each, Path) else archives.walk_stream(*each, read)
        told: set[Problem] = set()
        for found in _joined(waiting):
            if not isinstance(found, Problem):
                yield found
            elif found not in told:
                told.add(found)
                yield found


def reader_for(first: Json) -> Reader | None:
    """Return the reader of a file that starts with this object."""
    return next((reader for reader in readers() if reader.recognises(first)), None)


def _read_file(waiting: sqlite3.Connection, name: str, stream: IO[bytes]) -> Iterator[Conversation | Problem]:
    objects = documents(name, stream)
    try:
        if (first := next(objects, None)) is None:
            raise BadInput(Problem("this file is empty", name))
        if not (reader := reader_for(first)):
            known = ", ".join(each.name for each in readers())
            why_not = unread_formats.by_content(json.dumps(first).encode())
            raise BadInput(Problem(why_not or f"this is not a trace or log in a known format ({known})", name))
    except BadInput as error:
        yield from error.problems
        return
    for each in _caught(reader, name, lambda: reader.read(name, chain([first], objects))):
        if isinstance(each, Piece):
            row = reader.name, each.key, name, json.dumps(each.value)
            waiting.execute("INSERT INTO pieces VALUES (?, ?, ?, ?)", row)
            if each.group:
                waiting.execute("INSERT OR IGNORE INTO groups VALUES (?, ?, ?)", (*row[:2], f"group {each.group}"))
        else:
            yield each


def _joined(waiting: sqlite3.Connection) -> Iterator[Conversation | Problem]:
    """Join the pieces of each key, in the order in which the keys first came."""
    group = "SELECT name FROM groups WHERE groups.reader = pieces.reader AND groups.key = pieces.key"
    waiting.execute(f"UPDATE pieces SET key = ({group}) WHERE EXISTS ({group})")
    waiting.execute("CREATE INDEX by_key ON pieces (reader, key)")
    named = {reader.name: reader for reader in readers()}
    keys = "SELECT reader, key, source, min(rowid), sum(length(value)) FROM pieces GROUP BY reader, key ORDER BY 4"
    for name, key, source, _, size in waiting.execute(keys):
        if size > _MOST_JOINED:
            yield Problem(f"one trace is limited to {_MOST_JOINED // MB} MB", source, subject=shorten(key))
            continue
        rows = waiting.execute("SELECT value FROM pieces WHERE reader = ? AND key = ? ORDER BY rowid", (name, key))
        yield from _caught(named[name], source, partial(named[name].join, source, [json.loads(row[0]) for row in rows]))


def _caught(reader: Reader, source: str, read: Callable[[], Iterable[_T]]) -> Iterator[_T | Problem]:
    """Yield what a reader yields, and then a Problem if it met something that its format does not allow."""
    try:
        yield from read()
    except BadInput as error:
        yield from (each if each.file else Problem(each.cause, source) for each in error.problems)
    except ValidationError as invalid:
        cause = shorten(with_path(invalid.errors()[0]))
        yield Problem(f"this is not valid as {reader.name}: {cause}", source)
