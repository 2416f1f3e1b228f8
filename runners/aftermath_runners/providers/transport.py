"""Send one request to a model, with a bounded number of tries."""

import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from aftermath_runners.agents.interface import AgentError, ModelHalt
from aftermath_runners.journal import Stop
from aftermath_runners.model_json import json_or_text
from aftermath_runners.providers.adapting import Adaptations
from aftermath_runners.providers.dialect import Dialect, Endpoint, Json, Provider, Unreadable
from aftermath_runners.providers.failures import (
    Remedy,
    describe,
    error_in,
    remedy_for,
    status_meant,
    stop_for,
    wait_asked,
)
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.retrying import Patience, TryAgain
from aftermath_runners.providers.throttle import Throttle

if TYPE_CHECKING:
    from aftermath_runners.providers.client import Client
    from aftermath_runners.providers.http import Answer

# Shorter secrets are the stand-ins that local servers take, such as "ollama", and could be words of a reply.
_SHORTEST_SECRET = 8
_NOT_FOUND = "check the model's name and its URL, which often ends in /v1"
MISREAD = (Unreadable, LookupError, TypeError, AttributeError, ValueError)


class _Adapted:
    """The outcome of a try whose settings were refused, and have been adapted for the next."""


@dataclass
class _Route:
    """The client, adapted settings and throttle of one endpoint, shared by all episodes in this process."""

    client: "Client"
    adaptations: Adaptations
    throttle: Throttle = field(default_factory=Throttle)


_routes: dict[tuple[Any, ...], _Route] = {}
_connecting = threading.Lock()


def _route(provider: Provider, endpoint: Endpoint, timeout: float) -> _Route:
    secrets = endpoint.api_key.strip(), *(part for header in endpoint.headers.items() for part in header)
    if not fit_for_headers(secrets):
        raise ModelHalt(f"the key or a header of {endpoint.provider}/{endpoint.model} holds a character that none can")
    base_url = endpoint.base_url or provider.complete_url(os.environ.get(provider.url_variable, "")) or provider.url
    key = provider.name, endpoint.model, base_url, secrets, endpoint.signs_in, timeout
    with _connecting:
        if key not in _routes:
            from aftermath_runners.providers.client import Client

            _routes[key] = _Route(Client(provider, endpoint, base_url, timeout), Adaptations(provider))
        return _routes[key]


def prepare(endpoint: Endpoint, patience: Patience) -> None:
    """Make an endpoint's client now, so that a request which is timed does not wait for that."""
    _route(PROVIDERS[endpoint.provider], endpoint, patience.timeout)


def send(
    endpoint: Endpoint,
    request: Json,
    read: Callable[[Json], object],
    patience: Patience,
    note: Callable[[str, Json, int, Any], None],
    has_answered: bool = False,
    provider: Provider | None = None,
    before_try: Callable[[], None] = lambda: None,
) -> Stop | None:
    """Send a request, with retries, and give `note` the URL, body, status and response of every try.

    Unless this raises or gives a Stop, the last try holds a response that `read` accepts. An overflow is a Stop only
    if the model `has_answered` in this episode: otherwise it never saw the task, and that is an error.

    `provider` reaches the endpoint through another API than its usual one, and must have a name of its own.
    `before_try` may raise, to forbid a try.
    """
    provider = provider or PROVIDERS[endpoint.provider]
    route, dialect = _route(provider, endpoint, patience.timeout), provider.dialect

    def attempt() -> Stop | None:
        # Recursion would make a reference cycle, and keep the whole episode in memory until the next collection.
        while isinstance(outcome := try_once(), _Adapted):
            pass
        return outcome

    def try_once() -> Stop | _Adapted | None:
        before_try()
        with route.throttle.turn():
            body = route.adaptations.apply(request, endpoint.settings)
            answer = route.client.post(dialect.path(body), body)
        status, response = _response(provider, endpoint, answer)
        note(route.client.base_url, body, status, response)
        fault = _fault(read, response) if status == 200 else ""
        if fault is None:
            route.throttle.recover()
            return None
        # Beside the error in a 200 there may be the model's own words, which must not choose the remedy.
        text = json.dumps(error_in(response)) if answer.is_success else answer.text
        status = status_meant(status, response)
        stop = stop_for(status, text)
        if stop and (has_answered or stop is not Stop.CONTEXT_OVERFLOW):
            return stop
        if not stop and route.adaptations.learn(status, text, body, endpoint.settings):
            return _Adapted()
        remedy = Remedy.GIVE_UP if stop else remedy_for(status, text, has_answered)
        said = response if error_in(response) or not fault else fault
        cause = f"{endpoint.provider}/{endpoint.model} {describe(status, said)}"
        if remedy is Remedy.HALT:
            raise ModelHalt(f"{cause} ({_NOT_FOUND})" if status == 404 else cause)
        if remedy is Remedy.GIVE_UP:
            raise AgentError(cause)
        wait = None if answer.is_success else wait_asked(answer.headers, text)
        raise TryAgain(cause, wait, remedy is Remedy.SLOW_DOWN)

    return patience.retry(attempt, route.throttle.back_off)


def _response(provider: Provider, endpoint: Endpoint, answer: "Answer") -> tuple[int, Any]:
    """Return an answer's status and parsed body, without the secrets that some servers quote in their errors.

    A reply that broke off keeps the token counts that it had given, since it is billed all the same.
    """
    key, kind = [endpoint.api_key.strip()], answer.headers.get("content-type", "")
    is_stream = ("event-stream" in kind or "eventstream" in kind) and (answer.is_success or answer.fault)
    status, fault, parts = 200 if answer.is_success else answer.status, without_secrets(key, answer.fault), []
    if is_stream:
        try:
            split = provider.events if "eventstream" in kind else None
            for event in split(answer.content) if split else answer.server_sent_events():
                parts.append(json_or_text(without_secrets(key, event)))
        except MISREAD:
            status, fault = 0, fault or "Its stream is damaged."
    elif fault:
        with suppress(ValueError):
            parts = [from_json(answer.content, allow_partial=True, allow_inf_nan=False)]
    if fault:
        response: Any = counts | {"error": fault} if (counts := _counts(parts)) else fault
    else:
        response = _assembled(provider.dialect, parts) if is_stream else json_or_text(without_secrets(key, answer.text))
    # A header may be an ordinary word, so it is left in a model's own text.
    if endpoint.headers and (status != 200 or error_in(response)):
        response = json_or_text(without_secrets(header_secrets(endpoint.headers.values()), json.dumps(response)))
    return status, response


def _assembled(dialect: Dialect, events: list[Any]) -> Json:
    try:
        response = dialect.assemble(events)
    except MISREAD as error:
        response = {"error": str(error) if isinstance(error, Unreadable) else "its stream is damaged"}
    return _counts(events) | response if error_in(response) else response


def _counts(events: list[Any]) -> Json:
    """Gather the token counts from the events of a reply that failed."""
    counts: Json = {}
    for event in events:
        for holder in (event, *event.values()) if isinstance(event, dict) else ():
            for name in ("usage", "usageMetadata"):
                if isinstance(holder, dict) and isinstance(given := holder.get(name), dict):
                    counts[name] = counts.get(name, {}) | {
                        key: count for key, count in given.items() if count is not None
                    }
    return counts


def fit_for_headers(texts: Iterable[str]) -> bool:
    """Say whether headers can hold these. Check first, as the HTTP library's own complaint would quote a secret."""
    return all(each.isascii() and each.isprintable() for each in texts)


def header_secrets(values: Iterable[str]) -> list[str]:
    """Return each of some headers' values, with and without a scheme such as `Bearer`."""
    return [part for value in values for part in (value, value.rpartition(" ")[2]) if part]


def without_secrets(secrets: Iterable[str], text: str) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
    return text


def _fault(read: Callable[[Json], object], response: Any) -> str | None:
    """Return None if the response holds a reply, or else what is known of why not, which may be nothing."""
    try:
        read(response)
    except MISREAD as error:
        return str(error) if isinstance(error, Unreadable) else ""
    return None
