"""Anthropic's Messages API."""

from typing import Any

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.dialect import (
    CallIds,
    Endpoint,
    Json,
    Provider,
    Unreadable,
    Usage,
    answered,
    read_arguments,
    resendable,
    tokens,
)

MAX_TOKENS = 4096
_CACHED = {"type": "ephemeral"}
_STOPS = {
    "max_tokens": Stop.OUTPUT_LIMIT,
    "refusal": Stop.REFUSAL,
    "model_context_window_exceeded": Stop.CONTEXT_OVERFLOW,
}


class AnthropicMessages:
    path = "/v1/messages"

    def client(self, **options: Any) -> Any:
        import anthropic

        return anthropic.Anthropic(**options, max_retries=0)

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        briefing = conversation.briefing
        messages: list[Json] = []
        for turn in (*conversation.earlier, conversation):
            messages.append({"role": "user", "content": turn.briefing.prompt})
            for reply, pairs in answered(turn):
                results = [
                    {"type": "tool_result", "tool_use_id": call.id, "content": result.shown, "is_error": not result.ok}
                    for call, result in pairs
                ]
                messages.append(reply.native or {"role": "assistant", "content": reply.text})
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
        if response.get("stop_reason") == "schema_enforcement_failed":  # The API says not to run its calls.
            return Reply(stop=Stop.UNREADABLE_CALL)
        texts, calls, blocks = [], [], []
        for block in response["content"] or ():
            if block["type"] == "tool_use":
                tool = str(block.get("name") or "")
                calls.append(Call(tool, read_arguments(block.get("input")), ids.take(block.get("id"))))
                name, arguments = resendable(calls[-1])
                blocks.append({**block, "id": calls[-1].id, "name": name, "input": arguments})
            elif block["type"] != "text":
                blocks.append(block)
            # The API sends empty text blocks, but does not take them back.
            elif (block["text"] or "").strip():
                texts.append(block["text"])
                blocks.append(block)
        stop = _STOPS.get(response.get("stop_reason") or "", Stop.ANSWERED)
        return Reply("".join(texts) if texts else None, tuple(calls), stop, {"role": "assistant", "content": blocks})

    def usage(self, response: Json) -> Usage | None:
        fresh, written = tokens(response, "usage", "input_tokens"), tokens(response, "usage", "output_tokens")
        cached = [tokens(response, "usage", f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation")]
        return None if fresh is None or written is None else Usage(fresh + sum(cached), written, *cached)


ANTHROPIC = Provider(
    name="anthropic",
    label="Anthropic",
    dialect=AnthropicMessages(),
    sdk="anthropic",
    url="https://api.anthropic.com",
    key_variable="ANTHROPIC_API_KEY",
    url_variable="ANTHROPIC_BASE_URL",
)
