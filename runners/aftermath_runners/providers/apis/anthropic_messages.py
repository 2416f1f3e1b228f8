"""Anthropic's Messages API."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.dialect import (
    CALL_PARTS,
    LONG_REPLY,
    CallIds,
    Endpoint,
    Json,
    Provider,
    Unreadable,
    Usage,
    answered,
    check_announced,
    paragraphs,
    read_arguments,
    read_finish,
    resendable,
    stopped_short,
    tokens,
    without_thinking,
)

# Models think inside this limit. One that allows less says so, and is then asked for its own maximum.
MAX_TOKENS = 32_000
API_VERSION = {"anthropic-version": "2026-10-21"}
_CACHED = {"type": "ephemeral"}
_GROWING = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class AnthropicMessages:
    def path(self, request: Json) -> str:
        return "/v1/messages"

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        briefing = conversation.briefing
        messages: list[Json] = []
        turns = (*conversation.earlier, conversation)
        # Thinking is signed together with the system prompt and the tools, and is refused once those have changed.
        is_changed = [
            (turn.briefing.system, turn.briefing.tools) != (briefing.system, briefing.tools) for turn in turns
        ]
        for at, turn in enumerate(turns):
            messages.append({"role": "user", "content": turn.briefing.prompt})
            for reply, pairs in answered(turn):
                results = [
                    {"type": "tool_result", "tool_use_id": call.id, "content": result.shown, "is_error": not result.ok}
                    for call, result in pairs
                ]
                said = _without_thinking_blocks(reply.native) if reply.native and any(is_changed[at:]) else reply.native
                messages.append(said or {"role": "assistant", "content": reply.text})
                messages += [{"role": "user", "content": results}] if results else []
        tools: list[Json] = [
            {"name": each.name, "description": each.description, "input_schema": each.parameters}
            for each in briefing.tools
        ]
        settings = {"max_tokens": MAX_TOKENS, "cache_control": _CACHED, **endpoint.settings}
        # The request's own mark caches this conversation for its next turn; the tools' mark serves other episodes.
        if not settings["cache_control"]:
            del settings["cache_control"]
        elif tools:
            tools[-1]["cache_control"] = settings["cache_control"]
        if (tokens(settings, "max_tokens") or 0) > LONG_REPLY:
            settings["stream"] = True
        optional = {key: value for key, value in (("system", briefing.system), ("tools", tools)) if value}
        return {
            **settings,
            "model": endpoint.model,
            "messages": messages,
            **optional,
        }

    def reply(self, response: Json, ids: CallIds) -> Reply:
        if response.get("type") == "error" or not (response["content"] or response.get("stop_reason")):
            raise Unreadable
        stop = read_finish(response.get("stop_reason"))
        content, calls, blocks = response["content"] or (), [], []
        for block in content:
            if block["type"] == "tool_use":
                if stop is not Stop.ANSWERED:
                    continue
                tool = str(block.get("name") or "")
                calls.append(Call(tool, read_arguments(block.get("input")), ids.take(block.get("id"))))
                name, arguments = resendable(calls[-1])
                blocks.append({**block, "id": calls[-1].id, "name": name, "input": arguments})
            elif block["type"] in CALL_PARTS:
                raise Unreadable("it has a tool call in another API's form")
            # The API sends empty text blocks, but does not take them back.
            elif block["type"] != "text" or (block["text"] or "").strip():
                blocks.append(block)
        # Citations split a sentence into adjacent blocks.
        runs = (run for kind, run in groupby(content, lambda block: block["type"]) if kind == "text")
        said = paragraphs("".join(block["text"] or "" for block in run) for run in runs)
        text, native = without_thinking(said) if said.strip() else None, {"role": "assistant", "content": blocks}
        ran = (block for block in content if block["type"].endswith("_tool_use"))
        hosted = tuple(Call(str(block.get("name")), read_arguments(block.get("input"))) for block in ran)
        if stop is not Stop.ANSWERED:
            lost = sum(block["type"] == "tool_use" for block in content)
            return replace(stopped_short(text, stop, lost, native), hosted=hosted)
        check_announced(len(calls), response.get("stop_reason"))
        return Reply(text, tuple(calls), stop, native, hosted=hosted)

    def usage(self, response: Json) -> Usage | None:
        fresh, written = tokens(response, "usage", "input_tokens"), tokens(response, "usage", "output_tokens")
        cached = [tokens(response, "usage", f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation")]
        hour = min(tokens(response, "usage", "cache_creation", "ephemeral_1h_input_tokens") or 0, cached[1])
        if fresh is None or written is None:
            return None
        return Usage(fresh + sum(cached), written, cached[0], cached[1], hour)

    def assemble(self, events: list[Json]) -> Json:
        message: Json = {}
        blocks: list[Json] = []
        # Some gateways give every block the same index, which then means the latest.
        places: dict[int, int] = {}
        pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        for event in events:
            match event.get("type"):
                case "error":
                    return event
                case "message_start":
                    content = event["message"].get("content") or []
                    earlier = [block for block in message.get("content", ()) if block not in content]
                    message = event["message"] | {"content": earlier + content}
                case "content_block_start":
                    places[event["index"]] = len(blocks)
                    blocks.append(event["content_block"])
                case "content_block_delta" if name := _GROWING.get(event["delta"]["type"]):
                    pieces[places[event["index"]], name].append(event["delta"][name])
                case "message_delta":
                    counted = {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
                    message |= {**event["delta"], "usage": (message.get("usage") or {}) | counted}
        if not message.get("stop_reason"):
            raise Unreadable("the stream ended early")
        for (index, name), parts in pieces.items():
            if name != "partial_json":
                blocks[index][name] = (blocks[index].get(name) or "") + "".join(parts)
            elif not blocks[index]["type"].endswith("tool_use"):
                raise Unreadable("its stream has the arguments of a tool call that it never began")
            elif any(parts):
                blocks[index]["input"] = read_arguments("".join(parts))
        streamed = {block.get("id") for block in blocks}
        opening = [block for block in message.get("content") or () if block.get("id") not in streamed]
        return message | {"content": opening + blocks}


def _without_thinking_blocks(message: Json) -> Json:
    return message | {"content": [block for block in message["content"] if not block["type"].endswith("thinking")]}


ANTHROPIC = Provider(
    name="anthropic",
    label="Anthropic",
    dialect=AnthropicMessages(),
    headers=lambda key: {**API_VERSION, "Authorization": f"Bearer {key}"},
    url="https://api.anthropic.com",
    key_variable="ANTHROPIC_API_KEY",
    url_variable="ANTHROPIC_BASE_URL",
    priced_as="anthropic",
    header_variables={"ANTHROPIC_CUSTOM_HEADERS": ""},
)
