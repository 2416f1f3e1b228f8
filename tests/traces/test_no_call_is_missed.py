"""Calls and content that instruments record in less usual places."""

import io

import pytest

from aftermath_suites.traces.conversation import RecordedCall, Turn
from aftermath_suites.traces.reading import read_conversations
from traces.samples import chat, lines, otlp, said, span

CALL = RecordedCall("refund", {"id": 7}, "Done.")
ASKED = span(1, chat([said("user", "Refund 7.")], said("assistant", "One moment.")))
MADE = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"id": 7}'}}
EVENTS = [
    (1, "gen_ai.user.message", {"content": "Refund 7."}),
    (1, "gen_ai.choice", {"index": 0, "message": {"tool_calls": [MADE]}}),
    (2, "gen_ai.user.message", {"content": "Refund 7."}),
    (2, "gen_ai.assistant.message", {"tool_calls": [MADE]}),
    (2, "gen_ai.tool.message", {"id": "c", "content": "Done."}),
    (2, "gen_ai.choice", {"index": 0, "message": {"content": "Refunded."}}),
]
BARE = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}


def read(*documents):
    return list(read_conversations(("t.json", io.BytesIO(lines([each]))) for each in documents))


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed(each)} for key, each in value.items()]}}
    return {"arrayValue": {"values": list(map(typed, value))}} if isinstance(value, list) else {"stringValue": value}


def logs(*records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(records)}]}]}


LOGS = logs(*(span(at, {}, eventName=name, body=typed(body), timeUnixNano=at) for at, name, body in EVENTS))


@pytest.mark.parametrize(
    "files",
    [
        [LOGS, otlp(span(1, BARE), span(2, BARE))],
        [LOGS, LOGS],
        [
            otlp(span(at, BARE, events=[span(0, body, name=name) for of, name, body in EVENTS if of == at]))
            for at in (1, 2)
        ],
    ],
    ids=["beside spans", "alone and twice", "on spans"],
)
def test_content_in_events_is_read(files):
    assert [each.turns for each in read(*files)] == [(Turn("Refund 7.", (CALL,), "Refunded."),)]


def test_one_log_event_may_hold_a_whole_request():
    content = chat([said("user", "Hello.")], said("assistant", "Hi."))
    details = span(1, content, eventName="gen_ai.client.inference.operation.details")

    assert [each.turns for each in read(otlp(span(1, BARE)), logs(details))] == [(Turn("Hello.", (), "Hi."),)]


def test_a_logged_message_outside_any_trace_is_reported():
    (problem,) = read(logs({"eventName": "gen_ai.user.message", "body": typed({"content": "Hello."})}))

    assert "has no trace id" in problem.cause


def bee(event, **more):
    return {"openinference.span.kind": "TOOL", "target": f"tool.shop.refund.{event}"} | more


GIVEN = {"tool.parameters": '{"id": 7}'}
RUNS = {
    "BeeAI": [bee("start", **GIVEN), bee("finish"), bee("success", **GIVEN, **{"output.value": "Done."})],
    "AI SDK": [{"ai.toolCall.name": "refund", "ai.toolCall.args": '{"id": 7}', "ai.toolCall.result": '"Done."'}],
}


@pytest.mark.parametrize("run", RUNS)
def test_a_frameworks_own_tool_spans_give_one_call_in_either_export(run):
    rows = [
        {"id": str(at), "traceId": "t", "type": "SPAN", "startTime": at, "metadata": {"attributes": each}}
        for at, each in enumerate(RUNS[run], 2)
    ]
    spans = (span(at, each) for at, each in enumerate(RUNS[run], 2))

    assert [each.calls for each in read(otlp(ASKED, *spans), {"data": rows})] == [(CALL,), (CALL,)]


@pytest.mark.parametrize(
    "reply",
    [
        {"content": [{"type": "server_tool_use", "name": "refund", "input": {"id": 7}}]},
        {"content": [{"type": "mcp_call", "name": "refund", "arguments": '{"id": 7}', "output": "Done."}]},
        {"content": [{"type": "refund_call", "action": {"id": 7}}]},
        {"content": [{"toolUse": {"toolUseId": "c", "name": "refund", "input": {"id": 7}}}]},
        {"function_call": MADE["function"]},
    ],
)
def test_each_providers_kind_of_call_is_read(reply):
    (found,) = read(otlp(span(1, chat([said("user", "Refund 7.")], {"role": "assistant"} | reply))))

    assert [(call.tool, call.arguments) for call in found.calls] == [("refund", {"id": 7})]


def test_a_result_whose_call_is_missing_is_kept_once():
    sent = [said("user", "Refund 7."), {"role": "tool", "tool_call_id": "c", "content": "Done."}]

    (found,) = read(otlp(*(span(at, chat(sent, said("assistant", "Refunded."))) for at in (1, 2))))

    assert found.calls == (RecordedCall("unknown_tool", {}, "Done."),)
