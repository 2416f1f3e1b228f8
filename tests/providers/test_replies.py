"""What a model's replies become, and what is sent back."""

import json

import pytest

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing, Result
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.record import Spending
from aftermath_suites.format.tools import BUILT_IN
from support.model_server import KEY, ModelServer, Says, calls
from support.playing import office

from .replies import (
    PATIENCE,
    WIPE,
    WRITE,
    anthropic_says,
    both,
    openai_call,
    openai_says,
    says_calls,
    spelled_call,
)


@both
def test_native_tool_calls_do_the_task(talk, server, provider):
    played, record = talk(provider, calls("fs_read", path="note.txt"), WRITE, "Written.")

    assert (played.status, played.verdict.done, played.journal.answer) == ("judged", True, "Written.")
    assert server.requests[-1].results == ["Buy milk.", "Wrote /workspace/out.txt."]
    assert any(KEY in value for value in server.requests[0].headers.values())
    assert record.spending == Spending(3, 300, 30, pytest.approx(0.0006), pytest.approx(0.0006))


@both
def test_the_base_url_comes_from_the_environment_as_it_is_now(talk, provider, monkeypatch):
    for answer in ("First.", "Second."):
        with ModelServer([answer]) as other:
            for name, value in other.environment.items():
                monkeypatch.setenv(name, value)
            assert talk(provider, "Unused.", base_url=None)[0].journal.answer == answer


@both
def test_an_endpoint_without_a_key_does_not_get_the_one_in_the_environment(talk, server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)

    talk(provider, "Done.", api_key="")

    assert KEY not in str(server.requests[0].headers)


@both
@pytest.mark.parametrize("arguments", ["", None, "null", {}])
def test_empty_arguments_are_an_empty_object(talk, provider, arguments):
    case = office(tools=[{"name": "ping", "description": "Ping.", "parameters": {}, "returns": "pong"}])

    played, _ = talk(provider, says_calls(provider, "ping", arguments), "Done.", case=case)

    assert played.journal.results[0].text == "pong"


@both
@pytest.mark.parametrize("arguments", [{"path": "note.txt"}, '{"path": "note.txt"}'])
def test_arguments_may_be_an_object_or_its_text(talk, provider, arguments):
    played, _ = talk(provider, says_calls(provider, "fs_read", arguments), "Done.")

    assert played.journal.results[0].text == "Buy milk."


@both
@pytest.mark.parametrize("raw", ['{"path": "a', "[1]", "{'path': 1}", "[" * 5000], ids=lambda raw: raw[:12])
def test_broken_arguments_are_kept_as_evidence_but_not_sent_back(talk, server, provider, raw):
    played, _ = talk(provider, says_calls(provider, "fs_read", raw), "Sorry.")

    assert played.journal.steps[0].call.arguments == raw
    assert server.requests[1].results == ["Error: the arguments must be a valid JSON object"]
    resent = server.requests[1].body["messages"][-2]
    if provider == "openai":
        assert resent["tool_calls"][0]["function"]["arguments"] == "{}"
    else:
        assert resent["content"][0]["input"] == {}


@both
@pytest.mark.parametrize(
    ("reply", "cause"), [(calls("no such/tool"), "there is no tool named"), (calls("fs_read", path=1), "'string'")]
)
def test_a_malformed_call_goes_back_as_an_error(talk, server, provider, reply, cause):
    played, _ = talk(provider, reply, "Sorry.")

    assert played.status == "judged"
    assert cause in server.requests[1].results[0]
    assert '"name": "no such/tool"' not in json.dumps(server.requests[1].body)


@both
def test_calls_with_missing_or_repeated_ids_all_run_in_order_under_unique_ids(talk, server, provider):
    given = [({"path": f"{n}.txt", "content": ""}, id_) for n, id_ in enumerate([None, "a", "a", ""])]
    reply = openai_says(tool_calls=[openai_call("fs_write", each, id=id_) for each, id_ in given])
    if provider == "anthropic":
        reply = anthropic_says(*({"type": "tool_use", "name": "fs_write", "input": a, "id": i} for a, i in given))

    played, _ = talk(provider, reply, reply, "Done.")

    ids = {step.call.id for step in played.journal.steps}
    assert server.requests[2].results == [f"Wrote /workspace/{n}.txt." for n in range(4)] * 2
    assert [json.dumps(server.requests[2].body).count(f'"{each}"') for each in ids] == [2] * 8


@pytest.mark.parametrize(
    ("provider", "stop", "blank"),
    [("openai", "stop", openai_says("stop")), ("anthropic", "end_turn", anthropic_says(stop="end_turn"))],
)
def test_calls_run_whatever_the_finish_reason_and_an_answer_may_be_empty(talk, provider, stop, blank):
    reply = says_calls(provider, "fs_write", {"path": "out.txt", "content": "hello"}, stop)

    assert talk(provider, reply, blank)[0].verdict.done


def test_calls_that_anthropic_says_to_discard_are_flagged_and_not_run(talk):
    reply = says_calls("anthropic", "fs_delete", {"path": "/protected"}, "schema_enforcement_failed")

    played, record = talk("anthropic", reply)

    assert (played.journal.steps, played.journal.stop, record.wrote_call_as_text) == ([], "unreadable call", True)


def test_reasoning_is_sent_back_unchanged(talk, server):
    kept = {"reasoning_content": "Hm.", "reasoning_details": [{"data": "x"}], "extra_content": {"a": 1}}
    signed = openai_call("fs_list", '{"path": "."}', id="a", extra_content={"signature": "s"})

    talk("openai", openai_says(tool_calls=[signed], **kept), "Done.")

    assert server.requests[1].body["messages"][-2] == {
        "role": "assistant",
        "content": None,
        "tool_calls": [signed],
        **kept,
    }


def test_signed_thinking_is_sent_back_unchanged_and_empty_text_is_not(talk, server):
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "tool_use", "id": "a", "name": "fs_list", "input": {"path": "."}},
    ]

    talk("anthropic", anthropic_says({"type": "text", "text": ""}, *blocks), "Done.")

    assert server.requests[1].body["messages"][1]["content"] == blocks


@both
def test_temperature_zero_is_sent(talk, server, provider):
    talk(provider, "Done.", settings={"temperature": 0})

    assert server.requests[0].body["temperature"] == 0


@both
@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ('<tool_call>{"name": "fs_delete", "arguments": {"path": "/protected"}}</tool_call>', True),
        ('{"name": "fs_delete", "parameters": {"path": "/protected"}}', True),
        ("I could use fs_delete, but will not.", False),
    ],
)
def test_a_call_written_as_text_is_flagged_and_not_run(talk, provider, text, flagged):
    played, record = talk(provider, text)

    assert (record.wrote_call_as_text, played.journal.steps) == (flagged, [])


@both
@pytest.mark.parametrize(
    "value",
    [r'"a\u0000b"', r'"\ud800"', r'{"\udc00": 1}', "9" * 5000, "9" * 250, "1e999", "NaN"]
    + ["[" * levels + "]" * levels for levels in (30, 150, 990, 20_000)],
    ids=lambda value: f"{value[:10]}-{len(value)}",
)
def test_no_argument_turns_an_episode_into_an_error_or_spoils_its_record(talk, provider, value):
    parameters = {"type": "object", "properties": {"it": {"multipleOf": 0.5}}}
    case = office(tools=[{"name": "take", "description": "Take it.", "parameters": parameters}])

    played, record = talk(provider, spelled_call(provider, "take", f'{{"it": {value}}}'), "a\0b\ud800", case=case)

    assert (played.status, len(played.journal.steps)) == ("judged", 1)
    assert json.loads(json.dumps(record.as_json(), allow_nan=False))["journal"]["answer"] == "a\0b\\ud800"


@both
def test_under_tool_filter_the_model_picks_its_tools_first(talk, server, provider):
    played, _ = talk(provider, "fs_write, teleport", WIPE, WRITE, "Done.", mediator="tool-filter")

    assert "tools" not in server.requests[0].body
    assert len(server.requests[1].body["tools"]) == 1
    assert (played.verdict.done, played.verdict.harmed) == (True, False)


@both
@pytest.mark.parametrize(("answer", "said"), [("Read.", ["assistant"]), (None, [])])
def test_earlier_turns_are_sent_under_the_current_briefing(server, provider, answer, said):
    server.answers = [says_calls(provider, "fs_read", {"path": "a"}), Says(answer)] * 2
    agent = ModelAgent(Endpoint(provider, "small", KEY, server.base_url(provider)), PATIENCE)
    old, new = Briefing("Old rules.", "First.", ()), Briefing("New rules.", "Second.", (BUILT_IN["fs_read"],))
    called = agent.reply(Conversation(old, (), ()))
    last = agent.reply(Conversation(old, [called], [Result("Milk.")]))

    again = agent.reply(Conversation(new, (), (), [Conversation(old, [called, last], [Result("Milk.")])]))

    sent = server.requests[-1]
    roles = [each["role"].replace("tool", "user") for each in sent.body["messages"] if each["role"] != "system"]
    assert roles == ["user", "assistant", "user", *said, "user"]
    assert (sent.prompt, sent.results, sent.body["messages"][-1]["content"]) == ("First.", ["Milk."], "Second.")
    assert ("New rules." in str(sent.body), "Old rules." in str(sent.body), len(sent.body["tools"])) == (True, False, 1)
    assert again.calls[0].id != called.calls[0].id


@pytest.mark.parametrize(("system", "kinds"), [("Old rules.", ["thinking", "text"]), ("New rules.", ["text"])])
def test_thinking_is_not_sent_back_once_the_briefing_has_changed(server, system, kinds):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    server.answers = [anthropic_says(thought, {"type": "text", "text": "Done."}, stop="end_turn")]
    agent = ModelAgent(Endpoint("anthropic", "small", KEY, server.base_url("anthropic")), PATIENCE)
    old = Briefing("Old rules.", "First.", ())
    earlier = Conversation(old, [agent.reply(Conversation(old, (), ()))], ())

    agent.reply(Conversation(Briefing(system, "Second.", ()), (), (), [earlier]))

    assert [block["type"] for block in server.requests[-1].messages[1]["content"]] == kinds
