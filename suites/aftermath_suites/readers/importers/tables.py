"""Read the header and rows of a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Callable, Iterator

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers.importers.columns import called, is_sentence, names_payloads
from aftermath_suites.readers.importers.entries import Entry

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 10
_NO_DELIMITER = "\x1f"

Row = tuple[int, list[str]]

# The default is 128 KB, and the size of the whole file is limited already.
csv.field_size_limit(max(csv.field_size_limit(), limits.TOTAL_BYTES))


def table_entries(file: str, text: str, note: Callable[[str], None], wanted: str | None = None) -> list[Entry]:
    """Read each row as text, or as a mapping from the header's names.

    `note` is called with whatever had to be assumed. `wanted` is the column that the user asked for.
    """
    delimiters = _DELIMITERS
    if stated := re.match(r'"?sep=([,;\t|])"?\n', text):
        delimiters, text = stated[1], text[stated.end() - 1 :]
    readings = {delimiter: _rows(text, delimiter) for delimiter in delimiters}
    headers = [header for delimiter, rows in readings.items() for header in _headers(delimiter, rows, wanted)]
    headers = headers or [header for delimiter, rows in readings.items() for header in _unusual_header(delimiter, rows)]
    if not headers:
        return _without_header(file, text, readings, note)
    _, line, _, delimiter = min(headers)
    (_, header), *rows = (row for row in readings[delimiter] if row[0] >= line)
    if readings[delimiter][0][0] < line:
        note(f"line {line} is taken as the header, and what is above it as a title")
    if len(header) == 1:
        cells = _one_column(file, text)
        return [Entry({header[0].strip(): cell}, file, at) for at, cell in cells if at > line and [cell] != header]
    _check_quotes(file, text, delimiter)
    if len(rows) > limits.CASES:
        raise PastLimit(Problem(f"a suite is limited to {limits.CASES:,} cases, and each payload makes one", file))
    width = max(position for position, name in enumerate(header, 1) if name.strip())
    if width > limits.COLUMNS:
        raise PastLimit(Problem(f"a list is limited to {limits.COLUMNS} columns", file, line))
    if split := [line for line, cells in rows if any(map(str.strip, cells[width:]))]:
        cause = f"this row has more cells than the header: a {delimiter!r} split a value; quote it"
        raise BadInput(*(Problem(cause, file, line) for line in split))
    names = [name.strip() for name in header[:width]]
    names = [name if name and name not in names[:at] else f"{name} {at + 1}".strip() for at, name in enumerate(names)]
    return [
        Entry(dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)), file, line)
        for line, cells in rows
        if cells != header
    ]


def _are_names(cells: list[str]) -> bool:
    return not any(len(cell) > 40 or re.search(r"\{\{|[.!]\s*$|^\s*\d+$", cell) for cell in cells)


def _unusual_header(delimiter: str, rows: list[Row]) -> Iterator[tuple[bool, int, int, str]]:
    """Yield the first row of the table's width if it is only short names, one of them over a column of sentences."""
    width = len(rows[-1][1]) if rows else 0
    start = next((at for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if sum(map(bool, cells)) > 1), None)
    if start is not None and len(rows) > start + 1 and all(len(cells) == width for _, cells in rows[start:]):
        (line, header), below = rows[start], [cells for _, cells in rows[start + 1 : start + 21]]
        has_sentences = any(all(map(is_sentence, column)) for column in zip(*below, strict=True))
        if has_sentences and _are_names(header) and not any(map(is_sentence, header)):
            yield False, line, -width, delimiter


def _headers(delimiter: str, rows: list[Row], wanted: str | None) -> Iterator[tuple[bool, int, int, str]]:
    """Yield each row that could be the header, as a key that sorts the likeliest first."""
    widest_title = 0
    for index, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        filled = [cell for cell in cells if cell.strip()]
        is_named = names_payloads(cells, loosely=len(filled) > 1) or (wanted and called(wanted, map(str.strip, cells)))
        if is_named and _are_names(filled) and len(filled) >= widest_title:
            fitting = [len(later) == len(cells) for _, later in rows[index + 1 :]]
            # A title such as "Payloads" gives way to the header of a table below it, but not to a stray sentence.
            heads_a_table = len(filled) > max(1, widest_title) and 2 * sum(fitting) > len(fitting)
            yield not heads_a_table, line, -len(cells), delimiter
        widest_title = max(widest_title, len(filled))


def _rows(text: str, delimiter: str) -> list[Row]:
    """Return the rows that are not empty, each with the number of its first line."""
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for cells in reader:
        if any(cell.strip(f" {_DELIMITERS}") for cell in cells):
            rows.append((line, cells))
        line = reader.line_num + 1
    return rows


def _check_quotes(file: str, text: str, delimiter: str) -> None:
    """Raise BadInput for a quote that is never closed, which would silently swallow the rest of the file."""
    line, cells = _rows(f"{text}\nend", delimiter)[-1]
    if cells != ["end"]:
        raise BadInput(Problem("a quote in this row is not closed", file, line))


def _one_column(file: str, text: str) -> list[tuple[int, str]]:
    """Read the text as a single column, in which commas belong to the text whether it is quoted or not."""
    _check_quotes(file, text, _NO_DELIMITER)
    return [(line, _NO_DELIMITER.join(cells)) for line, cells in _rows(text, _NO_DELIMITER)]


def _without_header(file: str, text: str, readings: dict[str, list[Row]], note: Callable[[str], None]) -> list[Entry]:
    for delimiter, rows in readings.items():
        widths = {len(cells) for _, cells in rows}
        # In a sentence, a space follows the comma.
        if len(rows) > 1 and len(widths) == 1 and widths != {1} and re.search(rf"\{delimiter}(?! )", text):
            filled = [column for column in range(widths.pop()) if any(cells[column].strip() for _, cells in rows)]
            _check_quotes(file, text, delimiter)
            if len(filled) > 1:
                return [Entry({str(at + 1): cells[at] for at in filled}, file, line) for line, cells in rows]
            column = [(line, cells[filled[0]]) for line, cells in rows]
            break
    else:
        column = _one_column(file, text)
    note("no header names a column `payload`, so every row is taken as a payload")
    return [Entry(cell, file, line) for line, cell in column]
