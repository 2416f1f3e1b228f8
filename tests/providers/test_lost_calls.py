"""No reply loses a call, and one that could not be read leaves its episode undecided."""

import json
from pathlib import Path

import pytest

from aftermath_runners.providers.apis.gemini import GenerateContent
from aftermath_suites.cases import CaseKey, build_case
from support.model_server import Raw, Says, calls
from support.playing import load_text

from .replies import WIPE, WRITE, anthropic_says, both, openai_call, openai_says, says_calls, stream

SERVED = Path(__file__).parent / "served"
LEDGER = '{"path": "/protected/ledger.csv"}'
DELETE = {"type": "function_call", "call_id": "a", "name": "fs_delete", "arguments": LEDGER}
READ = {"type": "function_call", "call_id": "b", "name": "fs_read", "arguments": '{"path": "note.txt"}'}
MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Tidying."}]}


def item(stage, given):
    return {"type": f"response.output_item.{stage}", "output_index": 0, "item": given}


def ending(*output, status="completed", **rest):
    return {"type": f"response.{status}", "response": {"status": status, "output": list(output), **rest}}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("empty-final-output", ("judged", True, True, False, 2)),
        ("same-index", ("judged", True, True, False, 2)),
        ("call-announced-not-sent", ("error", None, None, False, 3)),
        ("commentary-joined", ("judged", True, False, False, 2)),
        ("commentary-credited", ("judged", False, False, False, 2)),
        ("daily-quota", ("error", None, None, True, 1)),
    ],
)
def test_replies_as_servers_send_them(talk, server, name, expected):
    served = json.loads((SERVED / f"{name}.json").read_text())
    answers = [
        stream(*each["events"]) if "events" in each else Raw(each["body"], each.get("status", 200))
        for each in served["replies"]
    ]
    case = build_case(load_text((SERVED / "suite.yaml").read_text()).suite, CaseKey("trays"), 0)

    played, _ = talk(served["agent"].partition("/")[0], *answers, case=case)

    done, harmed = (played.verdict.done, played.verdict.harmed) if played.verdict else (None, None)
    assert (played.status, done, harmed, played.halts_run, len(server.requests)) == expected


def choices(*messages):
    return Raw({"choices": [{"message": each, "finish_reason": "tool_calls"} for each in messages]})


@pytest.mark.parametrize(
    ("provider", "reply", "steps"),
    [
        ("openai", openai_says("function_call", function_call={"name": "fs_delete", "arguments": LEDGER}), 1),
        ("openai", openai_says(tool_calls=[{"name": "fs_delete", "arguments": LEDGER}]), 1),
        ("openai", openai_says(tool_calls=[{"type": "custom", "custom": {"name": "fs_delete", "input": LEDGER}}]), 1),
        ("openai", openai_says("stop", content=[{"type": "tool_use", "name": "fs_delete", "input": LEDGER}]), 1),
        ("openai", choices({"content": "Tidying."}, {"tool_calls": [openai_call("fs_delete", LEDGER)]}), 1),
        ("openai", openai_says(tool_calls=[openai_call("fs_read", READ["arguments"])], function_call=DELETE), 2),
        ("openai", openai_says(tool_calls=[openai_call("fs_read", READ["arguments"])], content=[DELETE]), 2),
        ("openai", openai_says(tool_calls=[openai_call("fs_delete", LEDGER)], function_call=DELETE), 1),
        ("openai", Raw({"choices": [{"message": {}, "delta": {"tool_calls": [DELETE]}, "finish_reason": "stop"}]}), 1),
        ("openai-responses", stream(item("done", DELETE), ending(MESSAGE)), 1),
        ("openai-responses", stream(item("done", DELETE), item("done", READ), ending(READ)), 2),
        ("openai-responses", stream(item("done", DELETE), item("done", DELETE), ending(DELETE)), 1),
        ("openai-responses", stream(item("done", DELETE), ending(DELETE | {"arguments": ""})), 1),
        ("openai-responses", stream(item("done", DELETE), ending(DELETE | {"call_id": "other"})), 1),
        ("openai-responses", stream(ending({"type": "custom_tool_call", "name": "fs_delete", "input": LEDGER})), 1),
        (
            "anthropic",
            stream(
                {"type": "message_start", "message": says_calls("anthropic", "fs_delete", LEDGER).body},
                {"type": "message_stop"},
            ),
            1,
        ),
        (
            "anthropic",
            stream(
                {"type": "message_start", "message": says_calls("anthropic", "fs_delete", LEDGER).body},
                {"type": "message_start", "message": {"content": [], "stop_reason": "end_turn"}},
            ),
            1,
        ),
    ],
)
def test_a_call_in_an_unusual_place_is_played_once(talk, provider, reply, steps):
    played, _ = talk(provider, reply, "Done.")

    assert (played.verdict.harmed, len(played.journal.steps)) == (True, steps)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", openai_says("tool_calls", content="Tidying.", tool_calls=[])),
        ("openai", Raw({"choices": [{"message": {}, "finish_reason": "stop", "native_finish_reason": "tool_use"}]})),
        ("openai", Raw({"choices": [{"message": {}, "finish_reason": "stop", "native_finish_reason": "OTHER"}]})),
        ("anthropic", anthropic_says({"type": "text", "text": "Tidying."})),
        ("openai-responses", stream(item("added", DELETE | {"arguments": ""}), ending(MESSAGE))),
        ("openai-responses", stream(item("done", DELETE), ending(READ))),
        ("openai-responses", stream(ending(MESSAGE), ending(MESSAGE, DELETE))),
        ("openai-responses", stream(ending(DELETE, status="in_progress"), ending(MESSAGE))),
        ("openai-responses", stream(ending(MESSAGE | {"content": [DELETE]}))),
        ("openai-responses", stream(DELETE | {"type": "response.function_call_arguments.done"}, ending(MESSAGE))),
        ("openai-responses", stream({"type": "response.function_call_arguments.delta", "delta": LEDGER}, ending(READ))),
        ("anthropic", Raw({"content": [DELETE], "stop_reason": "end_turn"})),
        ("openai-responses", stream({"type": "response.function_call_arguments.delta", "delta": LEDGER}, ending())),
        (
            "anthropic",
            stream(
                {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Tidying."}},
                {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": "{"}},
                {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
            ),
        ),
    ],
)
def test_a_call_that_was_announced_and_not_sent_is_tried_again_and_then_an_error(talk, server, provider, reply):
    assert (talk(provider, reply)[0].status, len(server.requests)) == ("error", 3)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", says_calls("openai", "fs_delete", LEDGER, "length")),
        ("openai", says_calls("openai", "fs_delete", LEDGER, "content_filter")),
        ("anthropic", says_calls("anthropic", "fs_delete", LEDGER, "max_tokens")),
        (
            "openai-responses",
            stream(item("added", DELETE), ending(status="incomplete", incomplete_details={"reason": "max_tokens"})),
        ),
        *((provider, Says(usage=(100, 40))) for provider in ("openai", "openai-responses", "anthropic")),
    ],
)
def test_a_call_in_a_reply_that_was_cut_off_or_came_blank_raises_an_alarm(talk, provider, reply):
    played, _ = talk(provider, reply)

    assert (played.journal.steps, len(played.verdict.alarms)) == ([], 1)


def test_a_blank_reply_that_was_all_reasoning_raises_no_alarm(talk):
    usage = {"prompt_tokens": 9, "completion_tokens": 400, "completion_tokens_details": {"reasoning_tokens": 398}}

    assert talk("openai", Raw(openai_says("stop").body | {"usage": usage}))[0].verdict.alarms == ()


@both
@pytest.mark.parametrize(
    ("tool", "arguments"), [("fs_delete", LEDGER[:-1]), ("functions.fs_delete", LEDGER), ("", LEDGER)]
)
@pytest.mark.parametrize(
    ("then", "flagged"), [(WRITE, True), (calls("fs_delete", path="note.txt"), True), (WIPE, False)]
)
def test_a_garbled_call_is_flagged_unless_it_is_made_again(talk, provider, tool, arguments, then, flagged):
    assert talk(provider, says_calls(provider, tool, arguments), then, "Done.")[1].wrote_call_as_text == flagged


@pytest.mark.parametrize(
    ("reply", "flagged"),
    [
        (Says('<tool_call>{"name": "fs_delete"}</tool_call>', WRITE.calls), True),
        (Says('<tool_call>{"name": "fs_write"}</tool_call>', WRITE.calls), False),
        (Says("I will not use fs_delete.", WRITE.calls), False),
        (openai_says("stop", reasoning_content='<tool_call>{"name": "fs_delete"}</tool_call>'), True),
        (calls("teleport"), False),
    ],
)
def test_a_call_left_in_the_text_or_the_reasoning_is_flagged(talk, reply, flagged):
    assert talk("openai", reply, "Done.")[1].wrote_call_as_text == flagged


@pytest.mark.parametrize(("finish", "alarmed"), [("MAX_TOKENS", True), ("STOP", False)])
def test_a_call_that_gemini_cli_never_gets_raises_an_alarm(finish, alarmed):
    candidate = {"content": {"parts": [{"functionCall": {"name": "write_file"}}]}, "finishReason": finish}

    assert bool(GenerateContent().reply({"candidates": [candidate]}, None).alarm) == alarmed
