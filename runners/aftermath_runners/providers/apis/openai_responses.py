"""OpenAI's Responses API, used without state: each request holds the whole conversation, reasoning included."""

import json
from collections import Counter, defaultdict

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.apis.openai_chat import OpenAiChat
from aftermath_runners.providers.dialect import (
    CALL_PARTS,
    LONG_REPLY,
    CallIds,
    Endpoint,
    Json,
    Unreadable,
    Usage,
    check_announced,
    hashable,
    openai_usage,
    paragraphs,
    read_arguments,
    read_finish,
    resendable,
    stopped_short,
    tokens,
    without_thinking,
)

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
        reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status")
        stop, output = read_finish(reason), response["output"] or []
        messages = [item for item in output if item["type"] == "message"]
        if any(part["type"] == "refusal" for message in messages for part in message["content"]):
            stop = Stop.REFUSAL
        if any(part["type"] in CALL_PARTS for message in messages for part in message["content"]):
            raise Unreadable("it has a tool call inside a message")
        answers = [each for each in messages if each.get("phase") != "commentary"]
        text = paragraphs(map(_text_of, answers)) if answers else None
        remark = paragraphs(_text_of(each) for each in messages if each.get("phase") == "commentary")
        if stop is not Stop.ANSWERED:
            return stopped_short(text, stop, len(_calls(output)), {"role": "assistant"}, remark)
        check_announced(len(_calls(output)), reason)
        calls, items = [], []
        for item in output:
            if _is_call(item):
                tool = str(item.get("name") or "")
                calls.append(Call(tool, read_arguments(_arguments(item)), ids.take(item.get("call_id"))))
                name, arguments = resendable(calls[-1])
                written = json.dumps(arguments, ensure_ascii=False)
                kept = item if item["type"] == "function_call" else {"type": "function_call"}
                item = kept | {"call_id": calls[-1].id, "name": name, "arguments": written}
            items.append(item)
        return Reply(text, tuple(calls), stop, {"role": "assistant", "output": items}, remark=remark)

    def usage(self, response: Json) -> Usage | None:
        return openai_usage(response, "input_tokens", "output_tokens")

    def assemble(self, events: list[Json]) -> Json:
        for event in events:
            if event.get("type") in _ENDINGS:
                response = dict(event["response"])
                return response if response.get("error") else response | {"output": _whole_output(response, events)}
            if event.get("type") == "error":
                return {"error": event.get("error") or event}
        raise Unreadable("the stream ended early")


def _text_of(message: Json) -> str:
    return without_thinking("".join(part.get("text") or part.get("refusal") or "" for part in message["content"]))


def _is_call(item: Json) -> bool:
    return bool(item["type"].endswith("_call"))


def _calls(items: list[Json]) -> list[Json]:
    return list(filter(_is_call, items))


def _arguments(call: Json) -> object:
    return call.get("arguments") or call.get("input") or call.get("action")


def _spelled(items: list[Json]) -> Counter[str]:
    """Count the calls that have arguments, by what they say. Gateways change ids and spacing between events."""
    read = ((call.get("name"), read_arguments(_arguments(call))) for call in _calls(items))
    return Counter(json.dumps(each, sort_keys=True) for each in read if each[1])


def _whole_output(response: Json, events: list[Json]) -> list[Json]:
    """Return a stream's items, which some servers leave out of the last event, in whole or in part.

    Raises Unreadable if a stream that claims to be complete tells of a call that would still be missing.
    """
    begun, done = (
        [event["item"] for event in events if event.get("type") == f"response.output_item.{stage}"]
        for stage in ("added", "done")
    )
    # An event may be repeated.
    done = list({json.dumps(item) if item.get("call_id") else at: item for at, item in enumerate(done)}.values())
    lesser, fuller = sorted(
        (done, response.get("output") or []),
        key=lambda items: (len(_calls(items)), _spelled(items).total(), len(items)),
    )
    kinds = {item["type"] for item in fuller}
    output = [item for item in lesser if item["type"] not in kinds] + fuller
    if response.get("status") == "incomplete":
        return output if _calls(output) else output + _calls(begun)
    snapshots = [(event.get("response") or {}).get("output") or [] for event in events]
    most = max(len(_calls(items)) for items in (begun, *snapshots))
    if most > len(_calls(output)) or _spelled(lesser) - _spelled(output) or _has_lost_arguments(events, output):
        raise Unreadable("its stream began a tool call, and did not deliver it")
    return output


def _has_lost_arguments(events: list[Json], output: list[Json]) -> bool:
    """Whether arguments were streamed that no call of the output has."""
    pieces, written = defaultdict(list), []
    for event in events:
        if event.get("type") == "response.function_call_arguments.delta":
            pieces[event.get("output_index", event.get("item_id"))].append(event.get("delta") or "")
        elif event.get("type") == "response.function_call_arguments.done":
            written.append(event.get("arguments") or "")
    streamed = [read_arguments(each.removeprefix("{}")) for each in (*written, *map("".join, pieces.values()))]
    delivered = {hashable(each) for call in _calls(output) if (each := read_arguments(_arguments(call)))}
    # Pieces that do not make an object may be those of several calls, run together.
    return any(
        hashable(each) not in delivered if isinstance(each, dict) else not delivered for each in streamed if each
    )


class ChatOrResponses(OpenAiResponses):
    """Asks by chat completions, and also reads the replies to requests that were moved to the Responses API."""

    def path(self, request: Json) -> str:
        return _CHAT.path(request) if "messages" in request else super().path(request)

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        return _CHAT.request(endpoint, conversation)

    def reply(self, response: Json, ids: CallIds) -> Reply:
        return _CHAT.reply(response, ids) if "choices" in response else super().reply(response, ids)

    def usage(self, response: Json) -> Usage | None:
        return _CHAT.usage(response) or super().usage(response)
