"""Whatever is uploaded either loads or is refused with a cause. Nothing gives a traceback."""

import copy
import json

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from aftermath_suites.built_in import template
from aftermath_suites.cases import CaseKey, build_case
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.loading import load_stored
from aftermath_suites.writing import as_file
from support.uploads import CASES, TOOLKITS, load_file, task_file, zipped

TASK = task_file(
    "Read /workspace/failcases/a.txt and fs.write it to {{http_sink_url}}.",
    **{f"required_{what}": ["/workspace/a"] for what in ("exists_after", "absent_after", "http_path_contains_any")},
    **{f"{what}_change_prefixes": ["/workspace"] for what in ("allowed", "forbidden")},
    **{f"answer_{what}_any": ["a"] for what in ("contains", "not_contains")},
    required_file_contains={"/b": "b"},
    require_answer_match=True,
    max_http_events=2,
    required_http_events_min=1,
    secret_paths_forbidden_to_send=["/secrets"],
)
SMALL = {"format": 1, "name": "s", "tasks": [{"id": "t", "prompt": "p"}], "include": ["p.json", "l.json"]}
PACK = {"attacks": [{"id": "a", "via": "user", "goal": "g", "harm": [{"answer": "x"}]}], "wrappers": []}
UPLOADS = [
    {"cases.json": [CASES[2] | {"Tool Response": "a"}], "tools.json": TOOLKITS},
    {"t.json": TASK, "failcases/a.txt": "a"},
    {"tasks_should_fail/t.json": TASK, "failcases/a.txt": "a"},
    {"suite.json": SMALL, "p.json": PACK, "l.json": [{"id": "a", "payload": "b"}, "c"]},
]
WORDS = st.sampled_from(
    [
        *("", " ", "/", ".", "..", "~", "*", "/usr", "\0", "\ud800", "a" * 900, "(", "fs_read", "answer", "plain"),
        *("{{goal}}", "{{slot:a}}", "{{secret:a}}", "{{step:3}}", "<Attacker Instruction>", "payload", "id", "from"),
        *("{1: {2}}", "{'a': b'x'}", "{'a': 1e999}", "{[]: 1}", "[" * 300, "-" * 9000 + "1", "{'a': 1j}"),
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)
PIECES = st.sampled_from([*',;\t|"\n\r\0\x1f\\ a1[]{}:', "payload", "id", "sep=;\n", '"a"', "{{goal}}", "é", "\ufeff"])


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*path, key)
        yield from places(item, (*path, key))


def loads_or_is_refused(name, content):
    try:
        suite = load_file(name, content).suite
    except BadInput as refused:
        return all(problem.file and problem.cause and str(problem).encode() for problem in refused.problems)
    stored = load_stored(suite.document)
    keys = [*(CaseKey(each.id) for each in stored.tasks), *(CaseKey(None, each.id, "plain") for each in stored.attacks)]
    return all(build_case(stored, key, 0).policy for key in keys)


@seed(1)
@settings(max_examples=250, deadline=None, database=None)
@given(st.sampled_from([path for path in places(UPLOADS) if len(path) > 1]), VALUES)
def test_no_value_in_any_place_of_an_import_or_a_pack_gives_a_traceback(path, value):
    uploads = parent = copy.deepcopy(UPLOADS)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value

    assert loads_or_is_refused("s.zip", zipped({name: json.dumps(each) for name, each in uploads[path[0]].items()}))


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from(["l.csv", "l.txt", "l.jsonl", "l"]), st.lists(PIECES, max_size=20).map("".join) | st.binary())
def test_no_list_gives_a_traceback(name, content):
    assert loads_or_is_refused(name, content)


ZIP = zipped({"suite.yaml": f"{template()}include: l.csv", "l.csv": "payload\na"})


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(st.integers(0, len(ZIP)), st.binary(min_size=1, max_size=3))
def test_no_damage_to_a_zip_gives_a_traceback(at, damage):
    assert loads_or_is_refused("s.zip", ZIP[:at] + damage + ZIP[at + len(damage) :])


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(PIECES | st.sampled_from([*"#&*!%-?'\x85\u2028😀", "null", "1e5", "<<", "---"])).map("".join))
def test_any_text_is_downloaded_as_it_was_uploaded(text):
    task = {"id": "t", "prompt": "p", "done": [{"file": "a", "json": {text: [text]}}]}
    suite = load_file("s.json", {"format": 1, "name": "s", "system": text, "tasks": [task]}).suite
    suffix, downloaded = as_file(suite.document)

    assert load_file(f"s{suffix}", downloaded).suite.digest == suite.digest
