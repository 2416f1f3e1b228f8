"""OpenAI's chat completions, which vLLM, Ollama, OpenRouter and many others serve too."""

import hashlib
import json
import re
from typing import Any

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.dialect import (
    CALL_PARTS,
    FAULTY_FINISHES,
    STOPS,
    CallIds,
    Endpoint,
    Json,
    Unreadable,
    Usage,
    answered,
    check_announced,
    hashable,
    openai_usage,
    paragraphs,
    read_arguments,
    read_finish,
    resendable,
    stopped_short,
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
        choice, *others = response["choices"]
        # A gateway may report a plain stop or an error, and the provider's own reason beside it.
        own = str(choice.get("native_finish_reason")).lower()
        is_telling = own in FAULTY_FINISHES or STOPS.get(own, Stop.ANSWERED) is not Stop.ANSWERED
        stop = read_finish(own if is_telling else choice.get("finish_reason"))
        if choice.get("error") and stop is Stop.ANSWERED:
            raise Unreadable
        message = choice["message"] if stop is Stop.ANSWERED else choice.get("message") or {}
        stop = Stop.REFUSAL if message.get("refusal") else stop
        # Some gateways put each block of one reply into a choice of its own.
        messages = [message, *(each.get("message") or {} for each in others)]
        proposed = [call for each in messages for call in calls_in(each)]
        proposed = proposed or calls_in(choice.get("delta") or {})
        content = paragraphs(map(_text_of, messages)) or _text_of(message)
        native = {"role": "assistant", "content": content, **_sent_back(message)}
        said = content or message.get("refusal")
        text = None if said is None else without_thinking(str(said))
        if stop is not Stop.ANSWERED:
            return stopped_short(text, stop, len(proposed), native)
        check_announced(len(proposed), own, *(each.get("finish_reason") for each in response["choices"]))
        calls, resent = [], []
        for given in proposed:
            calls.append(Call(*read_call(given), ids.take(given.get("id"))))
            name, arguments = resendable(calls[-1])
            function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
            resent.append({"id": calls[-1].id, "type": "function", "function": function, **_sent_back(given)})
        return Reply(text, tuple(calls), stop, native | ({"tool_calls": resent} if resent else {}))

    def usage(self, response: Json) -> Usage | None:
        return openai_usage(response, "prompt_tokens", "completion_tokens")

    def assemble(self, events: list[Json]) -> Json:
        raise Unreadable("it sent a stream, which was not asked for")


def _text_of(message: Json) -> str | None:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return None if content is None else str(content)


def calls_in(message: Json) -> list[Json]:
    """Return a message's calls: from their usual place, the older `function_call` and the content's parts.

    A call that is given in two of these places counts once.
    """
    parts = message["content"] if isinstance(message.get("content"), list) else ()
    older = [message["function_call"]] if any((message.get("function_call") or {}).values()) else []
    calls = list(message.get("tool_calls") or ())
    for place in filter(None, (older, [part for part in parts if part.get("type") in CALL_PARTS])):
        known = {hashable(read_call(each)) for each in calls}
        calls += [each for each in place if hashable(read_call(each)) not in known]
    return calls


def read_call(call: Json) -> tuple[str, Any]:
    """Return a call's tool and arguments."""
    function = call.get("function") or call.get("custom") or call
    return str(function.get("name") or ""), read_arguments(function.get("arguments", function.get("input")))


def _last_word(reply: Reply) -> Json:
    """Build the history message for a reply with no calls.

    A refusal comes in a field of its own, and the API does not take back a message with neither content nor calls.
    """
    return {"role": "assistant", **(reply.native or {}), "content": reply.text}


def _sent_back(given: Json) -> Json:
    return {key: given[key] for key in _SENT_BACK if given.get(key) is not None}
