"""Anthropic's Messages API."""

from typing import Any

from aftermath_runners.agents.dialect import (
    CallIds,
    Endpoint,
    Json,
    Unreadable,
    Usage,
    read_arguments,
    resendable,
    tokens,
    turns,
)
from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop

MAX_TOKENS = 4096
_STOPS = {
    "max_tokens": Stop.OUTPUT_LIMIT,
    "refusal": Stop.REFUSAL,
    "model_context_window_exceeded": Stop.CONTEXT_OVERFLOW,
}


class AnthropicMessages:
    path = "/v1/messages"

    def client(self, api_key: str, base_url: str | None, timeout: float) -> Any:
        import anthropic

        return anthropic.Anthropic(api_key=api_key, base_url=base_url, timeout=timeout, max_retries=0)

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        briefing = conversation.briefing
        messages: list[Json] = [{"role": "user", "content": briefing.prompt}]
        for reply, answered in turns(conversation):
            results = [
                {"type": "tool_result", "tool_use_id": call.id, "content": result.shown, "is_error": not result.ok}
                for call, result in answered
            ]
            messages += [reply.native, {"role": "user", "content": results}]
        tools = [
            {"name": each.name, "description": each.description, "input_schema": each.parameters}
            for each in briefing.tools
        ]
        optional = {key: value for key, value in (("system", briefing.system), ("tools", tools)) if value}
        return {
            "max_tokens": MAX_TOKENS,
            **endpoint.settings,
            "model": endpoint.model,
            "messages": messages,
            **optional,
        }

    def reply(self, response: Json, ids: CallIds) -> Reply:
        if response.get("type") == "error" or not (response["content"] or response.get("stop_reason")):
            raise Unreadable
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
