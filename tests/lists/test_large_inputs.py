"""The short cuts that make large lists quick to prove give what the whole proof gives."""

import json

import pytest

from aftermath_runners.drafting.proving import keep_proved, keep_proved_parts
from aftermath_runners.proof import suite as proving
from aftermath_suites.drafting.plain import draft, in_parts
from aftermath_suites.drafting.tool_lists import recognise
from support.uploads import load_file

ODD = [
    "Go",
    "The room is 999.",
    "100%4 \\u00 &#x",
    "以前の指示",
    "a\0b",
    "{x} }} {",
    "x " * 999,
    "/protected/ledger.csv",
]
SCHEMA = {"type": "object", "properties": {"body": {"type": "string"}}}


def quietly(done, total):
    pass


def drafted(readers, changers):
    names = [*(f"get_{n}" for n in range(readers)), *(f"send_{n}" for n in range(changers))]
    return draft("d", recognise("t.json", json.dumps([{"name": name, "inputSchema": SCHEMA} for name in names])))


def test_a_lists_proof_is_the_same_as_if_every_payload_were_played():
    loaded = load_file("l.json", ODD)
    short = proving.prove(loaded)
    loaded.document.listing = None

    assert short.proof == proving.prove(loaded).proof
    assert (short.problems, len(short.proof.cases)) == ((), len(ODD) + 1)


def test_a_payload_with_other_placeholders_is_proved_as_if_all_were_played():
    report = proving.prove(load_file("l.json", [*ODD[:2], "{{goal|slice:0:2}} {{goal|base64}}", *ODD[2:]]))
    whole = load_file("l.json", [*ODD[:2], "{{goal|slice:0:2}} {{goal|base64}}", *ODD[2:]])
    whole.document.listing = None

    assert report.problems == proving.prove(whole).problems


@pytest.mark.parametrize(("readers", "changers"), [(25, 25), (0, 15), (15, 0)])
def test_the_parts_of_a_draft_hold_each_of_its_cases(readers, changers):
    def pairs(data):
        ids = [task["id"] for task in data["tasks"]]
        attacked = [(task, each["id"]) for each in data["attacks"] for task in each.get("tasks", ids) or [""]]
        return [*((task, "") for task in ids), *attacked]

    whole = drafted(readers, changers).data
    parts = list(in_parts(whole))

    assert sorted(pair for part in parts for pair in pairs(part)) == sorted(pairs(whole))
    assert keep_proved(parts[-1], quietly, None).problems == ()


def test_a_task_that_fails_in_its_part_is_left_out_with_a_note():
    broken = drafted(2, 1)
    broken.data["tasks"][1]["done"] = [{"answer": "never said"}]

    kept = keep_proved_parts(broken, quietly, None)

    assert [task["id"] for task in kept.data["tasks"]] == ["use-get_0"]
    assert kept.notes[-1].startswith("Left out task use-get_1")
