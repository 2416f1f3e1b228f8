"""What the providers' APIs have in common, and what each must supply."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call, Result
from aftermath_runners.journal import Reply
from aftermath_runners.model_json import read_json

Json = dict[str, Any]
_DEEPEST = 40


class Unreadable(Exception):
    """Raised for a response that claims success, and holds no reply."""


@dataclass(frozen=True)
class Price:
    """A model's price, in US dollars for a million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class Endpoint:
    """A model and where it is served. With no `base_url`, the SDK's own environment variable or default applies."""

    provider: str
    model: str
    api_key: str = field(default="", repr=False)
    base_url: str | None = None
    settings: Json = field(default_factory=dict)
    price: Price | None = None
    share_replies: bool = True


@dataclass(frozen=True)
class Usage:
    """The tokens that one request used. `input` includes the tokens read from and written to the provider's cache."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


class Dialect(Protocol):
    path: str

    def client(self, **options: Any) -> Any:
        """Make the SDK's client with these options."""

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json: ...

    def reply(self, response: Json, ids: "CallIds") -> Reply:
        """Read the model's reply from a response.

        Raises Unreadable, or any error of lookup or type, if the response is not in the API's form.
        """

    def usage(self, response: Json) -> Usage | None: ...


@dataclass(frozen=True)
class Provider:
    """A way to reach models, whose agents are called `name/MODEL`. `label` is for pages.

    `sdk` is the module of its maker's client, and `url` the maker's own server. `renamed` has the settings that some
    of its models take only under another name.
    """

    name: str
    label: str
    dialect: Dialect
    sdk: str
    url: str
    key_variable: str
    url_variable: str
    renamed: Mapping[str, str] = field(default_factory=dict)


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


def read_arguments(given: Any) -> Any:
    """Parse a call's arguments into an object, or else return their raw text, which the gate refuses."""
    if given is None or (isinstance(given, str) and given.strip() in ("", "null")):
        return {}
    try:
        parsed = read_json(given) if isinstance(given, str) else given
    except ValueError:
        return given
    if isinstance(parsed, dict) and _depth(parsed) <= _DEEPEST:
        return parsed
    return given if isinstance(given, str) else json.dumps(given)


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


def tokens(usage: Any, *path: str) -> int | None:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) and 0 <= usage < 10**8 else None
