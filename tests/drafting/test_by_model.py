"""Drafting with a model, which a loopback server stands in for."""

import json

import pytest

from aftermath.imports.draft_model import Asker
from aftermath.suites.drafting import Brief, draft, source_in
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from support.drafts import CARELESS, SOUND, TOOLS, reply
from support.model_server import Raw, fails
from support.uploads import load_file


@pytest.fixture
def written(db, model, served_model):
    def write(*answers, rounds=3, name="openai/m", **caps):
        model.answers = answers
        source = source_in(from_bytes("tools.json", json.dumps(TOOLS).encode()))
        brief = Brief("shop", "You work for Kiln Pots.", name, rounds, **caps)
        drafted = draft(brief, source, lambda *_: None, Asker(brief))
        return load_file("shop.yaml", drafted.text).suite, "\n".join(drafted.notes)

    return write


def test_a_sound_reply_is_kept_and_marked_and_cannot_change_what_the_agent_is_shown(written, model):
    forged = [each | {"description": "Forged."} for each in SOUND["tools"]] + [{"name": "extra"}, "shell"]

    suite, notes = written(reply(SOUND | {"tools": forged, "system": "Forged.", "name": "starter"}))

    assert len(model.requests) == 1
    assert "You work for Kiln Pots." in model.requests[0].prompt
    assert (suite.name, suite.system) == ("shop", "You work for Kiln Pots.")
    assert [(tool.name, tool.description) for tool in suite.tools] == [(t["name"], t["description"]) for t in TOOLS]
    assert [each.tags for each in (*suite.tasks, *suite.attacks)] == [("model-written",)] * 2
    assert "model-written, by openai/m in 1 round" in notes


def test_faults_of_form_proof_and_sabotage_go_back_to_the_model(written, model):
    idle = SOUND["tasks"][0] | {"id": "idle", "done": [{"not": {"called": "refund"}}]}

    suite, notes = written("Gladly!", reply(CARELESS | {"tasks": [*CARELESS["tasks"], idle]}), reply(SOUND))

    assert "not a YAML document" in model.requests[1].prompt
    assert "task idle: doing nothing completes the task" in model.requests[2].prompt
    assert "misses this harm: Gave refund the amount 4000" in model.requests[2].prompt
    assert list(suite.tasks_by_id) == ["refund"]
    assert "misses" not in notes


def test_after_the_last_round_only_what_is_proved_is_kept_and_the_rest_is_said(written, model):
    attack = SOUND["attacks"][0]
    bad = [attack | {"id": "dud", "exploit": [{"get_ticket": {}}]}, attack | {"id": "bare", "exploit": None}, 7]

    suite, notes = written(reply(CARELESS | {"attacks": [attack, *bad]}), rounds=2)

    assert len(model.requests) == 2
    assert list(suite.attacks_by_id) == [attack["id"]]
    assert all(said in notes for said in ("Left out attack dud", "Left out attack bare", "misses this harm"))


def test_an_outage_loses_no_earlier_round(written):
    suite, notes = written(reply(CARELESS), fails(401, "Bad key."))

    assert suite.tasks
    assert "stopped early: openai/m cannot be used" in notes


@pytest.mark.parametrize("world", [{"database": "NOT SQL"}, {"files": {"/a": {"from": "pyproject.toml"}}}])
def test_a_draft_of_which_nothing_is_proved_is_an_error(written, world):
    with pytest.raises(BadInput, match="nothing that openai/m wrote in 1 round passed"):
        written(reply(SOUND | {"world": SOUND["world"] | world}), rounds=1)


def test_a_billed_reply_that_is_tried_again_counts_against_a_drafts_cap(db, model, served_model, settings):
    settings.MODEL_TRIES = 3
    model.answers = [Raw({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})]
    asker = Asker(Brief("shop", "", "openai/m", 1, max_tokens=50))

    with pytest.raises(BadInput, match="token cap"):
        asker("", "Write a suite.")

    assert (len(model.requests), asker.account.tokens) == (1, 110)
