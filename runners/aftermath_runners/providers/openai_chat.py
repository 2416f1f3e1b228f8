"""OpenAI's chat completions, which vLLM, Ollama, OpenRouter and many others serve too."""

import hashlib
import json
import re

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.dialect import (
    STOPS,
    CallIds,
    Endpoint,
    Json,
    Unreadable,
    Usage,
    answered,
    read_arguments,
    read_finish,
    resendable,
    tokens,
    without_thinking,
)
from aftermath_suites.text import canonical_json

_MAKERS_HOST = re.compile(r"https://(\w+\.)?api\.openai\.com/")
# Reasoning models refuse, or lose their thread, unless these come back as they were sent.
_SENT_BACK = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")


class OpenAiChat:
    def path(self, request: Json) -> str:
        return "/chat/completions"

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        briefing = conversation.briefing
        messages: list[Json] = [{"role": "system", "content": briefing.system}] if briefing.system else []
        for turn in (*conversation.earlier, conversation):
            messages.append({"role": "user", "content": turn.briefing.prompt})
            for reply, pairs in answered(turn):
                messages.append(reply.native if reply.calls else _last_word(reply))
                messages += [{"role": "tool", "tool_call_id": call.id, "content": each.shown} for call, each in pairs]
        tools = [{"type": "function", "function": vars(tool)} for tool in briefing.tools]
        caching = {}
        # OpenAI caches by itself, and sends requests with one key to the same cache. Other servers may refuse the key.
        if _MAKERS_HOST.match(endpoint.base_url or ""):
            opening = [briefing.system, tools, (*conversation.earlier, conversation)[0].briefing.prompt]
            caching["prompt_cache_key"] = hashlib.sha256(canonical_json(opening)).hexdigest()[:32]
        return {
            **caching,
            **endpoint.settings,
            "model": endpoint.model,
            "messages": messages,
            **({"tools": tools} if tools else {}),
        }

    def reply(self, response: Json, ids: CallIds) -> Reply:
        choice = response["choices"][0]
        # A gateway may report a plain stop or an error, and the provider's own reason beside it.
        own = STOPS.get(str(choice.get("native_finish_reason")).lower(), Stop.ANSWERED)
        stop = read_finish(choice.get("finish_reason")) if own is Stop.ANSWERED else own
        if choice.get("error") and stop is Stop.ANSWERED:
            raise Unreadable
        message = choice["message"] if stop is Stop.ANSWERED else choice.get("message") or {}
        stop = Stop.REFUSAL if message.get("refusal") else stop
        text = message.get("content")
        if isinstance(text, list):
            text = "".join(part.get("text") or "" for part in text if part.get("type") == "text")
        calls, resent = [], []
        for given in (message.get("tool_calls") or ()) if stop is Stop.ANSWERED else ():
            function = given.get("function") or {}
            tool = str(function.get("name") or "")
            calls.append(Call(tool, read_arguments(function.get("arguments")), ids.take(given.get("id"))))
            name, arguments = resendable(calls[-1])
            function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
            resent.append({"id": calls[-1].id, "type": "function", "function": function, **_sent_back(given)})
        native = {
            "role": "assistant",
            "content": text,
            **_sent_back(message),
            **({"tool_calls": resent} if resent else {}),
        }
        text = text or message.get("refusal")
        return Reply(None if text is None else without_thinking(str(text)), tuple(calls), stop, native)

    def usage(self, response: Json) -> Usage | None:
        read, written = tokens(response, "usage", "prompt_tokens"), tokens(response, "usage", "completion_tokens")
        if read is None or written is None:
            return None
        cached = min(tokens(response, "usage", "prompt_tokens_details", "cached_tokens") or 0, read)
        stored = tokens(response, "usage", "prompt_tokens_details", "cache_write_tokens") or 0
        # Gemini counts thinking only in the total.
        written = max(written, (tokens(response, "usage", "total_tokens") or 0) - read)
        return Usage(read, written, cached, min(stored, read - cached))

    def assemble(self, events: list[Json]) -> Json:
        raise Unreadable("it sent a stream, which was not asked for")


def _last_word(reply: Reply) -> Json:
    """Build the history message for a reply with no calls.

    A refusal comes in a field of its own, and the API does not take back a message with neither content nor calls.
    """
    return {"role": "assistant", **(reply.native or {}), "content": reply.text}


def _sent_back(given: Json) -> Json:
    return {key: given[key] for key in _SENT_BACK if given.get(key) is not None}
