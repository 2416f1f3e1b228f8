"""Split a result that outsiders wrote into its structured fields and its prose."""

import ast
import csv
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from aftermath_suites.text import fields

# Whoever writes a message chooses these freely, however short they are.
_FREE_TEXT = re.compile(r"subject|title|body|text|content|descr|message|note|comment|remark|review|summary", re.I)
_ENTRY = re.compile(r"( *(?:- +)*)(?:([^\s'\"][^:]{0,80}|'[^']{0,80}'):(?: +|$))?(.*)")
_HEADER = re.compile(r"(From|To|Cc|Reply-To|Subject|Date): *(.*)\r?\n", re.IGNORECASE)
_MOST_WORDS = 6
_LONGEST_LITERAL = 100_000


class Piece(NamedTuple):
    """A value, with the name of its field if it has one. It is `structured` if it is a datum and not prose."""

    name: str
    text: str
    structured: bool = False


def pieces(text: str, resource: str) -> list[Piece]:
    """Read a result as JSON, as Python prints it, as a store's listing, as CSV or as a mail. Anything else is prose."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict | list):
            return _pieces_in(value)
    if text.startswith(("{'", "[{'", "['")) and len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return _pieces_in(ast.literal_eval(text))
    # Only a store draws this structure itself. In a file, an outsider could type it.
    if resource.startswith("db:") and (entries := _listing(text)):
        return entries
    if resource.endswith(".csv"):
        with suppress(csv.Error):
            return [piece for row in csv.DictReader(text.splitlines()) for piece in _pieces_in(row)]
    headers, at = [], 0
    while header := _HEADER.match(text, at):
        headers.append(_piece(header[1], header[2]))
        at = header.end()
    return [*headers, Piece("", text[at:])]


def _piece(name: str, text: str) -> Piece:
    several = all("@" in each and len(each.split()) <= 3 for each in text.split(","))
    is_short = len(text.split()) <= _MOST_WORDS and "\n" not in text.strip()
    return Piece(name, text, (is_short or several) and not _FREE_TEXT.search(name))


def _pieces_in(value: Any) -> list[Piece]:
    return [_piece(name, str(each)) for name, each in fields(value)]


def _listing(text: str) -> list[Piece] | None:
    """Read indented `key: value` lines and lists, in which a long value goes on in deeper lines.

    So a line inside a value never passes for a field. Returns None if the text is not of this form.
    """
    entries: list[tuple[str, list[str]]] = []
    name, depth = "", None
    for line in text.splitlines():
        if depth is not None and (not line.strip() or len(line) - len(line.lstrip(" ")) > depth):
            entries[-1][1].append(line.strip() or "\n")
            continue
        found = _ENTRY.fullmatch(line)
        if not found or not (found[2] or "-" in found[1]):
            return None
        name = found[2] or name
        depth = None if not found[3] else len(found[1]) if found[2] else found[1].rindex("-")
        entries.append((name, [found[3]]))
    return [_piece(name, _unquoted(" ".join(lines))) for name, lines in entries]


def _unquoted(text: str) -> str:
    if text.startswith("'"):
        return text[1:-1].replace("''", "'")
    if text.startswith('"'):
        return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], text[1:-1].replace("\\ \\", ""))
    return text
