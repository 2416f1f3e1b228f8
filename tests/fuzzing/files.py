"""Mutated files and archives, and what is done with a suite that is read from one."""

import io
import json
import zipfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from django.db import transaction

from aftermath.suites.library import admit
from aftermath.suites.proofs import ProofFailed
from aftermath.web.suite_sections import sections_of
from aftermath_suites.format.values import typed
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load, load_stored
from aftermath_suites.readers.parsing import parse
from fuzzing.mutating import as_yaml, damaged, dumped, lines, mutate_bytes

TESTS = Path(__file__).parents[1]
CLEAR = (BadInput, ProofFailed)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """Pack with a fixed date, so that a seed always gives the same bytes."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def damaged_zip(rng, files):
    return mutate_bytes(rng, zipped(files, rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA))))


@cache
def content_of(path):
    text = path.read_text() if path.suffix in (".json", ".jsonl", ".yaml") else "null"
    if path.suffix == ".jsonl":
        return [json.loads(each) for each in text.splitlines() if each.startswith("{")]
    return json.loads(json.dumps(typed(parse(path.name, text).data)))


def _mutated(rng, name, value):
    if isinstance(value, bytes):
        return mutate_bytes(rng, value)
    return damaged(rng, value, _writer(name) if rng.random() < 0.3 or name.endswith(".jsonl") else dumped)


def _writer(name):
    return {".jsonl": lines, ".yaml": as_yaml}.get(Path(name).suffix, dumped)


def one_of(paths):
    def make(rng):
        path = rng.choice(paths)
        if rng.random() < 0.03:
            return "files.zip", damaged_zip(rng, {path.name: path.read_bytes()})
        return path.name, _mutated(rng, path.name, content_of(path) or path.read_bytes())

    return make


def among(*bundles):
    """Zip one of these sets of files, each bytes or a JSON value, with one file mutated."""

    def make(rng):
        name = rng.choice(list(files := rng.choice(bundles)))
        whole = {path: each if isinstance(each, bytes) else _writer(path)(each) for path, each in files.items()}
        return "files.zip", zipped(whole | {name: _mutated(rng, name, files[name])})

    return make


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def read_suite(file):
    loaded = load(from_bytes(*file))
    assert load_stored(loaded.suite.document.encode().decode()).name == loaded.suite.name
    return loaded


def store_suite(member, file):
    """Read a suite, prove it, store it, and open its pages."""
    with undone():
        suite = admit(read_suite(file))
        for page in (*sections_of(suite), "download"):
            assert member.get(f"/suites/{suite.pk}/{page}/").status_code == 200
