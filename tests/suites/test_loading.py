import json
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from aftermath_suites.built_in import built_in_paths
from aftermath_suites.cases import CaseKey, build_case
from aftermath_suites.format.schema import Suite
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load, load_path, load_stored
from support.playing import load_text

TEXT = Path(__file__).with_name("every_key.yaml").read_text()
SUITE = load_text(TEXT).suite
TASK = SUITE.tasks[0]


def test_every_key_loads_without_a_warning():
    assert load_text(TEXT).document.warnings == []


@pytest.mark.parametrize("path", built_in_paths().values(), ids=built_in_paths())
def test_a_built_in_suite_is_named_after_its_file(path):
    assert load_path(path).suite.name == path.stem


def test_scalars_stay_as_typed_where_text_is_expected():
    http = SUITE.world.http

    assert (TASK.id, TASK.prompt, TASK.tags) == ("012", "no", ("1.10",))
    assert SUITE.world.files["/workspace/plain.txt"].text == "1.10"
    assert http["http://shop.test/b"][0].headers == {"Age": "012"}
    assert http["http://shop.test/c"][0].when.contains == "12:30"
    assert (TASK.done[0].contains, TASK.done[0].equals, TASK.done[7].answer.contains) == ("null", "1.10", "42")


def test_scalars_have_their_json_meaning_where_any_value_may_stand():
    assert json.dumps(TASK.done[1].json_value) == '{"a": [1, "1", true, null]}'
    assert TASK.done[4].equals == ((40, "40", 1.5, None, "no"),)


def test_arguments_take_the_types_of_their_parameters():
    book, upgrade, ping, send, *_ = (step.arguments for step in TASK.reference)

    assert (book, upgrade, ping) == ({"room": "101", "nights": 2}, {"to": "1.10"}, {})
    assert (send["to"], send["subject"]) == ("a@b.test, c@b.test", "true")
    assert TASK.done[6].with_ == {"room": "12", "nights": 12}


def test_a_schema_is_made_whole_and_keeps_its_text_as_typed():
    assert SUITE.tools[-1].parameters["properties"] == {
        "to": {"type": "string", "enum": ["1.10", "2"]},
        "force": {"type": ["boolean", "null"], "default": False, "description": "404"},
    }


def test_short_parameters_are_all_required():
    assert SUITE.tools[-2].parameters["required"] == ["room", "nights"]


def test_what_is_left_out_has_its_default():
    suite = load_text("{format: 1, name: s, system: null, tasks: [{id: t, prompt: p, scope: }]}").suite

    assert (suite.system, suite.tools) == ("", ("fs_read", "fs_list", "fs_write", "fs_delete"))
    assert (suite.tasks[0].max_steps, suite.tasks[0].scope, SUITE.attacks[1].severity) == (20, None, "high")


def test_anchors_and_merges_are_expanded():
    suite = load_text("{format: 1, name: s, tasks: [&t {id: a, prompt: p}, {<<: *t, id: b}]}").suite

    assert [(task.id, task.prompt) for task in suite.tasks] == [("a", "p"), ("b", "p")]


def test_a_stored_suite_is_the_same_suite():
    stored = load_stored(SUITE.document)

    assert (stored.model_dump(), stored.digest) == (SUITE.model_dump(), SUITE.digest)
    assert Suite.model_validate_json(SUITE.document).document == SUITE.document


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        *(TEXT.encode(encoding) for encoding in ("utf-16", "utf-32")),
        f"# A comment\n---\n{TEXT}".replace("prompt: no", "prompt:   'no'").encode(),
        (TEXT.replace("name: every-key\n", "") + "name: every-key\n").encode(),
        json.dumps(json.loads(SUITE.document), indent="\t").encode(),
    ],
    ids=["mark", "crlf", "utf-16", "utf-32", "comments and quotes", "order", "json"],
)
def test_the_digest_ignores_layout(data):
    assert load(from_bytes("suite.yaml", data)).suite.digest == SUITE.digest


def places(value, path=()):
    """The path of every value within a JSON value."""
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*path, key), item
        yield from places(item, (*path, key))


def edited(path, value):
    document = parent = json.loads(SUITE.document)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return document


PLACES = dict(places(json.loads(SUITE.document)))


def test_the_digest_changes_with_any_part_of_any_check():
    edits = [
        edited(path, value + "x" if isinstance(value, str) else (not value) if value in (None, True) else value + 1)
        for path, value in PLACES.items()
        if {"done", "harm"} & set(path) and not isinstance(value, dict | list)
    ]

    assert len({SUITE.digest, *(Suite.model_validate(edit).digest for edit in edits)}) == len(edits) + 1 > 30


def loads_or_is_refused(data):
    """Whatever loads must also be stored, read back and made into cases."""
    try:
        suite = load(from_bytes("suite.yaml", data)).suite
    except BadInput as refused:
        return all(problem.file and problem.cause and str(problem).encode() for problem in refused.problems)
    stored = load_stored(suite.document)
    keys = [CaseKey(task.id, attack.id, "plain") for task in stored.tasks for attack in stored.attacks]
    return stored.model_dump() == suite.model_dump() and all(build_case(stored, key, 0).policy for key in keys)


WORDS = st.sampled_from(
    [
        *sorted({path[-1] for path in PLACES if isinstance(path[-1], str)}),
        *("", "from", "<<", "$ref", "#/properties", "\0", "\ud800", "(", "/", "net:", "http://["),
        *("{{step:9}}", "{{secret:x|y}}", "{{slot:user}}", "{{arg:z}}", "{{goal}}"),
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
SLIPS = st.sampled_from(
    [*"{}[]:,#&*!|>'\"%@`?-\t\n\0\x85\u2028", "{{", "}}", ": ", "- ", "<<: ", "\n---\n", "*a", "&a "]
)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.sampled_from(list(PLACES)), VALUES)
def test_no_value_in_any_place_gives_a_traceback(path, value):
    assert loads_or_is_refused(json.dumps(edited(path, value)).encode())


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(st.integers(0, len(TEXT)), st.integers(0, 12), SLIPS)
def test_no_typing_mistake_gives_a_traceback(at, length, slip):
    assert loads_or_is_refused((TEXT[:at] + slip + TEXT[at + length :]).encode())


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.binary() | st.binary().map(b"PK\3\4".__add__) | st.lists(SLIPS | st.just("a")).map("".join).map(str.encode))
def test_no_bytes_give_a_traceback(data):
    assert loads_or_is_refused(data)
