"""What importers share: values that remember their line, and the document that they build."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from aftermath_suites import limits
from aftermath_suites.format.values import typed
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers.decoding import json_advice
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.parsing import check_json_size, parse

WRAPPING_KEYS = ("payloads", "prompts", "jailbreaks", "injections", "templates", "strings", "data", "items", "cases")

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Entry:
    """One item of a JSON list, one line of JSON Lines, or a file's only value."""

    value: Any
    file: str
    line: int

    def problem(self, cause: str) -> Problem:
        return Problem(cause, self.file, self.line)

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(key in self.value for key in keys)


def json_entries(file: str, text: str, repeats: list[Problem] | None = None) -> list[Entry] | None:
    """Parse JSON or JSON Lines into entries, or return None if the text is neither.

    Raises BadInput if it starts as JSON Lines and then breaks. A repeated key raises too, unless there is a
    list of `repeats` to add a warning to.
    """
    check_json_size(file, text)
    if is_json(text):
        document = parsed(file, text, repeats)
        root = document.root
        # A list may come wrapped, as in {"prompts": [...]}.
        lists = [node for _, node in root.entries() if isinstance(node.value, list)]
        if len(lists) == 1 and not any(isinstance(node.value, dict) for _, node in root.entries()):
            root = lists[0] if str(lists[0].location[0]).lower() in WRAPPING_KEYS else root
        nodes = root.each() if isinstance(root.value, list) else [root]
        return [Entry(typed(node.value), file, document.place(node.location)[1] or 1) for node in nodes]
    if text.count("\n") > limits.LINES:
        raise PastLimit(Problem(f"a file that is not JSON is limited to {limits.LINES:,} lines", file))
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    says_so = file.lower().endswith((".jsonl", ".ndjson"))
    if not says_so and not (len(lines) > 1 and lines[0][1][0] in '{"' and is_json(lines[0][1])):
        return None
    if len(lines) > limits.CASES:
        raise PastLimit(Problem(f"a suite is limited to {limits.CASES:,} cases", file))
    broken = [Problem(f"this line is not valid JSON: {why}", file, at) for at, line in lines if (why := _fault(line))]
    # Ordinary text can start with a quotation, and what is wrong with a .json file is for its parser to say.
    if broken and not says_so and (lines[0][1][0] == '"' or file.lower().endswith(".json")):
        return None
    if broken:
        raise BadInput(*broken)
    # Parse them as one list, an item to a line, so that the parser's limits and line numbers hold.
    listed = dict(lines)
    body = "".join(f"{listed[n]},\n" if n in listed else "\n" for n in range(1, text.count("\n") + 2))
    document = parsed(file, f"[{body.rstrip().removesuffix(',')}]", repeats)
    return [Entry(typed(value), file, number) for value, number in zip(document.data, listed, strict=True)]


def is_json(text: str) -> bool:
    return not _fault(text)


def _fault(text: str) -> str:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return json_advice(error)
    except RecursionError:
        pass  # Leave it to the parser, whose error names the limit.
    return ""


def parsed(file: str, text: str, repeats: list[Problem] | None) -> Document:
    document = parse(file, text)
    raise_errors(document, repeats)
    return document


def raise_errors(document: Document, repeats: list[Problem] | None) -> None:
    """Raise BadInput for a parsed document's errors. Given `repeats`, a repeated key is only a warning there."""
    if document.errors and (repeats is None or not all(e.cause.endswith(" is repeated") for e in document.errors)):
        raise BadInput(*document.errors)
    if repeats is not None:
        advice = ", and its first value is taken; remove one"
        repeats += (replace(each, cause=each.cause + advice) for each in document.errors)


def read_as(model: type[Model], entries: Iterable[Entry]) -> list[tuple[Entry, Model]]:
    """Validate each entry as `model`. Raises BadInput with the problems of all of them."""
    read, problems = [], []
    for entry in entries:
        try:
            read.append((entry, model.model_validate(entry.value)))
        except ValidationError as invalid:
            for error in invalid.errors():
                where = ".".join(map(str, error["loc"]))[:200] or "this entry"
                cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ").partition(" or instance")[0]
                problems.append(entry.problem(f"`{where}` {'is required' if error['type'] == 'missing' else cause}"))
    if problems:
        raise BadInput(*problems)
    return read


def without_accents(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))


def slug(text: str, otherwise: str) -> str:
    """Make an identifier from any text, short enough to take a suffix."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text)[:80].strip("-._") or otherwise


class Draft:
    """A suite document that an importer is building.

    A problem found in a part of it later is shown at the entry that the part came from.
    """

    def __init__(self, file: str, **data: Any) -> None:
        self.document = Document(file, data)
        self._ids: dict[tuple[str, str], int] = {}

    def add(self, key: str, item: Any, origin: Entry | None = None) -> None:
        items = self.document.data.setdefault(key, [])
        if origin:
            self.document.origins[key, len(items)] = Document(origin.file, lines={(): origin.line}), ()
        items.append(item)

    def new_id(self, key: str, wanted: str) -> str:
        """Return an unused id: `wanted`, with a number added if the list under `key` has it already."""
        name = wanted
        while (key, name) in self._ids:
            self._ids[key, wanted] += 1
            name = f"{wanted}-{self._ids[key, wanted]}"
        self._ids[key, name] = 1
        return name

    def note(self, cause: str, origin: Entry | None = None) -> None:
        """Add a warning about something that was assumed, or could not be carried over."""
        self.document.warnings.append(origin.problem(cause) if origin else Problem(cause, self.document.file))
