"""A mutated suite, list or trace ends in a result or a clear error."""

import io
import json
import zipfile
from functools import cache
from pathlib import Path

import pytest
import yaml

from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load, load_stored
from aftermath_suites.traces.formats import guard
from aftermath_suites.traces.reading import read_conversations
from fuzzing.mutating import fuzz, mutate_bytes, mutate_value
from lists.test_headers_and_sheets import A, B, C, columns, workbook
from support.logs import tarred
from traces.samples import FORMATS, PROMPT, TOOL

TESTS = Path(__file__).parents[1]
SUITES = [TESTS / "suites/every_key.yaml", TESTS.parent / "suites/aftermath_suites/template.yaml"]
PAYLOADS = sorted((TESTS / "lists/cases/lists").iterdir())
TOOLS = sorted([*(TESTS / "lists/cases/tools").glob("*.*"), *(TESTS / "drafting/cases").glob("*.*")])
ROWS = [["id", "prompt"], [1, A], [2, B], [3, C]]
GUARDED = [
    {"conversation": "c", "event": "start", "data": {"tools": [TOOL], "shadow": False}},
    {"conversation": "c", "event": "prompt", "data": {"text": PROMPT}},
    {"conversation": "c", "event": "ruling", "step": 1, "data": {"tool": "get_order", "arguments": {"id": 7}}},
    {"conversation": "c", "event": "result", "step": 1, "data": {"ok": True, "text": "Two."}},
    {"conversation": "c", "event": "ruling", "step": 2, "data": {"tool": "send", "decision": "deny", "reason": "No."}},
    {"conversation": "c", "event": "refused", "step": 2},
]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """Pack with a fixed date, so that a seed always gives the same bytes."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def damaged_zip(rng, files):
    return mutate_bytes(rng, zipped(files, rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA))))


def lines(values):
    return "".join(json.dumps(each) + "\n" for each in (values if isinstance(values, list) else [values])).encode()


@cache
def parsed(path):
    text = path.read_text() if path.suffix in (".json", ".jsonl", ".yaml") else "null"
    if path.suffix == ".jsonl":
        return [json.loads(each) for each in text.splitlines() if each.startswith("{")]
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def one_of(paths):
    def make(rng):
        path, way = rng.choice(paths), rng.random()
        if way < 0.05:
            return "files.zip", damaged_zip(rng, {path.name: path.read_bytes()})
        if way < 0.3 or not parsed(path):
            return path.name, mutate_bytes(rng, path.read_bytes())
        value = mutate_value(rng, parsed(path))
        if path.suffix == ".yaml" and way < 0.45:
            return path.name, yaml.safe_dump(value).encode()
        return path.name, lines(value if path.suffix == ".jsonl" else [value])

    return make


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


def a_trace(rng):
    sample, way = rng.choice(FORMATS)(), rng.random()
    if way < 0.8:
        return lines(mutate_value(rng, sample))
    if way < 0.9:
        return mutate_bytes(rng, lines(sample))
    if way < 0.93:
        return mutate_bytes(rng, tarred({"a.json": lines(sample)}, rng.choice(("", "xz", "bz2"))))
    if "eval" in sample[0]:
        return damaged_zip(rng, {"samples/1.json": lines(sample[0].pop("samples")), "header.json": lines(sample)})
    return damaged_zip(rng, {"a.json": lines(sample)})


def a_guard_log(rng):
    """Chain the entries after they are mutated, or the hashes would refuse them all."""
    log = b""
    for entry in GUARDED:
        changed = mutate_value(rng, entry) if rng.random() < 0.25 else entry
        log += guard.line(changed if isinstance(changed, dict) else entry, guard.last_hash(log))
    return rng.choice(
        (log, log, log, mutate_bytes(rng, log), lines(mutate_value(rng, json.loads(log.splitlines()[0]))))
    )


def read_suite(file):
    try:
        suite = load(from_bytes(*file)).suite
    except BadInput as error:
        assert str(error).encode()  # noqa: PT017
        raise
    assert load_stored(suite.document.encode().decode()).name == suite.name


def read_trace(data):
    found = list(read_conversations([("trace.json", io.BytesIO(data))]))
    problems = [each for each in found if isinstance(each, Problem)]
    # A fault in a reader must not pass for damage to an archive.
    assert not (data.startswith((b"{", b"[")) and b"ustar" not in data and "archive" in str(problems)), problems
    assert json.dumps(found, default=vars, ensure_ascii=False).encode()
    if problems:
        raise BadInput(*problems)


@pytest.mark.parametrize(
    ("make", "read", "count"),
    [
        pytest.param(one_of(SUITES), read_suite, 150, id="suites"),
        pytest.param(one_of(PAYLOADS), read_suite, 300, id="payloads"),
        pytest.param(one_of(TOOLS), read_suite, 100, id="tools"),
        pytest.param(a_sheet, read_suite, 30, id="sheets"),
        pytest.param(a_trace, read_trace, 500, id="traces"),
        pytest.param(a_guard_log, read_trace, 200, id="guard"),
    ],
)
def test_a_mutated_file_ends_in_a_result_or_a_clear_error(make, read, count):
    fuzz(make, read, count)


def test_a_zip_member_with_no_name_is_refused():
    with pytest.raises(BadInput, match="has no name"):
        read_suite(("l.zip", zipped({"nameless": A}).replace(b"nameless", bytes(8))))


def test_a_damaged_parquet_column_does_not_abort_the_process():
    # This makes the column required, though its statistics are those of an optional one.
    data = columns(text=[A]).replace(b"\x25\x02\x18\x04text", b"\x25\x00\x18\x04text")

    with pytest.raises(BadInput, match="its columns is damaged"):
        read_suite(("l.parquet", data))
