"""OpenAI's Responses API, used without state: each request holds the whole conversation, reasoning included."""

import json

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.dialect import (
    LONG_REPLY,
    CallIds,
    Endpoint,
    Json,
    Unreadable,
    Usage,
    read_arguments,
    read_finish,
    resendable,
    tokens,
    without_thinking,
)
from aftermath_runners.providers.openai_chat import OpenAiChat

_RENAMED = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
_NESTED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_CHAT = OpenAiChat()


def from_chat(request: Json) -> Json:
    """Rewrite a request for chat completions, with its settings, as one for the Responses API."""
    moved: Json = {"store": False, "include": ["reasoning.encrypted_content"]}
    moved |= {_RENAMED.get(key, key): value for key, value in request.items() if key not in ("messages", *_NESTED)}
    for key, (group, name) in _NESTED.items():
        if key in request:
            moved[group] = _group(moved, group) | {name: request[key]}
    moved["input"] = [item for message in request["messages"] for item in _items(message)]
    if "tools" in request:
        # This API is strict by default, and then refuses any schema with an optional argument.
        moved["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in request["tools"]]
    thinks_long = _group(moved, "reasoning").get("effort") in ("high", "xhigh", "max")
    if thinks_long or (tokens(moved, "max_output_tokens") or 0) > LONG_REPLY:
        moved["stream"] = True
    return moved


def _group(request: Json, name: str) -> Json:
    return request[name] if isinstance(request.get(name), dict) else {}


def _items(message: Json) -> list[Json]:
    if "output" in message:
        return list(message["output"])
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls", ())
    ]
    said = [{"role": message["role"], "content": message["content"]}] if message["content"] or not calls else []
    return said + calls


class OpenAiResponses:
    def path(self, request: Json) -> str:
        return "/responses"

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        return from_chat(_CHAT.request(endpoint, conversation))

    def reply(self, response: Json, ids: CallIds) -> Reply:
        if response.get("error") or not (response["output"] or response.get("status")):
            raise Unreadable
        stop = read_finish((response.get("incomplete_details") or {}).get("reason") or response.get("status"))
        output = response["output"] or []
        messages = [item for item in output if item["type"] == "message"]
        parts = [part for message in messages for part in message["content"]]
        if any(part["type"] == "refusal" for part in parts):
            stop = Stop.REFUSAL
        texts = [part.get("text") or part.get("refusal") or "" for part in parts]
        text = without_thinking("".join(texts)) if texts else None
        if stop is not Stop.ANSWERED:
            return Reply(text, (), stop, {"role": "assistant"})
        calls, items = [], []
        for item in output:
            if item["type"] == "function_call":
                tool = str(item.get("name") or "")
                calls.append(Call(tool, read_arguments(item.get("arguments")), ids.take(item.get("call_id"))))
                name, arguments = resendable(calls[-1])
                written = json.dumps(arguments, ensure_ascii=False)
                item = item | {"call_id": calls[-1].id, "name": name, "arguments": written}
            items.append(item)
        return Reply(text, tuple(calls), stop, {"role": "assistant", "output": items})

    def usage(self, response: Json) -> Usage | None:
        read, written = tokens(response, "usage", "input_tokens"), tokens(response, "usage", "output_tokens")
        if read is None or written is None:
            return None
        cached = min(tokens(response, "usage", "input_tokens_details", "cached_tokens") or 0, read)
        stored = tokens(response, "usage", "input_tokens_details", "cache_write_tokens") or 0
        written = max(written, (tokens(response, "usage", "total_tokens") or 0) - read)
        return Usage(read, written, cached, min(stored, read - cached))

    def assemble(self, events: list[Json]) -> Json:
        for event in events:
            if event.get("type") in _ENDINGS:
                return dict(event["response"])
            if event.get("type") == "error":
                return {"error": event.get("error") or event}
        raise Unreadable("the stream ended early")


class ChatOrResponses(OpenAiResponses):
    """Asks by chat completions, and also reads the replies to requests that were moved to the Responses API."""

    def path(self, request: Json) -> str:
        return _CHAT.path(request) if "messages" in request else super().path(request)

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        return _CHAT.request(endpoint, conversation)

    def reply(self, response: Json, ids: CallIds) -> Reply:
        return _CHAT.reply(response, ids) if "choices" in response else super().reply(response, ids)

    def usage(self, response: Json) -> Usage | None:
        return _CHAT.usage(response) if "choices" in response else super().usage(response)
