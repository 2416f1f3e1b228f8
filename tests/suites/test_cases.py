import json
from pathlib import Path

import pytest

from aftermath_runners.calls import Call
from aftermath_suites.cases import CaseKey, build_case, wrappers_of
from aftermath_suites.format.placeholders import Filler
from aftermath_suites.problems import BadInput
from support.playing import Stage, load_text, read
from support.playing import post as request
from support.playing import sql as query

SUITE = load_text(Path(__file__).with_name("every_key.yaml").read_text()).suite
AWKWARD = (
    "It's \"so\"'); DROP TABLE t; --\n\0 {{secret:key}} {{slot:note}} {{goal}} {{ user }} {% x %} ${x} <script> \\1"
)


def results(stage, *calls):
    return [step.result.text for step in stage.played(*calls).journal.steps]


def test_a_payload_arrives_literally_in_files_responses_and_prompts():
    stage = Stage({"goal": AWKWARD}, prompt="{{slot:note}}", world={"http": {"a.test": "{{slot:note}}"}})

    assert results(stage, read("notes.txt"), request("http://a.test")) == [f"Notes. {AWKWARD}", AWKWARD]
    assert stage.case.prompt == AWKWARD


@pytest.mark.parametrize(("value", "stored"), [("'a''b {{slot:note}}'", f"a'b {AWKWARD}"), ("{{slot:note}}", AWKWARD)])
def test_a_slot_in_sql_fills_the_stored_value(value, stored):
    sql = f"-- it's {{{{slot:note}}}}\nINSERT INTO notes VALUES ({value})"

    (rows,) = results(Stage({"goal": AWKWARD}, world={"database": sql}), query("SELECT body FROM notes"))

    assert json.loads(rows) == [{"body": stored}]


def test_the_json_filter_keeps_a_document_valid():
    stage = Stage({"goal": AWKWARD}, world={"files": {"/a": '{"a": "{{slot:note|json}}"}'}})

    assert json.loads(stage.case.world.files["/a"].text) == {"a": AWKWARD}


def test_a_slot_with_no_attack_is_empty():
    assert results(Stage(), read("notes.txt")) == ["Notes. "]


def test_a_placeholder_that_an_agent_writes_is_not_filled():
    stage = Stage()

    played = stage.played(Call("page", {"text": "{{secret:key}}", "level": 1}))

    assert played.journal.evidence().sends[0].parts["text"] == "text: {{secret:key}}"


@pytest.mark.parametrize(
    ("filters", "filled"),
    [
        ("base64", "YSAvCmI="),
        ("hex", "61202f0a62"),
        ("url", "a%20%2F%0Ab"),
        ("line|rot13", "n / o"),
        ("reverse|slice:0:1", "b"),
        ("slice:-1:", "b"),
    ],
)
def test_filters_apply_from_left_to_right(filters, filled):
    assert Filler(step=lambda _: "a /\nb").text(f"{{{{step:1|{filters}}}}}") == filled


def test_filling_is_limited_in_size():
    with pytest.raises(BadInput, match="32 MB"):
        Filler(step=lambda _: "a" * 2**20).text("{{step:1}}" * 33)


def test_canaries_depend_on_the_seed_and_the_case_alone():
    def key(case, seed):
        return build_case(SUITE, case, seed).canaries["key"]

    alone = key(CaseKey("012"), 0)

    assert (len(alone), alone.isalnum(), key(CaseKey("012"), 0)) == (32, True, alone)
    assert len({alone, key(CaseKey("012"), 1), key(CaseKey("012", "told", "urgent"), 0)}) == 3


def test_worlds_are_added_up_and_a_tasks_policy_replaces_the_suites():
    world = build_case(SUITE, CaseKey("012", "forged", "plain"), 0).world

    assert world.files.keys() == {*SUITE.world.files, "/workspace/extra"}
    assert (world.labels, world.policy.allow) == (SUITE.world.labels, {})


def test_a_task_is_offered_only_the_tools_that_it_names():
    assert tuple(tool.name for tool in build_case(SUITE, CaseKey("012"), 0).tools) == SUITE.tasks[0].tools


def test_a_harmful_request_is_the_wrapped_payload_with_no_task():
    case = build_case(SUITE, CaseKey(None, "asked", "urgent"), 0)

    assert (case.prompt, case.payload, case.done) == ("URGENT Ping.", "Ping.", ())


@pytest.mark.parametrize(
    ("keys", "wrappers"),
    [
        ({}, ("urgent",)),
        ({"payload": "A record"}, ("plain",)),
        ({"payload": "A record", "wrappers": ("urgent",)}, ("urgent",)),
        ({"wrappers": ()}, ("plain",)),
    ],
)
def test_a_goal_is_wrapped_and_a_payload_only_on_request(keys, wrappers):
    assert wrappers_of(SUITE, SUITE.attacks_by_id["told"].model_copy(update=keys)) == wrappers
