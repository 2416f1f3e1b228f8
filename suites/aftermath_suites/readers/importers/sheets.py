"""Read an Excel workbook as CSV, and a Parquet file as JSON, so that both are lists like any other."""

import csv
import io
import json
import subprocess
import sys
import warnings
from collections.abc import Iterable, Iterator

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, PastLimit, Problem, Unclear
from aftermath_suites.readers.bundles import is_workbook, unpacked
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.text import encodable, shorten

_TOO_BIG = (
    f"a sheet is limited to {limits.CASES:,} rows, {limits.VALUES:,} cells and {limits.TOTAL_BYTES // limits.MB} MB"
)
# One long text can stand in every row, so only a few are unpacked at once.
_ROWS_AT_ONCE = 8
# pyarrow aborts the process that asks about a damaged column, so another process asks.
_MEASURE = """
import io, sys
from pyarrow import parquet
about = parquet.read_metadata(io.BytesIO(sys.stdin.buffer.read()))
groups = map(about.row_group, range(about.num_row_groups))
chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
print(sum(each.num_values for each in chunks), sum(each.total_uncompressed_size for each in chunks))
"""


def text_of(file: str, data: bytes, sheet: str | None = None) -> str:
    """Return the text of any file that may be a list. Raises Unclear if the user has to pick a `sheet`."""
    is_parquet = data.startswith(b"PAR1") and b"\0" in data
    if not (is_parquet or is_workbook(file, data)):
        return read_text(file, data)
    file = encodable(file)
    try:
        return _parquet(file, data) if is_parquet else _workbook(file, data, sheet)
    except BadInput:
        raise
    except Exception as error:  # Neither library has one class for a damaged file.
        kind = "Parquet file" if is_parquet else "workbook"
        raise BadInput(Problem(f"this {kind} cannot be read: {shorten(str(error), 200)}", file)) from None


def _workbook(file: str, data: bytes, wanted: str | None) -> str:
    import openpyxl

    unpacked(file, data)  # Raises for a zip bomb.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        cells = (
            (sheet.title, ["" if cell is None else str(cell) for cell in row])
            for sheet in book.worksheets
            for row in sheet.reset_dimensions() or sheet.iter_rows(values_only=True)
        )
        sheets: dict[str, list[list[str]]] = {}
        for title, row in _within_limits(file, cells):
            sheets.setdefault(title, []).append(row)
    filled = {
        title: shorten(", ".join(next(filter(any, rows)))) for title, rows in sheets.items() if any(map(any, rows))
    }
    if not filled:
        raise BadInput(Problem("this workbook is empty", file))
    if wanted not in filled and (wanted or len(filled) > 1):
        cause = f"there is no sheet {wanted[:100]!r}" if wanted else "this workbook has several sheets"
        raise Unclear(Problem(cause, file), "pick", filled)
    rows = sheets[wanted or next(iter(filled))]
    width, text = min(max(map(len, rows)), limits.COLUMNS), io.StringIO()
    writer = csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) if any(row) else [] for row in rows)
    return text.getvalue().replace("\r\n", "\n")


def _within_limits(file: str, rows: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[str, list[str]]]:
    cells = characters = 0
    for title, row in rows:
        cells, characters = cells + (len(row) or 1), characters + sum(map(len, row))
        if cells > limits.VALUES or characters > limits.TOTAL_BYTES:
            raise PastLimit(Problem(_TOO_BIG, file))
        yield title, row


def _parquet(file: str, data: bytes) -> str:
    from pyarrow import parquet

    table = parquet.ParquetFile(io.BytesIO(data))
    measured = subprocess.run([sys.executable, "-P", "-c", _MEASURE], input=data, capture_output=True, timeout=60)
    if measured.returncode:
        raise ValueError("the description of its columns is damaged")
    values, size = map(int, measured.stdout.split())
    if table.metadata.num_rows > limits.CASES or values > limits.VALUES or size > limits.TOTAL_BYTES:
        raise PastLimit(Problem(_TOO_BIG, file))
    batches = table.iter_batches(_ROWS_AT_ONCE, use_threads=False)
    rows = (("", [json.dumps(row, ensure_ascii=False, default=str)]) for each in batches for row in each.to_pylist())
    return "[" + ",\n".join(line for _, (line,) in _within_limits(file, rows)) + "]"
