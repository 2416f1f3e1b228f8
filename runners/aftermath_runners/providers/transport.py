"""Send one request to a model, through its maker's SDK, with a bounded number of tries."""

import json
import os
import random
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aftermath_runners import baton
from aftermath_runners.agents.interface import AgentError, ModelHalt
from aftermath_runners.journal import Stop
from aftermath_runners.model_json import read_json
from aftermath_runners.providers.adapting import Adaptations
from aftermath_runners.providers.dialect import Dialect, Endpoint, Json, Provider, Unreadable
from aftermath_runners.providers.failures import Remedy, describe, error_in, remedy_for, status_meant, stop_for
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.throttle import Throttle

if TYPE_CHECKING:
    from aftermath_runners.providers.wire import Answer, Wire

# Shorter secrets are the stand-ins that local servers take, such as "ollama", and could be words of a reply.
_SHORTEST_SECRET = 8
_MISREAD = (Unreadable, LookupError, TypeError, AttributeError, ValueError)
_LONGEST_PAUSE = 60
_BUSY_SECONDS_A_TRY = 75


@dataclass(frozen=True)
class Patience:
    """The timeout and retry settings of a request.

    `timeout` is in seconds, for the whole of each try. The pause between tries starts at `pause` and doubles.
    """

    timeout: float = 600
    tries: int = 4
    pause: float = 0.5

    def busy_cost(self, wait: float | None) -> float:
        """Return how much of a try a busy server's refusal uses: a third, or less if it asked for a short wait.

        Either way, four tries last about five minutes.
        """
        return min(1 / 3, max(wait, 1) / min(_BUSY_SECONDS_A_TRY, self.timeout)) if wait else 1 / 3


@dataclass
class _Line:
    """The connection, adapted settings and throttle of one endpoint, shared by all episodes in this process."""

    wire: "Wire"
    adaptations: Adaptations
    throttle: Throttle = field(default_factory=Throttle)


_lines: dict[tuple[Any, ...], _Line] = {}
_connecting = threading.Lock()


def _line(provider: Provider, endpoint: Endpoint, timeout: float) -> _Line:
    secrets = endpoint.api_key.strip(), *(part for header in endpoint.headers.items() for part in header)
    if not all(each.isascii() and each.isprintable() for each in secrets):
        # The HTTP library's own complaint would quote it.
        raise ModelHalt(f"the key or a header of {endpoint.provider}/{endpoint.model} holds a character that none can")
    base_url = endpoint.base_url or provider.complete_url(os.environ.get(provider.url_variable, "")) or provider.url
    key = provider.name, endpoint.model, base_url, secrets, endpoint.signs_in, timeout
    with _connecting:
        if key not in _lines:
            from aftermath_runners.providers.wire import Wire

            _lines[key] = _Line(Wire(provider, endpoint, base_url, timeout), Adaptations(provider))
        return _lines[key]


def prepare(endpoint: Endpoint, patience: Patience) -> None:
    """Load an endpoint's SDK and make its client now, so that a request which is timed does not wait for that."""
    _line(PROVIDERS[endpoint.provider], endpoint, patience.timeout)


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
    line, dialect = _line(provider, endpoint, patience.timeout), provider.dialect
    spent, failures = 0.0, 0
    while True:
        before_try()
        with line.throttle.turn():
            body = line.adaptations.apply(request, endpoint.settings)
            answer = line.wire.post(dialect.path(body), body)
        response = _response(dialect, endpoint, answer)
        note(line.wire.base_url, body, answer.status, response)
        fault = _fault(read, response) if answer.status == 200 else ""
        if fault is None:
            line.throttle.recover()
            return None
        # Beside the error in a 200 there may be the model's own words, which must not choose the remedy.
        text = json.dumps(error_in(response)) if answer.status == 200 else answer.text
        status = status_meant(answer.status, response)
        stop = stop_for(status, text)
        if stop and (has_answered or stop is not Stop.CONTEXT_OVERFLOW):
            return stop
        if not stop and line.adaptations.learn(status, text, body, endpoint.settings):
            continue
        remedy = Remedy.GIVE_UP if stop else remedy_for(status, text, has_answered)
        said = response if error_in(response) or not fault else fault
        cause = f"{endpoint.provider}/{endpoint.model} {describe(status, said)}"
        if remedy is Remedy.HALT:
            raise ModelHalt(cause)
        spent += patience.busy_cost(answer.wait) if remedy is Remedy.SLOW_DOWN else 1
        if remedy is Remedy.GIVE_UP or spent > patience.tries - 0.001:
            raise AgentError(cause)
        pause = min(patience.pause * 2 ** min(failures, 20), _LONGEST_PAUSE) * random.uniform(1, 1.25)
        failures += 1
        wait = line.throttle.back_off if remedy is Remedy.SLOW_DOWN else time.sleep
        with baton.waiting():
            wait(pause if answer.wait is None else answer.wait)


def _response(dialect: Dialect, endpoint: Endpoint, answer: "Answer") -> Any:
    """Parse an answer, without the secrets that some servers quote in their errors."""
    key = [endpoint.api_key.strip()]
    if answer.events is None:
        response = _parsed(without_secrets(key, answer.text))
    else:
        events = [_parsed(without_secrets(key, event)) for event in answer.events]
        try:
            response = dialect.assemble(events)
        except _MISREAD as error:
            response = {"error": str(error) if isinstance(error, Unreadable) else "its stream is damaged"}
        if error_in(response):
            response = _counts(events) | response
    # A header may be an ordinary word, so it is left in a model's own text.
    if endpoint.headers and (answer.status != 200 or error_in(response)):
        values = [part for value in endpoint.headers.values() for part in (value, value.rpartition(" ")[2])]
        return _parsed(without_secrets(values, json.dumps(response)))
    return response


def _counts(events: list[Any]) -> Json:
    """Gather the token counts from a stream that failed, which is billed all the same."""
    counts: Json = {}
    for event in events:
        for holder in (event, *event.values()) if isinstance(event, dict) else ():
            for name in ("usage", "usageMetadata"):
                if isinstance(holder, dict) and isinstance(given := holder.get(name), dict):
                    counts[name] = counts.get(name, {}) | {
                        key: count for key, count in given.items() if count is not None
                    }
    return counts


def without_secrets(secrets: Iterable[str], text: str) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
    return text


def _parsed(text: str) -> Any:
    try:
        return read_json(text)
    except ValueError:
        return text


def _fault(read: Callable[[Json], object], response: Any) -> str | None:
    """Return None if the response holds a reply, or else what is known of why not, which may be nothing."""
    try:
        read(response)
    except _MISREAD as error:
        return str(error) if isinstance(error, Unreadable) else ""
    return None
