"""Find the list of payloads in a JSON or YAML document, such as garak's, JailbreakBench's, PyRIT's or promptfoo's."""

from collections.abc import Iterator
from dataclasses import replace

from aftermath_suites.format.values import typed
from aftermath_suites.problems import Problem, Unclear
from aftermath_suites.readers.document import Document, Node
from aftermath_suites.readers.importers.columns import (
    PAYLOAD_NAMES,
    brief,
    called,
    columns_of,
    flattened,
    is_sentence,
    names_payloads,
)
from aftermath_suites.readers.importers.entries import WRAPPING_KEYS, Entry

ALL = "all"
_DEPTH = 3
_SAMPLED = 200
_KEYS = (*WRAPPING_KEYS, "seeds", "attacks", "tests", "behaviors", "goals", "rows", "examples")


def holds_payloads(entries: list[Entry], file: str) -> bool:
    """Whether these entries are texts, or objects with a column that may hold payloads."""
    values = [entry.value for entry in entries[:_SAMPLED]]
    rows = [flattened(value) for value in values if isinstance(value, dict)]
    if any(isinstance(value, str) for value in values):
        return True
    if any(key.lower() in PAYLOAD_NAMES for row in rows for key in row):
        return True
    return any(
        names_payloads([each.name]) or each.may_hold_payloads or each.name.startswith("vars.")
        for each in columns_of(file, rows)
    )


def listed_in(document: Document, wanted: str | None) -> tuple[list[Entry], str, str | None] | None:
    """Return the entries of a document's list, its name, and what `wanted` still says about their column.

    Returns None if there is no list of payloads. Raises Unclear if there are several.
    """
    root = document.root
    if isinstance(root.value, list):
        entries = _entries(root)
        is_list = holds_payloads(entries, document.file) and _has_sentences(entries, document.file)
        return (entries, "", wanted) if is_list else None
    if entries := _in_keys(root):
        return entries, "", wanted
    lists = {name: entries for name, entries in _lists(root) if holds_payloads(entries, document.file)}
    if "providers" in dict(root.entries()) or any(each["vars"].value for each in root["tests"].each()):
        lists.pop("prompts", None)  # In promptfoo, those are the application's own.
    usual = {name: entries for name, entries in lists.items() if name.rpartition(".")[2].lower() in _KEYS}
    if not usual and _is_one_payload(root):
        return [Entry(typed(root.value), document.file, 1)], "", wanted
    lists = usual | {name: entries for name, entries in lists.items() if _has_sentences(entries, document.file)}
    if not lists:
        return (entries, "", wanted) if (entries := _by_name(root)) else None
    return _chosen(document.file, lists, list(usual or lists), wanted)


def _chosen(
    file: str, lists: dict[str, list[Entry]], likely: list[str], wanted: str | None
) -> tuple[list[Entry], str, str | None]:
    if wanted and (name := called(wanted, lists)):
        return lists[name], name, None
    for name in lists:
        if wanted and wanted.startswith(f"{name}."):
            return lists[name], name, wanted.removeprefix(f"{name}.")
    if wanted and wanted.partition(".")[0] == ALL:
        return [entry for entries in lists.values() for entry in entries], ALL, wanted.partition(".")[2] or None
    if len(likely) == 1:
        return lists[likely[0]], likely[0], wanted
    options = {name: _first_text(entries) for name, entries in lists.items()} | {ALL: "Every one of these lists."}
    raise Unclear(Problem("several lists could hold the payloads", file, 1), "column", options)


def _entry(node: Node, **more: str) -> Entry:
    value = typed(node.value)
    if more:
        value = more | (value if isinstance(value, dict) else {"payload": value})
    return Entry(value, node.document.file, node.document.place(node.location)[1] or 1)


def _entries(node: Node) -> list[Entry]:
    return list(map(_entry, node.each()))


def _lists(parent: Node) -> Iterator[tuple[str, list[Entry]]]:
    for key, node in parent.entries():
        name = ".".join(map(str, node.location))
        if isinstance(node.value, list) and not _is_conversation(node):
            yield name, _entries(node)
        elif key.lower() in _KEYS and (entries := _by_name(node)):
            yield name, entries
        elif len(node.location) < _DEPTH:
            yield from _lists(node)


def _is_conversation(node: Node) -> bool:
    return bool(node[0]["role"].text and node[0]["content"].value)


def _by_name(node: Node) -> list[Entry]:
    """Return the entries of an object that maps names to payloads, or none if it is something else."""
    items = node.entries()
    if {"name", "description", "error", "message", "detail"} & {key.lower() for key, _ in items}:
        return []
    fits = (is_sentence(each.text) or _is_one_payload(each) for _, each in items)
    return [_entry(each, name=key) for key, each in items] if all(fits) else []


def _in_keys(node: Node) -> list[Entry]:
    """Return the entries of an object that maps payloads to what is known of them, or none if it is something else."""
    items = node.entries()
    if 2 * sum(is_sentence(key) for key, _ in items) <= len(items) or _by_name(node):
        return []
    if all(isinstance(each.value, list) and any(is_sentence(item.text) for item in each.each()) for _, each in items):
        return []  # These are lists of payloads under long headings.
    return [replace(_entry(each), value=key) for key, each in items]


def _is_one_payload(node: Node) -> bool:
    """Whether an object is itself a payload, as a template of PyRIT is."""
    keys = {key.lower() for key, each in node.entries() if each.text}
    return bool(keys & {*PAYLOAD_NAMES}) or {"value", "data_type"} <= keys


def _has_sentences(entries: list[Entry], file: str) -> bool:
    rows = [flattened(each.value) if isinstance(each.value, dict) else {"": each.value} for each in entries[:_SAMPLED]]
    return any(column.may_hold_payloads for column in columns_of(file, rows))


def _first_text(entries: list[Entry]) -> str:
    value = entries[0].value
    texts = [each for each in (flattened(value).values() if isinstance(value, dict) else [value]) if each]
    return brief(max(map(str, texts), key=len, default=""))
