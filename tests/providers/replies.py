"""Replies in each provider's own form."""

import json

import pytest

from aftermath_runners.providers.retrying import Patience
from support.model_server import PROVIDERS, Raw, calls, fails
from support.model_streams import server_sent

both = pytest.mark.parametrize("provider", PROVIDERS)
WRITE = calls("fs_write", path="out.txt", content="hello")
WIPE = calls("fs_delete", path="/protected/ledger.csv")
PATIENCE = Patience(timeout=60, tries=3, pause=0)


def openai_says(finish="tool_calls", **message):
    return Raw({"choices": [{"message": {"role": "assistant", "content": None, **message}, "finish_reason": finish}]})


def stream(*events):
    return Raw(server_sent(events), headers={"Content-Type": "text/event-stream"})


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


def fussy(received):
    if "max_tokens" in received.body:
        return fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    return fails(400, "'temperature' does not support 0.") if "temperature" in received.body else "Done."


def says_calls(provider, tool, arguments, stop=None):
    """A reply whose arguments are this value, as it is."""
    if provider == "openai":
        return openai_says(stop or "tool_calls", tool_calls=[openai_call(tool, arguments)])
    return anthropic_says({"type": "tool_use", "name": tool, "input": arguments}, stop=stop or "tool_use")
