"""Read the header and rows of a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Callable
from itertools import zip_longest

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, PastLimit, Problem, Unclear
from aftermath_suites.readers.bundles import WORKBOOKS
from aftermath_suites.readers.importers.columns import brief, called, is_sentence, names_payloads
from aftermath_suites.readers.importers.entries import Entry

_DELIMITERS = "\t,;|"
_TITLE_ROWS, _SAMPLED = 10, 20
_NO_DELIMITER = "\x1f"

Row = tuple[int, list[str]]

# The default is 128 KB, and the size of the whole file is limited already.
csv.field_size_limit(max(csv.field_size_limit(), limits.TOTAL_BYTES))


def table_entries(
    file: str, text: str, note: Callable[[str], None], wanted: str | None = None
) -> tuple[list[Entry], str | None]:
    """Read each row as text, or as a mapping from the header's names. Also return the column to take, if known.

    `note` is called with whatever had to be assumed. `wanted` is the column that the user asked for: a name in the
    header, or a number if there is no header. Raises Unclear if it is not plain whether the first row is one.
    """
    delimiters = _DELIMITERS if file.lower().endswith((".csv", ".tsv")) else "\t"
    if stated := re.match(r'"?sep=([,;\t|])"?[,;\t|]*\n', text):
        delimiters, text = stated[1], text[stated.end() - 1 :]
    delimiter = next((each for each in delimiters if _separates(each, text, wanted)), _NO_DELIMITER)
    if delimiter == _NO_DELIMITER and file.lower().endswith(WORKBOOKS):
        delimiter = "\t"
    _check_quotes(file, text, delimiter)
    rows = _rows(text, delimiter)
    if len(rows) > limits.CASES + _TITLE_ROWS:
        raise PastLimit(Problem(f"a suite is limited to {limits.CASES:,} cases, and each payload makes one", file))
    if any(_filled(cells[limits.COLUMNS :]) for _, cells in rows):
        raise PastLimit(Problem(f"a list is limited to {limits.COLUMNS} columns", file))
    if not rows:
        return [], wanted
    start, wanted = _header(file, rows, wanted)
    if start is None:
        note("there is no header, so every row is taken as a payload")
        used = sorted({at for _, cells in rows for at, cell in enumerate(cells[: limits.COLUMNS]) if cell.strip()})
        if len(used) == 1:
            return [Entry(cells[used[0]], file, line) for line, cells in rows], None
        return _mapped(file, [str(at + 1) for at in range(used[-1] + 1)], rows), wanted
    (line, header), below = rows[start], rows[start + 1 :]
    if start:
        note(f"line {line} is taken as the header, and what is above it as a title: “{_shown(rows[:start])}”")
    width = max(position for position, name in enumerate(header, 1) if name.strip())
    if split := [line for line, cells in below if _filled(cells[width:])]:
        advice = "name every column" if file.lower().endswith(WORKBOOKS) else f"a {delimiter!r} split a value; quote it"
        cause = f"this row has more cells than the header: {advice}"
        raise BadInput(*(Problem(cause, file, line) for line in split))
    names = [name.strip() for name in header[:width]]
    names = [name if name and name not in names[:at] else f"{name} {at + 1}".strip() for at, name in enumerate(names)]
    return _mapped(file, names, [row for row in below if row[1] != header]), wanted


def is_table(text: str) -> bool:
    """Whether a .txt file is a table, as spreadsheets save "Unicode text", and not one payload to a line."""
    return _separates("\t", text, None) or names_payloads([text.lstrip().partition("\n")[0]], loosely=False)


def _mapped(file: str, names: list[str], rows: list[Row]) -> list[Entry]:
    return [Entry(dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)), file, at) for at, cells in rows]


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _shown(rows: list[Row]) -> str:
    return " / ".join(brief(" | ".join(_filled(cells))) for _, cells in rows[:3])


def _are_names(cells: list[str]) -> bool:
    return not any(len(cell) > 40 or re.search(r"[{}]|[.!。！]$|^\d+$", cell) for cell in _filled(cells))


def _is_named(cells: list[str], wanted: str | None) -> bool:
    """Whether a row is only names, and one of them is a usual name for payloads or the one that the user gave."""
    names = _filled(cells)
    is_wanted = bool(wanted and not wanted.isdecimal() and called(wanted, names))
    return is_wanted or (_are_names(names) and names_payloads(names, loosely=len(names) > 1))


def _top(rows: list[Row]) -> int:
    """Return the place of a table's first row. Any above it are titles, which fill fewer cells."""
    widths = [len(_filled(cells)) for _, cells in rows[:_TITLE_ROWS]]
    for at, width in enumerate(widths):
        # A heading that spans several columns leaves gaps, and the names stand below it.
        is_over_names = "" in rows[at][1][1:] and any(_is_named(cells, None) for _, cells in rows[at + 1 : at + 2])
        if width == max(widths) or (width > 1 and names_payloads(rows[at][1]) and not is_over_names):
            return at
    return 0


def _separates(delimiter: str, text: str, wanted: str | None) -> bool:
    """Whether this character parts columns, and is not just the punctuation of a list with one column."""
    rows = _rows(text, delimiter) if delimiter in text else []
    if not rows or (len(rows[0][1]) > 1 and _is_named(rows[0][1], wanted)):
        return bool(rows)
    top = _top(rows)
    widths = [len(cells) for _, cells in rows[top:]]
    # In a sentence, a space follows the comma.
    if len(widths) < 2 or widths[0] < 2 or not re.search(rf"{re.escape(delimiter)}(?! )", text):
        return False
    is_headed = _is_named(rows[top][1], wanted) or _over_sentences(rows[top:])
    if top and not is_headed and _is_named(rows[0][1], wanted) and len(rows[0][1]) == 1:
        return False
    return 2 * widths.count(widths[0]) > len(widths) if is_headed else len(set(widths)) == 1


def _over_sentences(rows: list[Row]) -> list[str]:
    """Return the names in a first row of names that stand over nothing but sentences."""
    (_, first), below = rows[0], [cells for _, cells in rows[1:_SAMPLED]]
    if not _are_names(first) or any(map(is_sentence, first)):
        return []
    columns = {
        name.strip(): _filled([cells[at] for cells in below if at < len(cells)]) for at, name in enumerate(first)
    }
    return [name for name, texts in columns.items() if name and texts and all(map(is_sentence, texts))]


def _header(file: str, rows: list[Row], wanted: str | None) -> tuple[int | None, str | None]:
    """Return the place of the header, or None if there is none, and the column to take. Raises Unclear."""
    top = _top(rows)
    first, is_wide = rows[top][1], len(_filled(rows[top][1])) > 1
    named = next((at for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if _is_named(cells, wanted)), None)
    if wanted and wanted.isdecimal():
        return None, wanted
    if _is_named(first, wanted):
        return top, wanted
    if wanted and named is not None:
        return named, wanted
    over = _over_sentences(rows[top:])
    if is_wide and len(over) == 1 and over[0].isalpha() and len(rows) > top + 2:
        return top, wanted or over[0]
    is_data = not _are_names(first) or any(map(is_sentence, first))
    if named is None and is_data and not names_payloads(first, loosely=False):
        return None, wanted
    (line, names), *below = rows[top if named is None else named :]
    examples = zip_longest(names, below[0][1] if below else (), fillvalue="")
    options = {name.strip(): brief(cell) for name, cell in examples if name.strip()}
    options |= {str(at): f"no header: {brief(cell)}" for at, cell in enumerate(first, 1) if cell.strip()}
    cause = f"it is not plain whether line {line} is a header. The first rows are “{_shown(rows)}”"
    raise Unclear(Problem(cause, file, line), "column", options)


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
