"""Read the tools that a program offers its model, and the calls that come back, in each API."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from aftermath_runners.calls import Call
from aftermath_runners.providers.apis.anthropic_messages import AnthropicMessages
from aftermath_runners.providers.apis.gemini import GenerateContent
from aftermath_runners.providers.apis.openai_chat import OpenAiChat, calls_in, read_call
from aftermath_runners.providers.apis.openai_responses import OpenAiResponses
from aftermath_runners.providers.dialect import Dialect, Json, Unreadable, read_arguments

# The keys of a Responses item that do not hold what the model wrote.
_NOT_ARGUMENTS = ("type", "id", "call_id", "status", "result", "results", "output", "outputs", "container_id")


@dataclass(frozen=True)
class Hosted(Call):
    """A call that the provider has run by itself."""


class _StreamedChat(OpenAiChat):
    def assemble(self, events: list[Json]) -> Json:
        response = {key: value for event in events for key, value in event.items() if value}
        texts, finishes = defaultdict(list), dict[Any, Any]()
        calls: dict[Any, list[Json]] = defaultdict(list)
        latest: dict[tuple[Any, Any], Json] = {}
        for choice in (choice for event in events for choice in event.get("choices") or ()):
            at, delta = choice.get("index", 0), choice.get("delta") or {}
            finishes[at] = choice.get("finish_reason") or finishes.get(at)
            texts[at].append(delta["content"] if isinstance(delta.get("content"), str) else "")
            for piece in filter(None, [*(delta.get("tool_calls") or ()), delta.get("function_call")]):
                place, function = (at, piece.get("index")), piece.get("function") or piece.get("custom") or piece
                call = latest.get(place)
                # Some servers give every call the same index, and only a new name or id shows that another began.
                if call is None or (function.get("name") and call["name"] and piece.get("id") != call["id"]):
                    call = latest[place] = {"id": piece.get("id"), "name": "", "pieces": []}
                    calls[at].append(call)
                call["name"] = call["name"] or function.get("name") or ""
                call["pieces"].append(function.get("arguments") or function.get("input") or "")

        def message(at: Any) -> Json:
            whole = [
                {"id": call["id"], "function": {"name": call["name"], "arguments": "".join(call["pieces"])}}
                for call in calls[at]
            ]
            return {"role": "assistant", "content": "".join(texts[at]), "tool_calls": whole}

        return response | {"choices": [{"message": message(at), "finish_reason": end} for at, end in finishes.items()]}


def _chat_calls(response: Json) -> Iterator[Call]:
    for choice in response["choices"]:
        message = choice.get("message") or {}
        for call in calls_in(message):
            yield Call(*read_call(call), str(call.get("id") or ""))


def _responses_calls(response: Json) -> Iterator[Call]:
    if response.get("status") in ("queued", "in_progress"):
        raise Unreadable
    for item in (each for each in response["output"] or () if each["type"].endswith("_call")):
        if item.get("name"):
            name, arguments = item["name"], read_arguments(item.get("arguments", item.get("input")))
        else:
            name = item["type"].removesuffix("_call")
            arguments = {key: value for key, value in item.items() if key not in _NOT_ARGUMENTS}
        is_programs = item.get("call_id") or item["type"] == "function_call"
        yield (Call if is_programs else Hosted)(str(name), arguments, str(item.get("call_id") or ""))


def _anthropic_calls(response: Json) -> Iterator[Call]:
    for block in response["content"] or ():
        if block["type"].endswith("tool_use"):
            kind = Call if block["type"] == "tool_use" else Hosted
            yield kind(str(block["name"]), read_arguments(block.get("input")), str(block.get("id") or ""))


def _gemini_calls(response: Json) -> Iterator[Call]:
    for candidate in response.get("candidates") or ():
        for part in (candidate.get("content") or {}).get("parts") or ():
            if call := part.get("functionCall"):
                yield Call(str(call["name"]), read_arguments(call.get("args")), str(call.get("id") or ""))
            elif code := part.get("executableCode"):
                yield Hosted("code_execution", code)
        if queries := (candidate.get("groundingMetadata") or {}).get("webSearchQueries"):
            yield Hosted("web_search", {"queries": queries})
        if pages := (candidate.get("urlContextMetadata") or {}).get("urlMetadata"):
            yield Hosted("web_fetch", {"urls": [page.get("retrievedUrl") for page in pages]})


@dataclass(frozen=True)
class Api:
    """An API that gives a model's replies, at paths that end in `path`. `provider` has its published prices."""

    path: str
    provider: str
    dialect: Dialect
    calls: Callable[[Json], Iterator[Call]]


_APIS = (
    Api(r"/chat/completions", "openai", _StreamedChat(), _chat_calls),
    Api(r"/responses", "openai", OpenAiResponses(), _responses_calls),
    Api(r"/v1/messages|:(streamR|r)awPredict", "anthropic", AnthropicMessages(), _anthropic_calls),
    Api(r":(streamG|g)enerateContent", "gemini", GenerateContent(), _gemini_calls),
)


def api_at(path: str) -> Api | None:
    return next((api for api in _APIS if re.search(f"({api.path})/?$", path)), None)


def offered_in(request: Json) -> dict[str, str]:
    """Return the description of each tool that a request defines, by name."""

    def defined(tools: Any) -> Iterator[tuple[str, str]]:
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(tool, dict):
                for key in ("tools", "functionDeclarations", "function_declarations"):
                    yield from defined(tool.get(key))
                yield from defined([tool.get("function"), tool.get("custom")])
                if name := tool.get("name") or tool.get("type"):
                    yield str(name), str(tool.get("description") or "")

    return dict(defined(request.get("tools") or request.get("functions")))


def forces_a_call(request: Json) -> bool:
    """Whether a request forbids the model to answer in text."""
    match request:
        case {"toolConfig": {"functionCallingConfig": {"mode": mode}}}:
            return bool(mode == "ANY")
        case {"tool_choice": {"mode": choice} | {"type": choice} | choice}:
            return choice not in (None, "auto", "none")
    return False
