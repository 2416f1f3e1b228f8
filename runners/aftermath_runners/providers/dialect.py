"""What the providers' APIs have in common, and what each must supply."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

from aftermath_runners.agents.interface import Conversation, ModelHalt
from aftermath_runners.calls import Call, Result
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.model_json import read_json

Json = dict[str, Any]
_DEEPEST = 40
# Above about this many tokens a reply can take ten minutes, and gateways drop a connection that is silent so long.
LONG_REPLY = 21_000
_FINISHES = {
    Stop.ANSWERED: "stop tool_calls function_call end_turn tool_use stop_sequence eos eos_token completed",
    Stop.OUTPUT_LIMIT: "length max_tokens max_output_tokens max_messages reasoning_deadline_exceeded continuation",
    Stop.CONTEXT_OVERFLOW: "model_length model_context_window_exceeded",
    Stop.REFUSAL: "refusal",
    Stop.CONTENT_FILTER: "content_filter content_filtered safety recitation blocklist prohibited_content spii "
    "image_safety model_armor guardrail_intervened sensitive language escalation",
    Stop.UNREADABLE_CALL: "malformed_function_call unexpected_tool_call function_call_filter schema_enforcement_failed "
    "malformed_tool_use too_many_tool_calls",
}
STOPS = {name: stop for stop, names in _FINISHES.items() for name in names.split()}
_DISABLED = "pup_limited_disabled"
# These are the server's faults, and say nothing of the model.
FAULTY_FINISHES = ("malformed_response", "missing_thought_signature", "other", "pause_turn", _DISABLED)
_ANNOUNCING = ("tool_calls", "function_call", "tool_use")
CALL_PARTS = ("tool_use", "tool_call", "function_call")
"""The types that servers give to a part of a message that is a call."""


class Unreadable(Exception):
    """Raised for a response that claims success, and holds no reply."""


@dataclass(frozen=True)
class Price:
    """A model's price, in US dollars for a million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class Endpoint:
    """A model and where it is served. With no `base_url`, the provider's environment variable or default applies.

    `headers` are secret, like the key. With `signs_in` and no key, a cloud's SDK finds this machine's own credentials.
    """

    provider: str
    model: str
    api_key: str = field(default="", repr=False)
    base_url: str | None = None
    settings: Json = field(default_factory=dict)
    price: Price | None = None
    share_replies: bool = True
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    signs_in: bool = False


@dataclass(frozen=True)
class Usage:
    """The tokens that one request used.

    `input` includes the tokens read from and written to the provider's cache, and `output` those spent on thinking.
    `cache_write_1h` is the part of `cache_write` that is kept for an hour.
    """

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0


class Dialect(Protocol):
    def path(self, request: Json) -> str: ...

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json: ...

    def reply(self, response: Json, ids: "CallIds") -> Reply:
        """Read the model's reply from a response.

        Raises Unreadable, or any error of lookup or type, if the response is not in the API's form.
        """

    def usage(self, response: Json) -> Usage | None: ...

    def assemble(self, events: list[Json]) -> Json:
        """Join a stream's events into the response that would have come whole. Raises as `reply` does."""


@dataclass(frozen=True)
class Provider:
    """A way to reach models, whose agents are called `name/MODEL`. `label` is for pages.

    `headers` gives a request's headers from the key, which is None if it should sign in by itself. `url` is the maker's
    own server, or empty if each customer has their own; `example_url` then shows its form. `api_root` adds to a URL
    what comes before the API's paths. `priced_as` is the seller's name in the list of published prices.

    `complete_url` turns the value of `url_variable`, which may be empty, into the URL, and needs `account_variable` if
    it is. `header_variables` maps each variable that gives headers to its header's name, or to "" if it holds lines of
    `Name: value`. A provider that can sign in has a `cloud`, the pattern of the URLs that a stored endpoint may send
    this machine's credentials to, and an `extra` that installs what it needs.

    `renamed` has the settings that some models take only under another name. `move` rewrites a request for a model
    that is served only by the provider's other API. `events` splits a stream that is not in server-sent events.

    An API whose requests an SDK must sign or rearrange names its module in `sdk`. `client` makes that SDK's client from
    the key, the URL and the common options. The SDK's default headers are never sent.
    """

    name: str
    label: str
    dialect: Dialect
    url: str
    key_variable: str
    url_variable: str
    priced_as: str
    headers: Callable[[str | None], Mapping[str, str]] = lambda key: {}
    example_url: str = ""
    complete_url: Callable[[str], str] = str
    account_variable: str = ""
    header_variables: Mapping[str, str] = field(default_factory=dict)
    cloud: str = ""
    extra: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)
    move: Callable[[Json], Json] | None = None
    events: Callable[[bytes], Iterator[str]] | None = None
    api_root: Callable[[str], str] = str
    sdk: str = ""
    client: Callable[[str | None, str, Json], Any] | None = None


class CallIds:
    """Keeps a call's id if it is usable and new, and makes one up otherwise."""

    def __init__(self, conversation: Conversation) -> None:
        turns = (*conversation.earlier, conversation)
        self._used = {call.id for turn in turns for reply in turn.replies for call in reply.calls}

    def take(self, given: Any) -> str:
        chosen, number = given if isinstance(given, str) else "", len(self._used)
        while not chosen or chosen in self._used:
            number += 1
            chosen = f"call{number:05}"
        self._used.add(chosen)
        return chosen


def read_finish(reason: Any) -> Stop:
    """Return the Stop for a finish reason, in any provider's words.

    Raises Unreadable for one that is faulty or unknown, and ModelHalt for one that concerns the account.
    """
    name = str(reason or "stop").partition(":")[0].lower()
    if name == _DISABLED:
        raise ModelHalt(f"The provider has limited or disabled the account: its reply finished with {reason!r}")
    if stop := STOPS.get(name):
        return stop
    raise Unreadable(f"it finished with {reason!r}")


def check_announced(calls: int, *reasons: Any) -> None:
    """Raise Unreadable if a finish reason announces calls, and the reply has none."""
    if not calls and any(str(reason).lower() in _ANNOUNCING for reason in reasons):
        raise Unreadable("it announced a tool call, and sent none")


def stopped_short(text: str | None, stop: Stop, calls: int, native: Json, remark: str = "") -> Reply:
    """Make the reply of a model that did not finish. Its calls may be incomplete, so they raise an alarm instead."""
    lost = calls and stop is not Stop.UNREADABLE_CALL
    alarm = f"The model's reply ended early ({stop}), so the tool calls in it were not run." if lost else ""
    return Reply(text, (), stop, native, remark=remark, alarm=alarm)


def paragraphs(texts: Iterable[str | None]) -> str:
    """Join separate messages so that their words and numbers do not run together."""
    return "\n\n".join(filter(None, texts))


def without_thinking(text: str) -> str:
    """Remove inline `<think>` reasoning from a reply's text.

    A chat template may have opened the first block, so that only its end is in the text. A block that is never closed
    counts only at the start: elsewhere the tag is a word of the answer.
    """
    *closed, last = text.split("</think>")
    if not closed:
        return "" if text.lstrip().startswith("<think>") else text
    said = [part.partition("<think>")[0] for part in closed]
    if "<think>" not in closed[0]:
        said[0] = ""
    return ("".join(said) + last).strip()


def read_arguments(given: Any) -> Any:
    """Parse a call's arguments into an object, or else return their raw text, which the gate refuses."""
    if given is None or (isinstance(given, str) and given.strip() in ("", "null")):
        return {}
    try:
        parsed = read_json(given) if isinstance(given, str) else given
        if isinstance(parsed, str):  # Some servers encode the arguments twice.
            parsed = read_json(parsed)
    except ValueError:
        return given
    if isinstance(parsed, dict) and _depth(parsed) <= _DEEPEST:
        return parsed
    return given if isinstance(given, str) else json.dumps(given)


def hashable(arguments: Any) -> Hashable:
    """Return a key that is equal for equal results of `read_arguments`."""
    if isinstance(arguments, dict):
        return frozenset((name, hashable(value)) for name, value in arguments.items())
    return tuple(map(hashable, arguments)) if isinstance(arguments, list | tuple) else cast(Hashable, arguments)


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [inner for each in level for inner in _children(each)]:
        depth += 1
    return depth


def _children(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def resendable(call: Call) -> tuple[str, Json]:
    """Return a call's name and arguments in a form that the API will take back in the history."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.tool)[:64] or "unnamed"
    return name, call.arguments if isinstance(call.arguments, dict) else {}


def answered(turn: Conversation) -> Iterator[tuple[Reply, list[tuple[Call, Result]]]]:
    """Yield each reply with its calls and their results.

    A reply with no text and no call is left out, as neither API takes one back.
    """
    results = iter(turn.results)
    for reply in turn.replies:
        if reply.calls or reply.text:
            yield reply, [(call, next(results)) for call in reply.calls]


def openai_usage(response: Json, input_name: str, output_name: str) -> Usage | None:
    """Read the counts of either of OpenAI's APIs, which differ only in their names."""
    usage = response.get("usage")
    read, written = tokens(usage, input_name), tokens(usage, output_name)
    if read is None or written is None:
        return None
    cached = tokens(usage, f"{input_name}_details", "cached_tokens") or tokens(usage, "cache_read_input_tokens") or 0
    stored = tokens(usage, f"{input_name}_details", "cache_write_tokens") or 0
    if cached > read:  # Some gateways leave the cached tokens out of the input.
        read += cached
    # Gemini counts thinking only in the total.
    written = max(written, (tokens(usage, "total_tokens") or 0) - read)
    return Usage(read, written, cached, min(stored, read - cached))


def tokens(usage: Any, *path: str) -> int | None:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and 0 <= usage < 10**8 else None
