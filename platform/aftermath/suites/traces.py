"""Read traces for a suite to be written from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

from aftermath_runners.recording.grouping import Group, grouped
from aftermath_suites.drafting.schemas import usable
from aftermath_suites.drafting.tool_lists import ToolList
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers import archives
from aftermath_suites.text import counted
from aftermath_suites.traces.conversation import Conversation, RecordedTool
from aftermath_suites.traces.documents import documents
from aftermath_suites.traces.reading import Input, read_conversations, reader_for

_FILES_TRIED, _PROBLEMS_SHOWN = 20, 5


@dataclass(frozen=True)
class Traces:
    """Conversations in groups that are alike, with a note for whatever was left out."""

    groups: Sequence[Group]
    notes: Sequence[str]

    def with_tools(self, listed: ToolList) -> "Traces":
        """Define tools by a list, which counts for more than what the traces say of them."""
        tools = tuple(
            RecordedTool(
                each.name,
                each.description,
                usable(each.schema, each.root)[0],
                {} if each.read_only is None else {"readOnlyHint": each.read_only},
            )
            for each in listed.tools
        )
        first, *rest = self.groups
        defined = replace(first.first, tools=(*first.first.tools, *tools))
        return replace(self, groups=[replace(first, first=defined), *rest], notes=[*self.notes, *listed.notes])


def holds_traces(given: Input) -> bool:
    """Whether a file, or one of the first in a folder or archive, is in a format of traces."""

    def is_trace(name: str, stream: IO[bytes]) -> Iterator[bool]:
        first = None
        with suppress(BadInput):
            first = next(documents(name, stream), None)
        yield bool(first and reader_for(first))

    found = archives.walk(given, is_trace) if isinstance(given, Path) else archives.walk_stream(*given, is_trace)
    try:
        return True in islice(found, _FILES_TRIED)
    finally:
        if not isinstance(given, Path):
            given[1].seek(0)


def read_traces(inputs: Sequence[Input]) -> Traces:
    """Raises BadInput if no conversation can become a task."""
    problems: list[Problem] = []
    unread = 0

    def conversations() -> Iterator[Conversation]:
        nonlocal unread
        for each in read_conversations(inputs):
            if isinstance(each, Conversation):
                yield each
            elif (unread := unread + 1) <= _PROBLEMS_SHOWN:
                problems.append(each)

    groups, notes = grouped(conversations())
    if unread > len(problems):
        notes.append(f"{counted(unread - len(problems), 'more trace')} could not be read.")
    if not groups:
        raise BadInput(*problems, *notes, "no conversation in these traces can become a task")
    return Traces(groups, [*(f"Left out {each}" for each in problems), *notes])
