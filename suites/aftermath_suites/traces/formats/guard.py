"""The log of `aftermath guard`: JSON Lines, in which each entry holds the hash of the one before."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, TypeAdapter

from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.text import canonical_json, storable
from aftermath_suites.traces.conversation import Conversation, RecordedCall, RecordedTool, Turn
from aftermath_suites.traces.reader import Json, Piece, Reader

NAME = "Aftermath's guard"
_KEY, _FORMAT = "aftermath_guard", 1
_GENESIS = "0" * 64
_LAST_HASH = re.compile(rb'"hash": "([0-9a-f]{64})"\}\r?\n\Z')
TAIL = 100
"""How many of a log's last bytes `last_hash` needs."""
_ALTERED = "altered"
_TOOLS = TypeAdapter(tuple[RecordedTool, ...])


def line(entry: Json, previous: str) -> bytes:
    """Return the line that follows the entry whose hash is `previous`."""
    content = storable({_KEY: _FORMAT, **entry, "previous": previous})
    return json.dumps(content | {"hash": _hash(content)}).encode() + b"\n"


def last_hash(tail: bytes) -> str | None:
    """Return the hash that a log's next entry follows, or None if the log does not end in a whole entry."""
    found = _LAST_HASH.search(tail)
    return found[1].decode() if found else None if tail else _GENESIS


def _hash(content: Json) -> str:
    return hashlib.sha256(canonical_json(content)).hexdigest()


class _Data(BaseModel):
    tool: str | None = None
    arguments: Any = None
    decision: str = "allow"
    reason: str = ""
    cause: str = ""
    ok: bool = True
    text: str = ""
    shadow: bool = False
    tools: list[Json] = []


class _Entry(BaseModel):
    conversation: str
    event: str
    step: int = 0
    data: _Data = _Data()


def _read(source: str, entries: Iterator[Json]) -> Iterator[Piece]:
    previous, seen = _GENESIS, set[str]()
    for number, entry in enumerate(entries, 1):
        if entry.get(_KEY, _FORMAT) != _FORMAT:
            raise BadInput(Problem("this log was written by a later release", source, number))
        stated = entry.pop("hash", None)
        if entry.get("previous") != previous or stated != _hash(entry):
            yield from (Piece(key, {"conversation": key, "event": _ALTERED}) for key in seen)
            cause = "the hash chain breaks here: this entry was changed, or one before it was removed or moved"
            raise BadInput(Problem(f"{cause}. Nothing of this log is read", source, number))
        previous = stated
        if entry.get("event") != "note":
            seen.add(key := str(entry.get("conversation")))
            yield Piece(key, entry)


def _join(source: str, values: list[Json]) -> Iterator[Conversation]:
    # The same log may be given twice, or beside a copy of itself.
    entries = [_Entry.model_validate(each) for each in {each.get("previous"): each for each in values}.values()]
    if any(each.event == _ALTERED for each in entries):
        return
    start = next((each.data for each in entries if each.event == "start"), _Data())
    turns: list[tuple[str, list[int]]] = [("", [])]
    calls: dict[int, RecordedCall] = {}
    stopped: set[int] = set()
    for entry in entries:
        data, step = entry.data, entry.step
        if entry.event == "prompt":
            turns.append((data.text, []))
        elif data.tool is not None and step not in calls:
            turns[-1][1].append(step)
            refusal = None if data.decision == "allow" else f"Denied: {data.reason}"
            calls[step] = RecordedCall(
                data.tool, data.arguments, error=data.cause or refusal or "No result was logged."
            )
            stopped |= {step} if refusal or entry.event == "fault" else set()
        elif entry.event == "refused" and step in calls:
            stopped.add(step)
        elif entry.event == "result" and step in calls:
            result, error = (data.text, None) if data.ok else (None, data.text or "Error")
            calls[step] = replace(calls[step], result=result, error=error)
            stopped -= {step} if data.ok else set()
    made = tuple(Turn(prompt, tuple(calls[each] for each in steps)) for prompt, steps in turns if prompt or steps)
    # What the guard stopped must not be learned from as good work.
    error = f"the guard stopped a call of {calls[min(stopped)].tool}" if stopped and not start.shadow else None
    if calls:
        tools = _TOOLS.validate_python(start.tools)
        yield Conversation(source, NAME, made, tools=tools, error=error, id=entries[0].conversation)


READER = Reader(NAME, lambda first: _KEY in first, _read, _join, order=10)
