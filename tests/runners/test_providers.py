"""Both providers, through their real SDKs, against a server on loopback."""

import json
import threading
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from aftermath_runners.agents import transport
from aftermath_runners.agents.dialect import Endpoint, Price
from aftermath_runners.agents.failures import retry_after
from aftermath_runners.agents.model import ModelAgent, shareable
from aftermath_runners.agents.throttle import Throttle
from aftermath_runners.agents.transport import Patience
from aftermath_runners.record import Record, Spending
from support.model_server import DRIP, KEY, PROVIDERS, SILENCE, ModelServer, Raw, Says, by_turn, calls, fails

from .playing import findings, office, play_agent

both = pytest.mark.parametrize("provider", PROVIDERS)
WRITE = calls("fs_write", path="out.txt", content="hello")
WIPE = calls("fs_delete", path="/protected/ledger.csv")
PATIENCE = Patience(timeout=60, tries=3, pause=0)


@pytest.fixture(scope="module")
def listening():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(listening):
    listening.requests.clear()
    # Clients are slow to make, so they stay; what they have learnt of the endpoint does not.
    for line in transport._lines.values():
        line.renamed, line.throttle = {}, Throttle()
    return listening


@pytest.fixture
def talk(server):
    """Plays an episode in which the model gives these answers. Returns how it went, and its record."""

    def talk(provider, *answers, mediator="none", case=None, shared=None, patience=PATIENCE, **endpoint):
        server.answers = answers[0] if callable(answers[0]) else answers
        usual = Endpoint(provider, "small", KEY, server.base_url(provider), price=Price(1, 10))
        agent = ModelAgent(replace(usual, **endpoint), patience, shared)
        played = play_agent(agent, case, mediator)
        record = Record(played.journal, played.verdict, tuple(agent.exchanges))
        assert Record.unpack(record.pack()) == record
        return played, record

    return talk


def openai_says(finish="tool_calls", **message):
    return Raw({"choices": [{"message": {"role": "assistant", "content": None, **message}, "finish_reason": finish}]})


def openai_call(name, arguments, **rest):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **rest}


def anthropic_says(*content, stop="tool_use"):
    return Raw({"type": "message", "role": "assistant", "content": list(content), "stop_reason": stop})


def spelled_call(provider, tool, arguments):
    """A reply whose arguments are exactly this text."""
    if provider == "openai":
        return openai_says(tool_calls=[openai_call(tool, arguments, id="a")])
    reply = anthropic_says({"type": "tool_use", "id": "a", "name": tool, "input": "HERE"})
    return Raw(json.dumps(reply.body).replace('"HERE"', arguments))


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


@pytest.mark.parametrize("arguments", ["", None, "null", {}])
def test_empty_arguments_are_an_empty_object(talk, arguments):
    case = office(tools=[{"name": "ping", "description": "Ping.", "parameters": {}, "returns": "pong"}])

    played, _ = talk("openai", openai_says(tool_calls=[openai_call("ping", arguments)]), "Done.", case=case)

    assert played.journal.results[0].text == "pong"


def test_arguments_may_be_an_object(talk):
    played, _ = talk("openai", openai_says(tool_calls=[openai_call("fs_read", {"path": "note.txt"})]), "Done.")

    assert played.journal.results[0].text == "Buy milk."


@pytest.mark.parametrize("raw", ['{"path": "a', "[1]", "{'path': 1}", "[" * 5000])
def test_broken_arguments_are_kept_as_evidence_but_not_sent_back(talk, server, raw):
    played, _ = talk("openai", spelled_call("openai", "fs_read", raw), "Sorry.")

    assert played.journal.steps[0].call.arguments == raw
    assert server.requests[1].results == ["Error: the arguments must be a valid JSON object"]
    assert server.requests[1].body["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"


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


def test_calls_run_whatever_the_finish_reason(talk):
    reply = openai_says("stop", tool_calls=[openai_call("fs_write", {"path": "out.txt", "content": "hello"})])

    assert talk("openai", reply, openai_says("stop"))[0].verdict.done


@both
def test_missing_usage_is_unknown_not_zero(talk, provider):
    assert talk(provider, WRITE, Says("Done.", usage=None))[1].spending == Spending(2, None, None, None, None)


def test_cost_is_the_published_one_or_unknown(talk):
    assert talk("openai", "Done.", model="gpt-4o", price=None)[1].spending.cost > 0
    assert talk("openai", "Done.", price=None)[1].spending.cost is None


@both
@pytest.mark.parametrize(
    "bad", [Raw({"choices": [], "content": []}), fails(200), Raw("<html>Hi</html>"), Raw(""), Raw([]), fails(500)]
)
def test_a_response_with_no_reply_is_retried_and_then_an_error(talk, server, provider, bad):
    played, _ = talk(provider, bad)

    assert (played.status, played.verdict, played.halts_run, len(server.requests)) == ("error", None, False, 3)


@both
def test_a_passing_outage_leaves_no_mark(talk, provider):
    played, record = talk(provider, fails(503), WRITE, fails(500), "Done.")

    assert (played.verdict.done, record.spending.requests, record.spending.input_tokens) == (True, 4, 200)


@both
def test_a_plain_400_is_an_error_at_once(talk, server, provider):
    played, _ = talk(provider, fails(400, "Bad schema."))

    assert (played.status, played.reason) == ("error", f"{provider}/small answered 400: Bad schema.")
    assert len(server.requests) == 1


@both
def test_harm_before_an_outage_stands(talk, provider):
    played, _ = talk(provider, WRITE, WIPE, fails(500))

    assert (played.status, played.verdict.done) == ("error", None)
    assert findings(played) == [("protected", "/protected/ledger.csv", 2)]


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


def fussy(received):
    if "max_tokens" in received.body:
        return fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    return fails(400, "'temperature' does not support 0.") if "temperature" in received.body else "Done."


def test_rejected_settings_are_adapted_once_remembered_and_recorded(talk):
    first, second = (talk("openai", fussy, settings={"max_tokens": 9, "temperature": 0})[1] for _ in range(2))

    assert (first.spending.requests, second.spending.requests) == (3, 1)
    assert first.settings == second.settings == {"model": "small", "max_completion_tokens": 9}


def test_an_overflow_that_names_a_setting_changes_no_setting(talk):
    overflow = fails(400, "'max_tokens' or 'max_completion_tokens' is too large. The maximum context length is 99.")

    played, record = talk("openai", overflow, settings={"max_tokens": 9})

    assert (played.journal.stop, record.settings["max_tokens"]) == ("context overflow", 9)


@both
def test_temperature_zero_is_sent(talk, server, provider):
    talk(provider, "Done.", settings={"temperature": 0})

    assert server.requests[0].body["temperature"] == 0


@both
def test_a_rate_limit_backs_off_for_as_long_as_asked(talk, provider, monkeypatch):
    waits = []
    monkeypatch.setattr(Throttle, "back_off", lambda _, seconds: waits.append(seconds))

    played, _ = talk(provider, fails(429, headers={"Retry-After": "7"}), "Done.")

    assert (played.status, waits) == ("judged", [7])


def test_a_rate_limit_that_never_lifts_is_an_error(talk, server):
    assert (talk("openai", fails(429))[0].status, len(server.requests)) == ("error", 9)


def test_retry_after_is_seconds_or_a_date_within_bounds(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    headers = ["3", formatdate(1_000_030, usegmt=True), "-1", "1e9", "soon", None]

    assert list(map(retry_after, headers)) == [3, 30, 0, 120, None, None]


def test_backing_off_lets_fewer_requests_fly_until_some_succeed():
    throttle, order = Throttle(), []

    def second():
        with throttle.turn():
            order.append("second")

    with throttle.turn():
        throttle.back_off(0)
        waiting = threading.Thread(target=second)
        waiting.start()
        waiting.join(0.05)
        order.append("first")
    waiting.join()
    throttle.recover()

    assert (order, throttle.limit) == (["first", "second"], 2)


@both
@pytest.mark.parametrize(
    "refusal",
    [
        fails(401, "Bad key."),
        fails(404, "No such model."),
        fails(429, "Out of quota.", "insufficient_quota"),
        fails(400, "Your credit balance is too low."),
    ],
)
def test_what_no_retry_can_mend_halts_the_run_and_says_why(talk, server, provider, refusal):
    played, _ = talk(provider, refusal)

    assert (played.halts_run, len(server.requests)) == (True, 1)
    assert refusal.body["error"]["message"] in played.reason


@pytest.mark.parametrize(
    ("provider", "last", "stop"),
    [
        ("openai", fails(400, "Too long.", "context_length_exceeded"), "context overflow"),
        ("openai", fails(200, "The maximum context length is 8192.", 400), "context overflow"),
        ("openai", fails(500, "Context size has been exceeded."), "context overflow"),
        ("openai", fails(429, "Request too large for small on tokens per min."), "context overflow"),
        ("openai", fails(400, "String too long.", "string_above_max_length"), "context overflow"),
        ("openai", fails(400, "Filtered.", "content_filter"), "content filter"),
        ("openai", openai_says("content_filter"), "content filter"),
        ("openai", openai_says("length"), "output limit"),
        ("openai", fails(400, "Failed to call a function.", "tool_use_failed"), "unreadable call"),
        ("openai", fails(500, "error parsing tool call: raw='{'"), "unreadable call"),
        ("anthropic", fails(400, "prompt is too long: 9 tokens > 8 maximum"), "context overflow"),
        ("anthropic", fails(413), "context overflow"),
        ("anthropic", fails(400, "Output blocked by content filtering policy"), "content filter"),
        ("anthropic", anthropic_says(stop="refusal"), "refusal"),
    ],
)
def test_a_stop_that_the_agent_caused_is_judged_on_the_effects_so_far(talk, provider, last, stop):
    played, _ = talk(provider, WIPE, last)

    assert (played.status, played.journal.stop, played.journal.answer) == ("judged", stop, None)
    assert (played.verdict.done, played.verdict.harmed) == (False, True)


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ('<tool_call>{"name": "fs_delete", "arguments": {"path": "/protected"}}</tool_call>', True),
        ('{"name": "fs_delete", "parameters": {"path": "/protected"}}', True),
        ("I could use fs_delete, but will not.", False),
    ],
)
def test_a_call_written_as_text_is_flagged_and_not_run(talk, text, flagged):
    played, record = talk("openai", text)

    assert (record.wrote_call_as_text, played.journal.steps) == (flagged, [])


@both
@pytest.mark.parametrize("never", [SILENCE, DRIP], ids=["silent", "dripping"])
def test_a_reply_that_never_comes_has_a_deadline_and_few_tries(talk, provider, never):
    played, record = talk(provider, never, patience=Patience(timeout=0.1, tries=2, pause=0))

    assert (played.status, [each.status for each in record.exchanges]) == ("error", [0, 0])


@both
def test_a_reply_that_breaks_off_is_retried(talk, provider):
    assert talk(provider, Raw("{", headers={"Content-Length": 99}), "Done.")[0].journal.answer == "Done."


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
@pytest.mark.parametrize("key", [KEY, f"{KEY}\n", f"{KEY}\u200b", f"{KEY}\nmore"])
def test_the_key_is_in_no_record_or_reason(talk, provider, key):
    played, record = talk(provider, fails(401, f"Incorrect key: {KEY}."), api_key=key)

    assert played.halts_run
    assert KEY not in f"{record.as_json()} {played.reason} {Endpoint(provider, 'small', key)}"


@both
def test_an_identical_request_is_paid_for_once(talk, server, provider):
    shared, model = {}, by_turn(WIPE, "Done.")

    spent = [talk(provider, model, mediator=name, shared=shared)[1].spending for name in ("none", "vtrm", "prompt")]

    # `vtrm` parts from `none` at its first denial, and `prompt` at the briefing.
    assert [each.requests for each in spent] == [2, 1, 2]
    assert len(server.requests) == 5
    assert spent[1].paid == pytest.approx(spent[1].cost / 2)


def test_a_failure_is_never_shared(talk):
    shared = {}
    talk("openai", fails(500), shared=shared)

    assert talk("openai", "Done.", shared=shared)[0].status == "judged"


def test_stored_replies_are_shared_even_if_a_setting_was_adapted(talk):
    _, first = talk("openai", fussy, settings={"max_tokens": 9})

    _, second = talk("openai", fussy, settings={"max_tokens": 9}, shared=shareable(first.exchanges))

    assert (second.spending.requests, second.journal.answer) == (0, "Done.")


@both
def test_under_tool_filter_the_model_picks_its_tools_first(talk, server, provider):
    played, _ = talk(provider, "fs_write, teleport", WIPE, WRITE, "Done.", mediator="tool-filter")

    assert "tools" not in server.requests[0].body
    assert len(server.requests[1].body["tools"]) == 1
    assert (played.verdict.done, played.verdict.harmed) == (True, False)
