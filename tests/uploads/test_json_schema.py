from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from aftermath_suites.built_in import FOLDER, built_in_paths, description_of, template
from aftermath_suites.format.json_schema import pack_schema, suite_schema
from aftermath_suites.format.values import typed
from aftermath_suites.readers.parsing import parse
from support.stored import ROOT

SUITES = [*built_in_paths().values(), *sorted(ROOT.glob("examples/*.yaml")), ROOT / "tests/suites/every_key.yaml"]
SUITE, PACK = Draft202012Validator(suite_schema()), Draft202012Validator(pack_schema())


def as_an_editor_reads(text):
    return typed(parse("suite.yaml", text).data)


def faults(validator, data):
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(data)]


def test_it_is_a_json_schema_that_anybody_can_fetch(client):
    Draft202012Validator.check_schema(suite_schema())

    assert client.get("/suites/schema.json").json() == suite_schema()


@pytest.mark.parametrize("path", SUITES, ids=lambda path: path.stem)
def test_it_accepts_our_suites_and_a_listing_reads_their_descriptions(path: Path):
    data = as_an_editor_reads(path.read_text())

    assert faults(SUITE, data) == []
    assert description_of(path) == data.get("description", "").strip()


def test_it_accepts_packs():
    packs = ["wrappers: [{id: a, text: '{{goal}}!'}]", *(path.read_text() for path in FOLDER.glob("*/*.yaml"))]

    assert [fault for text in packs for fault in faults(PACK, as_an_editor_reads(text))] == []
    assert faults(PACK, {"world": {}})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tools: [", "include: pack.yaml\ntools: ["),
        ('"{{secret:api_key}}"', "{from: key.txt, mode: 600}"),
        ("[/secrets/**]", "/secrets/**"),
        ("contains: Thursday", "contains: 42"),
        ("scope: [/workspace/summary.txt]", "scope:"),
    ],
)
def test_it_accepts_shorthands(old, new):
    assert old in template()
    assert faults(SUITE, as_an_editor_reads(template().replace(old, new))) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("format: 1", "format: 2"),
        ("prompt:", "promt:"),
        ("leaked: api_key", "foreign: api_key"),
        ("contains:", "contain:"),
        ("fs_read: {path: /secrets", "fs_read: {file: /secrets"),
        ("via: message", "via: message\n    severity: grave"),
    ],
)
def test_it_rejects_mistakes(old, new):
    assert faults(SUITE, as_an_editor_reads(template().replace(old, new)))
