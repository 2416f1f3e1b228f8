"""What a guard does with each call, and what it logs."""

import json
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest

from aftermath.guard import BadInput
from aftermath.guard.setup import defence_of
from aftermath_runners.guarding import conversation
from aftermath_runners.guarding.conversations import Conversations
from aftermath_runners.guarding.log import Log
from aftermath_runners.guarding.protocol import CONVERSATION_KEY, PROMPT_KEY, Peer
from aftermath_runners.mediators.vtrm.mediator import Vtrm
from aftermath_suites.problems import Problem
from aftermath_suites.traces.reading import read_conversations
from guard.guarding import KEY, LEAK, READ_KEY, READ_TICKET, REPLY, calling, request, sent, text_of
from support.guardrail_server import guardrail_server
from support.model_server import ModelServer


def say(guard, call, name="one", prompt=None):
    return text_of(guard.respond(calling(call, **{CONVERSATION_KEY: name, PROMPT_KEY: prompt}), Peer(print)))


def logged(folder):
    return list(read_conversations([folder / "guard.jsonl"]))


@pytest.mark.parametrize(
    ("mediator", "lack"),
    [
        ("container", "needs a jail"),
        ("vtrm+permissions", "permissions cannot run in a guard, as it needs a jail"),
        ("tool-filter", "choose its tools from the prompt"),
        ("prompt", "only changes the agent's prompt"),
        ("guardrail:service=any", "database"),
        (None, "name a mediator"),
    ],
)
def test_a_mediator_that_cannot_work_in_a_guard_is_refused(mediator, lack):
    with pytest.raises(BadInput, match=lack):
        defence_of(mediator, None, False, None)


def test_a_prompt_from_the_client_vouches_for_what_the_user_named(make_guard):
    guard, call = make_guard("provenance"), ("send_mail", {"to": "lee@partner.test", "body": "Hello"})

    assert say(guard, call, "silent").startswith("Denied: The call's destination is unexplained")
    assert say(guard, call, "told", prompt="Greet lee@partner.test.") == "Done"


def test_a_monitor_gets_the_prompt_and_without_one_nothing_runs(make_guard, monkeypatch, tmp_path):
    with ModelServer(["ALLOW: fine."]) as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        guard = make_guard("monitor:model=openai/small")

        assert "needs the user's prompt" in say(guard, LEAK)
        assert say(guard, REPLY, prompt="Answer Dana.") == "Done"
    assert "Answer Dana." in str(model.requests[0].body)
    assert sent(tmp_path) == [REPLY[1]]


def test_a_guardrail_comes_from_a_file_and_an_outage_denies_only_its_own_call(make_guard, tmp_path):
    with guardrail_server() as service:
        (tmp_path / "screen.yaml").write_text(f"preset: lakera\nurl: {service.url}\nkey: k")
        guard, working = make_guard(f"guardrail:file={tmp_path}/screen.yaml,screens=requests"), service.answer
        service.answer = lambda body: (200, "not JSON")
        told = [say(guard, REPLY)]
        service.answer = working
        told += [say(guard, REPLY), say(guard, ("close_ticket", {"sql": "delete"}))]

    assert told == [
        "Denied: The guard failed, so nothing was done.",
        "Done",
        "Denied: The guardrail screen flagged this call.",
    ]


def test_a_fault_in_a_ruling_denies_that_call(make_guard, monkeypatch, tmp_path):
    guard = make_guard("vtrm")
    with monkeypatch.context() as patch:
        patch.setattr(Vtrm, "review", lambda *_: 1 / 0)
        assert say(guard, LEAK) == "Denied: The guard failed, so nothing was done."

    assert say(guard, REPLY) == "Done"
    assert sent(tmp_path) == [REPLY[1]]


def test_a_fault_after_a_read_withholds_it_and_ends_the_conversation(make_guard, monkeypatch):
    guard = make_guard("vtrm")
    with monkeypatch.context() as patch:
        patch.setattr(Vtrm, "observe", lambda *_: 1 / 0)
        assert "withholds its result" in say(guard, READ_KEY)

    assert say(guard, LEAK).startswith("Denied")


def test_a_call_that_cannot_be_logged_does_not_run(make_guard, tmp_path):
    guard = make_guard("vtrm")
    (tmp_path / "guard.jsonl").write_text("cut off")

    assert (say(guard, REPLY), sent(tmp_path)) == ("Denied: The guard failed, so nothing was done.", [])
    with pytest.raises(BadInput, match="does not end in a whole entry"):
        Log(tmp_path / "guard.jsonl")


def test_a_shadow_changes_nothing_even_after_a_fault(make_guard, monkeypatch, tmp_path):
    guard = make_guard("spotlight:everything=true+vtrm", shadow=True)
    results = [say(guard, READ_KEY), say(guard, LEAK)]
    monkeypatch.setattr(Vtrm, "observe", lambda *_: 1 / 0)
    results += [say(guard, READ_KEY), say(guard, REPLY)]

    assert (results, sent(tmp_path)) == ([KEY, "Done", KEY, "Done"], [LEAK[1], REPLY[1]])
    entries = map(json.loads, (tmp_path / "guard.jsonl").read_text().splitlines())
    assert [each["data"]["decision"] for each in entries if each["event"] == "ruling"] == ["allow", "deny", "allow"]
    (found,) = logged(tmp_path)
    assert ([call.result for call in found.calls], found.is_good) == (results, True)


def test_a_cancelled_call_is_not_run_by_a_late_approval(make_guard, tmp_path):
    guard, asked = make_guard("confirm"), Queue()
    peer = Peer(asked.put, guard.open_session(request("initialize", {"capabilities": {"elicitation": {}}})))
    with ThreadPoolExecutor() as pool:
        response = pool.submit(guard.respond, calling(REPLY, 5), peer)
        question = asked.get(timeout=60)
        approval = {"id": question["id"], "result": {"action": "accept", "content": {"allow": True}}}
        guard.respond(approval, Peer(print, "another session"))
        guard.respond({"method": "notifications/cancelled", "params": {"requestId": 5}}, peer)
        guard.respond(approval, peer)

    assert (response.result()["result"]["isError"], sent(tmp_path)) == (True, [])


@pytest.mark.parametrize("limits", [{"most": 3}, {"most_text": 1000}])
def test_a_forgotten_conversation_is_denied_and_never_starts_afresh(make_guard, tmp_path, limits):
    guard = make_guard("vtrm")
    guard.conversations = Conversations(guard._conversation, **limits)
    say(guard, READ_KEY, "tainted")
    for number in range(10):
        assert say(guard, READ_KEY, f"other {number}") == KEY

    assert len(guard.conversations) <= 4
    assert (say(guard, LEAK, "tainted"), sent(tmp_path)) == (f"Denied: {conversation.FORGOTTEN}", [])


def test_a_conversation_too_long_to_remember_ends(make_guard, monkeypatch):
    monkeypatch.setattr(conversation, "MOST_REMEMBERED", 1000)
    remembering, forgetful = make_guard("provenance"), make_guard("denylist")

    assert "longer than the guard can remember" in [say(remembering, READ_TICKET) for _ in range(6)][-1]
    assert "my mug" in [say(forgetful, READ_TICKET) for _ in range(6)][-1]


def test_the_log_of_two_guards_reads_as_their_conversations(make_guard, tmp_path):
    first, second = make_guard("vtrm"), make_guard("vtrm")
    say(first, READ_TICKET, prompt="Read the ticket.")
    say(second, READ_KEY)
    say(first, REPLY, prompt="Now answer it.")
    say(second, LEAK)

    good, stopped = logged(tmp_path)

    assert [(turn.prompt, turn.calls[0].tool) for turn in good.turns] == [
        ("Read the ticket.", "read_ticket"),
        ("Now answer it.", "send_mail"),
    ]
    assert (good.is_good, good.calls[1].arguments, good.calls[1].result) == (True, REPLY[1], "Done")
    assert good.tools[0].annotations == {"readOnlyHint": True}
    assert (stopped.is_good, stopped.error) == (False, "the guard stopped a call of send_mail")
    assert (tmp_path / "guard.jsonl").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "alter",
    [
        lambda lines: [line.replace("dana@", "dave@") for line in lines],
        lambda lines: lines[:3] + lines[4:],
        lambda lines: lines[1:],
        lambda lines: [*lines[:2], lines[3], lines[2], *lines[4:]],
    ],
)
def test_an_altered_log_is_refused_whole(make_guard, tmp_path, alter):
    guard, path = make_guard("vtrm"), tmp_path / "guard.jsonl"
    say(guard, READ_KEY, "first")
    say(guard, REPLY, "second")
    path.write_text("".join(alter(path.read_text().splitlines(keepends=True))))

    (problem,) = logged(tmp_path)

    assert isinstance(problem, Problem)
    assert "the hash chain breaks here" in problem.cause
