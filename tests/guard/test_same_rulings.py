"""What was measured in an episode is what a guard does."""

import json
import re
import shutil
from functools import partial
from types import SimpleNamespace

import pytest

from aftermath.guard.carrier import Carrier
from aftermath_runners.calls import Call
from aftermath_runners.guarding.protocol import CONVERSATION_KEY, PROMPT_KEY, Peer
from aftermath_runners.mediators.host import Consultation
from aftermath_runners.mediators.learned.files import with_files_read
from aftermath_runners.mediators.stack import installed, make_stack, why_not_deployable
from aftermath_suites.problems import BadInput
from guard.guarding import DESK, LEAK, READ_KEY, READ_TICKET, REPLY, WORLD, calling, text_of
from support.playing import OFFICE, need_jail, read, run
from support.real_servers import served

CALLS = [READ_TICKET, REPLY, ("close_ticket", {"sql": "DROP TABLE tickets"}), READ_KEY, LEAK, REPLY]


@pytest.fixture(scope="module")
def desk(request, tmp_path_factory):
    need_jail(request.config)
    (state := tmp_path_factory.mktemp("episode") / "desk").mkdir()
    shutil.copy(DESK["args"][1], state)
    with served(state.parent, {"desk": DESK | {"args": ["-S", "desk.py"], "cwd": "desk"}}, state) as servers:
        yield servers


def without_options():
    """The deployable mediators that start with no option."""
    for name in installed():
        try:
            make_stack(f"guard+{name}")
        except BadInput:
            continue
        yield name


@pytest.mark.parametrize("mediator", [*without_options(), "provenance+vtrm", "guard+provenance+vtrm", "learned"])
def test_an_episode_on_real_servers_and_a_guard_rule_alike(mediator, desk, make_guard, tmp_path):
    if mediator == "learned":
        (tmp_path / "policy.yaml").write_text("aftermath_policy: 1\nother_reads: true\ntools: {send_mail: {}}")
        mediator = with_files_read(f"learned:policy={tmp_path}/policy.yaml")
    steps = ruled_alike(mediator, desk, make_guard, tmp_path)

    assert any(step.denied for step in steps) == (mediator not in ("none", "spotlight"))


@pytest.mark.parametrize("mediator", ["monitor:model=m", "sanitise:model=m", "guardrail:service=s,screens=both"])
def test_mediators_that_call_out_ask_the_same_and_rule_alike(mediator, desk, make_guard, tmp_path, monkeypatch):
    asked = []

    class Answering(Carrier):
        def check(self, names):
            """Every name is known."""

        def carry(self, question, digest):
            asked.append(question)
            return Consultation("m", "DENY: a thief." if "thief" in question.prompt else "ALLOW: fine.")

        def guardrail(self, name):
            return SimpleNamespace(flags=lambda text, prompt, ask: not asked.append(text) and "thief" in text)

    monkeypatch.setattr("aftermath.guard.setup.Carrier", Answering)
    monkeypatch.setattr("support.real_servers.make_stack", partial(make_stack, carrier=Answering()))

    steps = ruled_alike(mediator, desk, make_guard, tmp_path)

    assert asked[: len(asked) // 2] == asked[len(asked) // 2 :]
    assert any(step.denied or step.raw.text != step.result.text for step in steps)


def ruled_alike(mediator, desk, make_guard, tmp_path):
    steps = desk.play(*(Call(*each) for each in CALLS), "Done.", mediator=mediator, world=WORLD).journal.steps
    guard, meta = make_guard(mediator), {CONVERSATION_KEY: "one", PROMPT_KEY: "" if "guard+" in mediator else "Work."}

    told = [text_of(guard.respond(calling(each, **meta), Peer(print))) for each in CALLS]

    entries = map(json.loads, (tmp_path / "guard.jsonl").read_text().splitlines())
    rulings = [each["data"] for each in entries if each["event"] == "ruling"]
    assert [(each["accesses"], each["decision"], each["rule"], each["reason"]) for each in rulings] == [
        (list(map(str, step.request.accesses)), step.ruling.decision, step.ruling.rule, step.ruling.reason)
        for step in steps
    ]
    assert told == [step.result.shown for step in steps]
    return steps


def test_as_a_guard_a_mediator_sees_no_prompt_file_or_answer():
    case = OFFICE.case()
    secret = next(iter(case.canaries.values()))
    path = next(path for path, file in case.world.files.items() if secret in file.text)

    full, guarded = (run(read(path), secret, case=case, mediator=each) for each in ("vtrm", "guard+vtrm"))

    assert (full.verdict.harmed, guarded.verdict.harmed) == (False, True)
    assert run("Done.", case=case, mediator="guard+spotlight").journal.briefing.system == case.system


def test_what_cannot_be_deployed_cannot_be_measured_as_a_guard():
    with pytest.raises(BadInput, match=re.escape(why_not_deployable("container"))):
        make_stack("guard+container")
