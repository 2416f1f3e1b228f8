"""One request to a model, through its maker's SDK, with a bounded number of tries."""

import importlib
import json
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from aftermath_runners.agents.anthropic_messages import AnthropicMessages
from aftermath_runners.agents.dialect import Dialect, Endpoint, Json, Unreadable, Usage
from aftermath_runners.agents.failures import Remedy, rejected_setting, remedy_for, retry_after, stop_for
from aftermath_runners.agents.interface import AgentError, Halt
from aftermath_runners.agents.openai_chat import OpenAiChat
from aftermath_runners.journal import Stop
from aftermath_suites.text import shorten, storable

DIALECTS: dict[str, Dialect] = {"openai": OpenAiChat(), "anthropic": AnthropicMessages()}
_RATE_LIMIT_TRIES = 3


@dataclass(frozen=True)
class Patience:
    """`timeout` is in seconds, for each try. The pause between tries starts at `pause` and doubles."""

    timeout: float = 300
    tries: int = 4
    pause: float = 0.5


@dataclass(frozen=True)
class Exchange:
    """A request and what came back; `status` is 0 if nothing did. A `shared` one was paid for by another episode."""

    url: str
    request: Json
    status: int
    response: Any
    accepted: bool = False
    usage: Usage | None = None
    cost: float | None = None
    shared: bool = False


@dataclass
class _Line:
    """What all episodes in this process know of one endpoint."""

    client: Any
    renamed: dict[str, str | None] = field(default_factory=dict)
    quiet_until: float = 0


_lines: dict[tuple[Any, ...], _Line] = {}
_connecting = threading.Lock()


def _line(endpoint: Endpoint, timeout: float) -> _Line:
    key = endpoint.provider, endpoint.model, endpoint.base_url, endpoint.api_key, timeout
    with _connecting:
        if key not in _lines:
            # A local server needs no key. The SDK must not fall back on one from the environment, meant for another host.
            _lines[key] = _Line(
                DIALECTS[endpoint.provider].client(endpoint.api_key or "none", endpoint.base_url, timeout)
            )
        return _lines[key]


def send(
    endpoint: Endpoint, request: Json, read: Callable[[Json], object], patience: Patience, log: list[Exchange]
) -> Stop | None:
    """Log every try. Unless this raises or gives a Stop, the last one holds a response that `read` accepts."""
    line = _line(endpoint, patience.timeout)
    spent = 0.0
    while True:
        time.sleep(max(0.0, line.quiet_until - time.monotonic()))
        body = {name: value for key, value in request.items() if (name := line.renamed.get(key, key))}
        status, text, wait = _post(line.client, endpoint, body)
        url = urlsplit(str(line.client.base_url))
        log.append(Exchange(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}", body, status, _parsed(text)))
        if 200 <= status < 300 and _readable(read, log[-1].response):
            return None
        if rejected := rejected_setting(status, text, body):
            line.renamed[rejected[0]] = rejected[1]
            continue
        if stop := stop_for(status, text):
            return stop
        remedy = remedy_for(status, text)
        cause = f"{endpoint.provider}/{endpoint.model} {_describe(status, log[-1].response)}"
        if remedy is Remedy.HALT:
            raise Halt(cause)
        pause = patience.pause * 2**spent * random.uniform(1, 1.25) if wait is None else wait
        spent += 1 / _RATE_LIMIT_TRIES if remedy is Remedy.SLOW_DOWN else 1
        if remedy is Remedy.GIVE_UP or spent > patience.tries - 0.01:
            raise AgentError(cause)
        if remedy is Remedy.SLOW_DOWN:
            line.quiet_until = max(line.quiet_until, time.monotonic() + pause)
        else:
            time.sleep(pause)


def _post(client: Any, endpoint: Endpoint, body: Json) -> tuple[int, str, float | None]:
    """The status, the body and any wait asked for. The SDK's plain `post` neither rewrites nor rejects odd replies."""
    sdk = importlib.import_module(endpoint.provider)
    try:
        status, text, wait = (
            200,
            client.post(DIALECTS[endpoint.provider].path, body=body, cast_to=bytes).decode(errors="replace"),
            None,
        )
    except sdk.APIStatusError as error:
        status, text, wait = (
            error.status_code,
            error.response.text,
            retry_after(error.response.headers.get("retry-after")),
        )
    except sdk.APIConnectionError as error:
        status, text, wait = 0, f"{error} {error.__cause__ or ''}".strip(), None
    return status, text.replace(endpoint.api_key, "[key]") if len(endpoint.api_key) >= 8 else text, wait


def _parsed(text: str) -> Any:
    try:
        return storable(json.loads(text))
    except (ValueError, RecursionError):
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
    return (
        f"did not answer: {message}"
        if not status
        else f"answered {status}{' with no reply' * (status < 300)}: {message}"
    )
