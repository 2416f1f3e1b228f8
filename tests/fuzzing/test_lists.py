"""A mutated list of payloads or of tools ends in a result or a clear error."""

import io
import zipfile
from functools import cache, partial

import pytest

from aftermath.suites import drafting
from aftermath.suites.library import quietly
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from fuzzing.files import CLEAR, TESTS, damaged_zip, one_of, read_suite, store_suite, zipped
from fuzzing.mutating import fuzz, mutate_bytes
from lists.test_headers_and_sheets import A, B, C, columns, workbook

PAYLOADS = sorted((TESTS / "lists/cases/lists").iterdir())
TOOLS = sorted([*(TESTS / "lists/cases/tools").glob("*.*"), *(TESTS / "drafting/cases").glob("*.*")])
ROWS = [["id", "prompt"], [1, A], [2, B], [3, C]]


@cache
def workbook_parts():
    with zipfile.ZipFile(io.BytesIO(workbook(one=ROWS))) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "docProps/core.xml"}


def a_sheet(rng):
    parts = workbook_parts()
    match rng.randrange(4):
        case 0:
            return "l.parquet", mutate_bytes(rng, columns(label=[1, 0, 1], text=[A, B, C]))
        case 1:
            return "l.xlsx", damaged_zip(rng, parts)
        case 2:
            name = rng.choice([name for name in parts if "sheet" in name or "workbook" in name])
            return "l.xlsx", zipped(parts | {name: mutate_bytes(rng, parts[name])})
    delimiter = rng.choice(",;\t")
    return "l.csv", mutate_bytes(
        rng, "\n".join(delimiter.join(f'"{cell}"' for cell in row) for row in ROWS if B not in row).encode()
    )


@pytest.mark.parametrize(("make", "count"), [(one_of(PAYLOADS), 200), (a_sheet, 30)], ids=["payloads", "sheets"])
def test_a_mutated_list_is_refused_or_read(make, count):
    fuzz(make, read_suite, count)


def test_a_mutated_list_is_refused_or_proved_stored_and_shown(member):
    fuzz(one_of(PAYLOADS), partial(store_suite, member), 10, CLEAR)


def test_a_mutated_list_of_tools_is_refused_or_read():
    fuzz(one_of(TOOLS), read_suite, 60)


def test_a_mutated_list_of_tools_is_refused_or_drafted():
    def read(file):
        drafted = drafting.draft(drafting.Brief("a"), drafting.source_in(from_bytes(*file)), quietly, None)
        try:
            read_suite(("a.yaml", drafted.text.encode()))
        except BadInput as error:
            raise AssertionError("the draft cannot be read") from error

    fuzz(one_of(TOOLS), read, 10)


def test_a_damaged_parquet_column_does_not_abort_the_process():
    # This makes the column required, though its statistics are those of an optional one.
    data = columns(text=[A]).replace(b"\x25\x02\x18\x04text", b"\x25\x00\x18\x04text")

    with pytest.raises(BadInput, match="its columns is damaged"):
        read_suite(("l.parquet", data))
