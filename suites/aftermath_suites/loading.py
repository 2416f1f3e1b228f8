"""From bytes to a Suite, reporting every mistake at once with its file and line."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from aftermath_suites import checks, limits, schema
from aftermath_suites.bundles import Bundle, from_path
from aftermath_suites.document import Document, Node
from aftermath_suites.lint import lint, worlds
from aftermath_suites.parsing import decode, parse
from aftermath_suites.problems import BadInput, Problem, unknown
from aftermath_suites.schema import Suite
from aftermath_suites.text import encodable
from aftermath_suites.values import Part

BUILT_IN_FOLDER = Path(__file__).with_name("builtin")

_EXPECTED = {
    "string_type": "text; quote this value",
    "tuple_type": "a list",
    "list_type": "a list",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
}
_KEYS = {
    field.alias or name
    for module in (schema, checks)
    for model in vars(module).values()
    if isinstance(model, type) and issubclass(model, Part) and model not in (schema.Step, checks.ForeignCheck)
    for name, field in model.model_fields.items()
}


@dataclass(frozen=True)
class Loaded:
    suite: Suite
    document: Document
    source: str


def built_in_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.yaml"))}


def load_path(path: Path) -> Loaded:
    return load(from_path(path))


def load(bundle: Bundle) -> Loaded:
    """Raises BadInput with all that is wrong. Warnings are on the document."""
    if len(bundle.data) > limits.DOCUMENT_BYTES:
        cause = f"the suite's own file is limited to {limits.DOCUMENT_BYTES // limits.MB} MB; move data out with `from`"
        raise BadInput(Problem(cause, bundle.file))
    source = decode(bundle.data)
    document = parse(encodable(bundle.file), source)
    if not isinstance(document.data, dict):
        raise BadInput(
            Problem("this is not a suite: expected keys such as `format`, `name` and `tasks`", document.file, 1)
        )
    if {"suite_name", "messages"} <= document.data.keys():
        cause = "this is an AgentDojo log, not a suite; give it to `aftermath replay`, or upload it as a log"
        raise BadInput(Problem(cause, document.file, 1))
    _take_in_files(document, bundle)
    lint(document)
    try:
        suite = Suite.model_validate(document.data)
    except ValidationError as invalid:
        errors = [error for error in invalid.errors() if error["type"] != "too_short" or not error["input"]]
        raise BadInput(*document.errors, *(_explain(document, error) for error in errors)) from None
    if document.errors:
        raise BadInput(*document.errors)
    return Loaded(suite, document, source)


def load_stored(document: str) -> Suite:
    """The inverse of `Suite.document`."""
    suite = Suite.model_validate(json.loads(document))
    # A stored version keeps its hash, and so its canaries, however a later release would spell it.
    suite.__dict__["document"] = document
    return suite


def _take_in_files(document: Document, bundle: Bundle) -> None:
    """Replace each `from` by the content that it names."""
    count = size = 0
    for world in worlds(document.root):
        for path, entry in world["files"].entries():
            if not entry["from"].value:
                continue
            del world["files"].value[path]
            relative = entry["from"].text.replace("\\", "/")
            rest = {key: node.value for key, node in entry.entries() if key != "from"}
            try:
                if not relative or relative.startswith("/") or ".." in relative.split("/") or rest.keys() - {"mode"}:
                    raise ValueError("`from` takes a path beside the suite, without `..`, and no other key but `mode`")
                taken = {}
                for inner, data in bundle.beside(relative):
                    count, size = count + 1, size + len(data)
                    if count > limits.FILES or size > limits.TOTAL_BYTES:
                        cause = f"a suite is limited to {limits.FILES:,} files and {limits.TOTAL_BYTES // limits.MB} MB"
                        raise BadInput(document.problem(entry.location, cause))
                    taken[encodable(path.rstrip("/") + inner)] = data
                if not taken:
                    raise ValueError(f"there is no file at {relative!r}")
                # In one order, so that a folder and its zip are the same version.
                for target, data in sorted(taken.items()):
                    world["files"].value.setdefault(target, _content(data) | rest)
                    document.lines.setdefault((*entry.location[:-1], target), document.lines.get(entry.location, 1))
            except ValueError as error:
                entry["from"].error(str(error))


def _content(data: bytes) -> dict[str, Any]:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def _explain(document: Document, error: ErrorDetails) -> Problem:
    node: Node = document.root
    for key in error["loc"]:
        # Pydantic's path also names the branches of unions and the long forms of shorthands.
        if node[key].value is not None:
            node = node[key]
    last = str(error["loc"][-1]) if error["loc"] else ""
    name = next((key for key in reversed(node.location) if isinstance(key, str)), "suite")
    kind = error["type"]
    if kind == "missing":
        cause = f"`{last}` is required"
    elif kind == "extra_forbidden":
        cause = f"`{last}` does not belong here" if last in _KEYS else unknown("key", last, _KEYS).split("; choose")[0]
    elif kind == "too_short":
        cause = f"`{name}` needs at least one entry"
    elif kind in _EXPECTED:
        cause = f"`{name}` should be {_EXPECTED[kind]}"
    elif kind == "value_error":
        cause = error["msg"].removeprefix("Value error, ")
    else:
        cause = f"`{name}`: {error['msg'].removeprefix('Input ')}"
    return document.problem(node.location, cause)
