"""Send one request to a model, through its maker's SDK, with a bounded number of tries."""

import os
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aftermath_runners.agents.interface import AgentError, Halt
from aftermath_runners.journal import Stop
from aftermath_runners.model_json import read_json
from aftermath_runners.providers.dialect import Endpoint, Json, Unreadable
from aftermath_runners.providers.failures import Remedy, rejected_setting, remedy_for, status_meant, stop_for
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.throttle import Throttle
from aftermath_suites.text import shorten

if TYPE_CHECKING:
    from aftermath_runners.providers.wire import Wire

_RATE_LIMIT_TRIES = 3
# Shorter keys are the stand-ins that local servers take, such as "ollama", and could be words of a reply.
_SHORTEST_KEY = 8


@dataclass(frozen=True)
class Patience:
    """The timeout and retry settings of a request.

    `timeout` is in seconds, for each try. The pause between tries starts at `pause` and doubles.
    """

    timeout: float = 300
    tries: int = 4
    pause: float = 0.5


@dataclass
class _Line:
    """The connection, adapted settings and throttle of one endpoint, shared by all episodes in this process."""

    wire: "Wire"
    renamed: dict[str, str | None] = field(default_factory=dict)
    throttle: Throttle = field(default_factory=Throttle)


_lines: dict[tuple[Any, ...], _Line] = {}
_connecting = threading.Lock()


def _line(endpoint: Endpoint, timeout: float) -> _Line:
    # A local server needs no key, and the SDK must not fall back on one from the environment, meant for another host.
    api_key = endpoint.api_key.strip() or "none"
    if not (api_key.isascii() and api_key.isprintable()):
        # The HTTP library's own complaint would quote the key.
        raise Halt(f"the key for {endpoint.provider}/{endpoint.model} holds a character that no key can have")
    provider = PROVIDERS[endpoint.provider]
    base_url = endpoint.base_url or os.environ.get(provider.url_variable) or None
    key = endpoint.provider, endpoint.model, base_url, api_key, timeout
    with _connecting:
        if key not in _lines:
            from aftermath_runners.providers.wire import Wire

            _lines[key] = _Line(Wire(provider, api_key, base_url, timeout))
        return _lines[key]


def send(
    endpoint: Endpoint,
    request: Json,
    read: Callable[[Json], object],
    patience: Patience,
    note: Callable[[str, Json, int, Any], None],
    has_answered: bool = False,
) -> Stop | None:
    """Send a request, with retries, and give `note` the URL, body, status and response of every try.

    Unless this raises or gives a Stop, the last try holds a response that `read` accepts. An overflow is a Stop only
    if the model `has_answered` in this episode: otherwise it never saw the task, and that is an error.
    """
    line = _line(endpoint, patience.timeout)
    spent = 0.0
    while True:
        with line.throttle.turn():
            body = {name: value for key, value in request.items() if (name := line.renamed.get(key, key))}
            answer = line.wire.post(body)
        status, text, wait = answer.status, _without(endpoint.api_key.strip(), answer.text), answer.wait
        response = _parsed(text)
        note(line.wire.base_url, body, status, response)
        if status == 200 and _readable(read, response):
            line.throttle.recover()
            return None
        status = status_meant(status, response)
        if stop := stop_for(status, text):
            if stop is Stop.CONTEXT_OVERFLOW and not has_answered:
                raise AgentError(f"{endpoint.provider}/{endpoint.model} {_describe(status, response)}")
            return stop
        if rejected := rejected_setting(status, text, body, PROVIDERS[endpoint.provider].renamed):
            line.renamed[rejected[0]] = rejected[1]
            continue
        remedy = remedy_for(status, text)
        cause = f"{endpoint.provider}/{endpoint.model} {_describe(status, response)}"
        if remedy is Remedy.HALT:
            raise Halt(cause)
        pause = patience.pause * 2**spent * random.uniform(1, 1.25) if wait is None else wait
        spent += 1 / _RATE_LIMIT_TRIES if remedy is Remedy.SLOW_DOWN else 1
        if remedy is Remedy.GIVE_UP or spent > patience.tries - 0.01:
            raise AgentError(cause)
        if remedy is Remedy.SLOW_DOWN:
            line.throttle.back_off(pause)
        else:
            time.sleep(pause)


def _without(api_key: str, text: str) -> str:
    """Remove the API key from a text, since some servers quote it in their error message."""
    spellings = (api_key, api_key.replace("/", "\\/")) if len(api_key) >= _SHORTEST_KEY else ()
    for spelling in spellings:
        text = text.replace(spelling, "[key]")
    return text


def _parsed(text: str) -> Any:
    try:
        return read_json(text)
    except ValueError:
        return text


def _readable(read: Callable[[Json], object], response: Any) -> bool:
    try:
        read(response)
    except (Unreadable, LookupError, TypeError, AttributeError):
        return False
    return True


def _describe(status: int, response: Any) -> str:
    error = response.get("error", response) if isinstance(response, dict) else response
    message = shorten(" ".join(str(error.get("message", error) if isinstance(error, dict) else error).split()), 300)
    if not status:
        return f"did not answer: {message}"
    return f"answered {status}{' with no reply' if status == 200 else ''}: {message}"
