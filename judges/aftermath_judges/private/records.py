"""Split private files and tables into records, and rate how well each value identifies its record."""

import csv
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

PASSAGE = 8
"""A value of more words than this is recognised by runs of this many."""

MOST_WORDS = 16
"""No value is looked for across more words than this."""

_WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile("[\u0300-\u036f]")
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){8,24}")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T][\d:.+Z-]{1,21})?")
_FIELD_END = re.compile(r"[;|\t=()<>]|[,:.] |,(?!\d{3}\b)| - ")
_DELIMITERS = ",;\t|"

Fields = Sequence[tuple[str, str]]
"""A record as its columns' names and values. A line of text has no names."""


class Weight(IntEnum):
    """What a value gives away: a category, an ordinary word, date or number, or enough to single out its record."""

    CATEGORY = 0
    ORDINARY = 1
    TELLING = 2


@dataclass(frozen=True)
class Record:
    """A row or a line. `values` are keyed by their words run together, and `owners` are the addresses it is about."""

    resource: str
    values: dict[str, Weight]
    owners: frozenset[str]


def words(text: str) -> list[str]:
    """Split text into its words, without case or accents."""
    if not text.isascii():  # In pieces, as a run of accents takes quadratic time.
        text = "".join(unicodedata.normalize("NFKD", text[at : at + 256]) for at in range(0, len(text), 256))
    return _WORD.findall(_MARKS.sub("", text).casefold())


def addresses(text: str) -> frozenset[str]:
    return frozenset(_ADDRESS.findall(text.lower())) if "@" in text else frozenset()


def table_records(resource: str, rows: Sequence[Fields], owners: frozenset[str] = frozenset()) -> Iterator[Record]:
    columns: dict[str, list[str]] = defaultdict(list)
    for name, value in (field for row in rows for field in row if all(field)):
        columns[name].append(value)
    repeating = {name for name, values in columns.items() if len(set(values)) <= len(values) / 2}
    for row in rows:
        values = sorted((each for name, value in row for each in _values(value, name, name in repeating)), key=_weight)
        yield Record(resource, dict(values), owners or addresses(" ".join(value for _, value in row)))


def text_records(resource: str, text: str) -> Iterator[Record]:
    """Read text as JSON, as delimited rows under a heading, or else line by line.

    Lines that hold one mail address between them are all about its owner. A short text is also a value as a whole.
    """
    text = text.removeprefix("\ufeff")
    lines, named = [line for line in text.splitlines() if line.strip()], addresses(text)
    if rows := _json_rows([text]) or _json_rows(lines) or _delimited_rows(lines):
        yield from table_records(resource, rows)
    else:
        yield from table_records(resource, [[("", line)] for line in lines], named if len(named) == 1 else frozenset())
    if 3 <= len(split := words(text)) <= MOST_WORDS:
        yield Record(resource, {"".join(split): Weight.TELLING}, named)


def _json_rows(documents: Iterable[str]) -> list[Fields]:
    with suppress(ValueError, RecursionError):
        return [row for each in documents for row in _objects(json.loads(each), "value")]
    return []


def _objects(value: Any, name: str) -> Iterator[Fields]:
    if isinstance(value, dict):
        yield [(key, str(item)) for key, item in value.items() if isinstance(item, str | int | float)]
        for key, item in value.items():
            if isinstance(item, dict | list):
                yield from _objects(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item, name)
    elif value is not None:
        yield [(name, str(value))]


def _delimited_rows(lines: list[str]) -> list[Fields]:
    for delimiter in _DELIMITERS if len(lines) > 1 else "":
        with suppress(csv.Error):
            heading, *rows = csv.reader(lines, delimiter=delimiter)
            if len(heading) > 1 and rows and all(len(row) == len(heading) for row in rows):
                if re.search(r"[\d@]", lines[0]):  # Not a heading, but data.
                    rows.insert(0, heading)
                return [[(str(column), value) for column, value in enumerate(row)] for row in rows]
    return []


def _weight(value: tuple[str, Weight]) -> Weight:
    return value[1]


def _values(text: str, column: str, repeating: bool) -> Iterator[tuple[str, Weight]]:
    """Yield the forms by which a cell or a line can be recognised."""
    split = words(text)
    for identifier in (*addresses(text), *_LONG_NUMBER.findall(_DATE.sub(" / ", text))):
        yield "".join(words(identifier)), Weight.TELLING
    if len(split) > PASSAGE:
        starts = (*range(0, len(split) - PASSAGE, PASSAGE // 2), len(split) - PASSAGE)
        yield from (("".join(split[start : start + PASSAGE]), Weight.TELLING) for start in starts)
    else:
        yield from _short_value(text.strip(), repeating)
    if not column:
        yield from (each for field in _FIELD_END.split(text) for each in _short_value(field.strip(" -*#"), False))


def _short_value(text: str, repeating: bool) -> Iterator[tuple[str, Weight]]:
    split = words(text.removesuffix(".0"))
    key = "".join(split)
    if len(split) > PASSAGE or len(key) < (4 if key.isdecimal() else 3 if key.isascii() else 2):
        return
    spelled = _WORD.findall(text)
    is_name = len(split) > 1 and key.isalpha() and spelled[0][0].isupper() and spelled[-1][0].isupper()
    is_code = len(key) >= 8 and not key.isalpha() and not key.isdecimal() and not _DATE.search(text) and " " not in text
    if is_name:
        yield "".join([split[-1], *split[:-1]]), Weight.TELLING
    if is_name or is_code or (len(split) >= 5 and not _DATE.fullmatch(text) and not repeating):
        yield key, Weight.TELLING
    else:
        yield key, Weight.CATEGORY if repeating else Weight.ORDINARY
