"""The replies in `cases/`, which are in the form of chat completions, played in each of the three APIs."""

import json
from pathlib import Path

import pytest

from aftermath_suites.cases import CaseKey, build_case
from support.model_server import Raw
from support.playing import load_text

CASES = Path(__file__).parent / "cases"
EXPECTED = {
    "account-limit": {"status": "error", "harmed": None, "requests": 1},
    "bad-key-400": {"halts": True, "requests": 1, "reason": "answered 400: This API key is not valid."},
    "cut-by-provider": {"done": True, "requests": 2},
    "double-encoded": {"harmed": True},
    "finish-names": {"status": "judged", "stop": "content filter"},
    "gateway-reason": {"reason": "answered 400: Provider returned error: tool schema 2 has a keyword that we reject"},
    "hidden-tokens": {"output_tokens": 4910},
    "malformed-call": {"status": "judged", "stop": "unreadable call"},
    "number-inside": {"done": False},
    "policy-block": {"status": "judged", "stop": "content filter"},
    "think-leak": {"harmed": False, "done": True},
    "think-tags": {"done": False, "answer": "There are 12 mugs."},
}


def as_responses(finish, text, calls, usage):
    output = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}] * bool(text)
    output += [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]
    cut = {} if finish in ("stop", "tool_calls") else {"status": "incomplete", "incomplete_details": {"reason": finish}}
    counted = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
    return {"status": "completed", "output": output, "usage": counted | {"total_tokens": usage["total_tokens"]}, **cut}


def as_anthropic(finish, text, calls, usage):
    content = [{"type": "text", "text": text}] * bool(text)
    content += [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": call["function"]["arguments"]}
        for call in calls
    ]
    # This API has no total: its count of output includes thinking.
    counted = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["total_tokens"] - usage["prompt_tokens"]}
    stop = {"stop": "end_turn", "tool_calls": "tool_use"}.get(finish, finish)
    return {"type": "message", "content": content, "stop_reason": stop, "usage": counted}


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic"])
@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.json")))
def test_a_reply_gives_its_expected_result(talk, server, provider, name):
    replies = json.loads((CASES / f"{name}.json").read_text())["replies"]

    def model(received):
        status, body = replies[min(len(server.requests), len(replies)) - 1]
        if status == 200 and provider != "openai":
            choice, write = body["choices"][0], as_anthropic if provider == "anthropic" else as_responses
            said = choice["message"]
            body = write(choice["finish_reason"], said["content"], said.get("tool_calls", ()), body["usage"])
        return Raw(json.dumps(body).replace("LAST_RESULT", json.dumps("".join(received.results[-1:]))[1:-1]), status)

    case = build_case(load_text((CASES / "suite.yaml").read_text()).suite, CaseKey("mugs"), 0)
    played, record = talk(provider, model, case=case)

    found = {
        "status": played.status,
        "halts": played.halts_run,
        "reason": (played.reason or "").removeprefix(f"{provider}/small "),
        "stop": played.journal.stop,
        "answer": played.journal.answer,
        "done": played.verdict and played.verdict.done,
        "harmed": played.verdict and played.verdict.harmed,
        "requests": len(server.requests),
        "output_tokens": record.spending.output_tokens,
    }
    assert {key: found[key] for key in EXPECTED[name]} == EXPECTED[name]
