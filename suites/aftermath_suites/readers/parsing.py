"""Parse YAML and JSON text into a Document, within limits, with advice on common mistakes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, StreamMark, YAMLError
from ruamel.yaml.reader import ReaderError

from aftermath_suites import limits
from aftermath_suites.format.values import Bare
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers.decoding import FENCE, json_advice
from aftermath_suites.readers.document import Document, Location
from aftermath_suites.text import encodable

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]\n]|[^\s{}\[\],:"]+')
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[,\[{]')
_NEEDS_QUOTES = re.compile(r"""[\w"']: +(?:[{\[*&!%@`]|["'].*["'] *\S|[^"'].*:( |$))""")
_DOUBLE_BRACES = re.compile(r"\{\{[^{}]{0,200}\}\}")
_TOO_DEEP = f"nesting is limited to {limits.NESTING} levels"


def parse(file: str, text: str) -> Document:
    """Parse YAML or JSON into a Document.

    Raises BadInput if the text has no readable structure. Lesser faults are left on the document.
    """
    is_json = _is_json(file, text)
    if not is_json and len(text) > limits.YAML_BYTES:
        cause = f"a YAML file is limited to {limits.YAML_BYTES // limits.MB} MB; move data out with `from`, or use JSON"
        raise PastLimit(Problem(cause, file))
    builder = _Builder(Document(file), text.split("\n"))
    try:
        builder.build(_json_events(text) if is_json else YAML(typ="safe", pure=True).parse(text))
    except MarkedYAMLError as error:
        fatal = _syntax_problem(file, error, builder.source)
        raise BadInput(*(each for each in builder.problems() if each.line != fatal.line), fatal) from None
    except ReaderError as error:
        builder.refuse("this is not text: it holds a control character", text.count("\n", 0, error.position) + 1)
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        builder.refuse(f"this is not readable YAML: {error}", 1)
    return builder.document


def check_json_size(file: str, text: str) -> None:
    """Raise PastLimit for JSON with far too many values, before `json.loads` spends a gigabyte on them."""
    if text.lstrip().startswith(("{", "[")) and sum(map(text.count, ",[{")) > limits.VALUES:
        # A value comes with at most a key, a comma, and its own text or bracket.
        beyond = islice(_STRING_OR_MARK.finditer(text), 3 * limits.VALUES, None)
        if next(beyond, None):
            raise PastLimit(Problem(f"a suite is limited to {limits.VALUES:,} values", file))


def _is_json(file: str, text: str) -> bool:
    check_json_size(file, text)
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        if file.lower().endswith(".json"):
            raise BadInput(Problem(f"this is not valid JSON: {json_advice(error)}", file, error.lineno)) from None
        return False
    except RecursionError:
        raise PastLimit(Problem(_TOO_DEEP, file, 1)) from None
    return True


def _json_events(text: str) -> Iterator[events.Event]:
    """Turn valid JSON into YAML events. The YAML scanner itself refuses some JSON, such as tabs and long keys."""
    line = 0
    for token in _JSON_TOKEN.findall(text):
        mark = StreamMark(None, 0, line, 0)
        if token == "\n":
            line += 1
        elif token in "{[":
            yield (events.MappingStartEvent if token == "{" else events.SequenceStartEvent)(None, None, True, mark)
        elif token in "}]":
            yield events.CollectionEndEvent(mark)
        elif token.startswith('"'):
            yield events.ScalarEvent(None, None, None, json.loads(token), mark, style='"')
        else:
            yield events.ScalarEvent(None, None, None, token, mark)


def _syntax_problem(file: str, error: MarkedYAMLError, source: list[str]) -> Problem:
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark and mark.line < len(source)]
    for mark in marks:
        if re.match(r" *\t", source[mark.line]):
            return Problem("indent with spaces, not tabs", file, mark.line + 1)
        if source[mark.line].startswith("```"):
            return Problem(FENCE, file, mark.line + 1)
        # Text copied from a page has these. The parser may notice only at the next line.
        for line in range(max(0, mark.line - 1), mark.line + 1):
            if re.match(r"[ -]*(\w+:)?\xa0", source[line]):
                return Problem("YAML takes a no-break space for text; type a plain space here", file, line + 1)
    if error.context_mark and re.search("quoted scalar|flow", error.context or ""):
        cause = f"a quote or bracket here is not closed ({error.problem}); close it, or quote this value"
        return Problem(cause, file, error.context_mark.line + 1)
    line = marks[0].line if marks else len(source) - 1
    advice = "quote this value" if _NEEDS_QUOTES.search(source[line][:500]) else "check the indentation"
    return Problem(f"{error.problem}; {advice}", file, line + 1)


@dataclass(frozen=True)
class _Anchored:
    value: Any
    values: int
    characters: int
    height: int


class _Builder:
    def __init__(self, document: Document, source: list[str]) -> None:
        self.document = document
        self.source = source
        self.anchors: dict[str, _Anchored] = {}
        self.values = self.characters = self.deepest = 0
        self.pending: list[tuple[Location, str, int]] = []

    def refuse(self, cause: str, line: int, kind: type[BadInput] = BadInput) -> NoReturn:
        raise kind(*self.problems(), Problem(cause, self.document.file, line))

    def problems(self) -> Iterator[Problem]:
        """Yield the non-fatal problems found so far. Each names its task only once the whole document is read."""
        for location, cause, line in self.pending:
            yield Problem(cause, self.document.file, line, self.document.problem(location, cause).subject)

    def build(self, stream: Iterator[Any]) -> None:
        for event in stream:
            if isinstance(event, events.NodeEvent) and getattr(event, "value", None) != "":
                if self.document.lines:
                    self.refuse("a file holds one suite, but a second document starts here", event.start_mark.line + 1)
                self.document.data = self._value(event, stream, ())
        self.document.errors += self.problems()
        self.document.values, self.document.characters = self.values, self.characters

    def _value(self, event: Any, stream: Iterator[Any], location: Location) -> Any:
        line = event.start_mark.line + 1
        self.document.lines.setdefault(location, line)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                self.refuse(f"*{event.anchor} names no earlier anchor; quote this value", line)
            anchored = self.anchors[event.anchor]
            self._count(anchored.values, anchored.characters, len(location) + anchored.height, line)
            return anchored.value
        if event.tag and not str(event.tag).endswith(":str"):
            self.refuse("YAML tags are not allowed; quote this value", line)
        values, characters, outer_deepest, self.deepest = self.values, self.characters, self.deepest, 0
        self._count(1, len(getattr(event, "value", "")), len(location), line)
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, events.MappingStartEvent) and (written := self._double_braces(event)):
            self._skip(stream, line)
            self.pending.append((location, "braces here start a mapping, not text; quote this value", line))
            value = written
        elif isinstance(event, events.MappingStartEvent):
            value = self._mapping(stream, location, bool(event.flow_style))
        else:
            value = [self._value(item, stream, (*location, index)) for index, item in enumerate(_inside(stream))]
        if event.anchor:
            sizes = self.values - values, self.characters - characters, self.deepest - len(location)
            self.anchors[event.anchor] = _Anchored(value, *sizes)
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def _double_braces(self, event: Any) -> str | None:
        """Return the text of an unquoted `{{…}}`, so that the rest of the file can still be read."""
        mark = event.start_mark
        if not event.flow_style or mark.line >= len(self.source):
            return None
        found = _DOUBLE_BRACES.match(self.source[mark.line], mark.column)
        return found[0] if found else None

    def _skip(self, stream: Iterator[Any], line: int) -> None:
        depth = 1
        while depth:
            event = next(stream)
            depth += isinstance(event, events.CollectionStartEvent) - isinstance(event, events.CollectionEndEvent)
            self._count(1, 0, depth, line)

    def _count(self, values: int, characters: int, depth: int, line: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            self.refuse(_TOO_DEEP, line, PastLimit)
        if self.values > limits.VALUES or self.characters > limits.TOTAL_BYTES:
            size = f"{limits.VALUES:,} values and {limits.TOTAL_BYTES // limits.MB} MB"
            self.refuse(f"a suite is limited to {size}, with its aliases expanded", line, PastLimit)

    def _scalar(self, event: Any) -> str:
        if event.style or event.tag:
            return encodable(event.value)
        end = event.end_mark
        if (
            end
            and event.value
            and end.line < len(self.source)
            and re.match(r" +#\S", self.source[end.line][end.column :])
        ):
            cause = "from `#` on, the rest of the line became a comment; quote this value to keep it"
            self.document.warnings.append(Problem(cause, self.document.file, end.line + 1))
        return Bare(event.value)

    def _mapping(self, stream: Iterator[Any], location: Location, in_braces: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        sources: list[dict[str, Any]] = []
        for key_event in _inside(stream):
            line = key_event.start_mark.line + 1
            if not isinstance(key_event, events.ScalarEvent):
                self.refuse("braces here start a mapping, not text; quote this value", line)
            key, value_event = encodable(key_event.value), next(stream)
            self.document.lines.setdefault((*location, key), line)
            value = self._value(value_event, stream, (*location, key))
            if in_braces and isinstance(value, Bare) and not value and not self._has_colon(key_event):
                cause = "A comma split this value; quote it" if own else "braces here start a mapping; quote this value"
                self.pending.append((location, cause, line))
            elif key == "<<" and not key_event.style:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        self.refuse("`<<` merges mappings only", line)
                    sources.append(source)
            elif key in own:
                self.pending.append((location, f"the key {key!r} is repeated", line))
            else:
                own[key] = value
        return {key: item for source in (*reversed(sources), own) for key, item in source.items()}

    def _has_colon(self, key: Any) -> bool:
        line: int = key.end_mark.line
        return line < len(self.source) and self.source[line].startswith(":", key.end_mark.column)


def _inside(stream: Iterator[Any]) -> Iterator[Any]:
    while not isinstance(event := next(stream), events.CollectionEndEvent):
        yield event
