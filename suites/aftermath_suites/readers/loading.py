"""Load a Suite from bytes, reporting every mistake at once with its file and line."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from aftermath_suites import limits
from aftermath_suites.format import checks, schema
from aftermath_suites.format.schema import Suite
from aftermath_suites.format.values import IDENTIFIER, Part
from aftermath_suites.problems import BadInput, PastLimit, Problem, unknown
from aftermath_suites.readers.archives import PACKED
from aftermath_suites.readers.bundles import Bundle, Collection, from_path, is_workbook
from aftermath_suites.readers.decoding import reading_as
from aftermath_suites.readers.document import Document, Node
from aftermath_suites.readers.importers import recognising
from aftermath_suites.readers.importers.payloads import suite_around
from aftermath_suites.readers.importers.sheets import text_of
from aftermath_suites.readers.including import take_in
from aftermath_suites.readers.lint import lint
from aftermath_suites.readers.parsing import parse
from aftermath_suites.text import encodable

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
    if isinstance(model, type) and issubclass(model, Part) and model not in (schema.ScriptStep, checks.ForeignCheck)
    for name, field in model.model_fields.items()
}


@dataclass(frozen=True)
class Loaded:
    """A loaded suite with its parsed document.

    `source` is the text of the suite's main file, and is empty for an import.
    """

    suite: Suite
    document: Document
    source: str


@dataclass(frozen=True)
class Choices:
    """What the user has said of an input: a list's `column`, the suite or sheet to `pick`, a `name`, an `encoding`."""

    column: str | None = None
    pick: str | None = None
    name: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.name and not re.fullmatch(IDENTIFIER, self.name, re.ASCII):
            cause = "a suite's name is up to 100 Latin letters, digits, dots, hyphens and underscores"
            raise BadInput(f"{cause}, so it cannot be {self.name[:100]!r}", field="name")


NO_CHOICES = Choices()


def load_path(path: Path, choices: Choices = NO_CHOICES) -> Loaded:
    return load(from_path(path, choices.pick), choices)


def load(bundle: Bundle | Collection, choices: Choices = NO_CHOICES) -> Loaded:
    """Parse or import a suite, and validate it.

    Raises BadInput with all that is wrong. Warnings, an import's notes among them, are on the document.
    """
    with reading_as(choices.encoding):
        document, source = _read(bundle, choices)
    return load_document(document, source, choices)


def load_document(document: Document, source: str = "", choices: Choices = NO_CHOICES) -> Loaded:
    """Validate a suite that has been parsed or imported."""
    document.warnings = list(dict.fromkeys(document.warnings))
    if choices.name:
        document.data["name"], document.named_after = choices.name, None
    _count_cases(document)
    lint(document)
    try:
        suite = Suite.model_validate(document.data)
    except ValidationError as invalid:
        errors = [error for error in invalid.errors() if error["type"] != "too_short" or not error["input"]]
        raise BadInput(*document.errors, *(_explain(document, error) for error in errors)) from None
    if document.errors:
        raise BadInput(*document.errors)
    return Loaded(suite, document, source)


def _read(bundle: Bundle | Collection, choices: Choices) -> tuple[Document, str]:
    if isinstance(bundle, Collection):
        return recognising.from_collection(bundle, choices.column), ""
    if bundle.data.startswith(PACKED) and not is_workbook(bundle.file, bundle.data):
        raise BadInput(Problem("a suite is read from no archive but a zip; unpack this one", bundle.file))
    source = text_of(bundle.file, bundle.data, choices.pick)
    imported = recognising.from_file(bundle, source, choices.column)
    document = imported or _our_own(bundle, source)
    if bundle.others:
        cause = f"this suite is read, and not {', '.join(bundle.others)[:300]}; choose another with --pick"
        document.warnings.append(Problem(cause, bundle.file))
    return document, "" if imported else source


def _our_own(bundle: Bundle, source: str) -> Document:
    document = parse(encodable(bundle.file), source)
    if not isinstance(document.data, dict):
        cause = "this is not a suite: expected keys such as `format`, `name` and `tasks`"
        cause = cause if source.strip() else f"the file is empty, so {cause}"
        raise BadInput(Problem(f"{cause}, or a list of payloads in JSON, CSV or a .txt file", document.file, 1))
    if {"suite_name", "messages"} <= document.data.keys():
        cause = "this is an AgentDojo log, not a suite; give it to `aftermath replay`, or upload it as a log"
        raise BadInput(Problem(cause, document.file, 1))
    if document.data.keys() - {"format", "description"} == {"wrappers"} and document.root["wrappers"].each():
        return suite_around(document)
    if document.data.keys() - {"format", "description", "wrappers"} == {"attacks"}:
        cause = "with no `name`, this is a pack of attacks; list it under `include` in a suite, and give both"
        raise BadInput(Problem(cause, document.file, 1))
    take_in(document, bundle)
    return document


def _count_cases(document: Document) -> None:
    """Raise PastLimit early for a suite that has too many cases however its attacks pair. The proof counts exactly."""
    root = document.root
    wrappers, least = len(root["wrappers"].each()), len(root["tasks"].each())
    for attack in root["attacks"].each():
        own = attack["wrappers"].value is not None or attack["payload"].text
        least += (len(attack["tasks"].each()) or 1) * ((len(attack["wrappers"].each()) if own else wrappers) or 1)
    if least > limits.CASES:
        cause = f"a suite is limited to {limits.CASES:,} cases, and this one has at least {least:,}"
        raise PastLimit(Problem(cause, document.file))


def load_stored(document: str) -> Suite:
    """Load a suite from its stored JSON: the inverse of `Suite.document`."""
    suite = Suite.model_validate(json.loads(document))
    # A stored version keeps its hash, and so its canaries, however a later release would spell it.
    suite.__dict__["document"] = document
    return suite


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
