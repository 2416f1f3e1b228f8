"""Have a provider's SDK build each request, and send it.

The SDK addresses, signs and authorises a request, but neither checks its body nor parses its response: both are slow,
and would refuse what other servers with the same API send. Its pool of connections is searched whole for each request,
so here each request in flight has a connection to itself.
"""

import importlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NoReturn

import httpx2

from aftermath_runners.agents.interface import ModelHalt
from aftermath_runners.providers.connection import Connection
from aftermath_runners.providers.dialect import Endpoint, Json, Provider, Unreadable
from aftermath_runners.providers.failures import wait_asked


@dataclass(frozen=True)
class Answer:
    """The HTTP response to one request.

    `status` is 0 if no whole answer came, and `text` then says why. `wait` is any pause that was asked for. A stream
    has the JSON text of its `events` in place of `text`.
    """

    status: int
    text: str
    wait: float | None = None
    events: list[str] | None = None


class _Built(BaseException):
    """Carries a finished request out of the SDK, which would take any Exception for a failure to connect."""


class _Unsent(httpx2.Client):
    """An HTTP client that hands each request back."""

    def send(self, request: httpx2.Request, **_: Any) -> NoReturn:
        raise _Built(request)

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """Make the request from the SDK's parts alone, as this client has no cookies, query or base URL to add."""
        timeout = httpx2.Timeout(parts.pop("timeout")).as_dict()
        parts["extensions"] = {"timeout": timeout, **(parts.get("extensions") or {})}
        request = httpx2.Request(method, _parsed_url(url), **parts)
        request.headers.setdefault("Accept-Encoding", "gzip")
        return request


_parsed_url = lru_cache(maxsize=256)(httpx2.URL)


class Wire:
    """Posts requests to one endpoint. Any number of threads may post at once.

    `base_url` is without any password or query.
    """

    def __init__(self, provider: Provider, endpoint: Endpoint, base_url: str, timeout: float) -> None:
        self._provider, self._timeout, self._name = provider, timeout, f"{endpoint.provider}/{endpoint.model}"
        self._sdk, self._tls = importlib.import_module(provider.sdk), httpx2.create_ssl_context()
        self._idle: list[Connection] = []
        # A local server needs no key, and the SDK must not fall back on one from the environment, meant for another.
        key = endpoint.api_key.strip() or (None if endpoint.signs_in and provider.cloud else "none")
        headers = dict(endpoint.headers)
        try:
            url = httpx2.URL(base_url)
            options = {
                "default_headers": headers,
                "default_query": dict(url.params),
                "timeout": timeout,
                "max_retries": 0,
                "http_client": _Unsent(transport=httpx2.BaseTransport()),
            }
            self._client = provider.client(key, str(url.copy_with(query=None, fragment=None)), options)
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise self._unusable(error) from error
        # Both SDKs add the environment's *_CUSTOM_HEADERS, whatever the URL, and have no option to leave them out.
        self._client._custom_headers = headers
        # No server needs to know this machine's system and processor, and an endpoint has only a few paths.
        self._client.platform_headers, self._client._prepare_url = dict, cache(self._client._prepare_url)
        self.base_url = str(self._client.base_url.copy_with(userinfo=b""))

    def post(self, path: str, body: Json) -> Answer:
        """Post a body to a path under the base URL. Raises ModelHalt if the SDK cannot make the request."""
        deadline = time.monotonic() + self._timeout
        # Given bytes, an SDK does not walk the whole conversation in Python.
        sent = (
            {"body": body}
            if self._provider.edits_body
            else {"content": json.dumps(body, separators=(",", ":")).encode()}
        )
        try:
            self._client.post(path, **sent, cast_to=httpx2.Response)
        except _Built as built:
            (request,) = built.args
        except Exception as error:  # Each cloud's library has its own errors for credentials that it cannot find.
            raise self._unusable(error) from error
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = Connection(self._sdk.DefaultHttpxClient, self._tls)
        try:
            response, content = connection.exchange(request, deadline)
        except (httpx2.TimeoutException, TimeoutError):
            return Answer(0, f"The request timed out after {self._timeout:g} seconds.")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            return Answer(0, f"Connection error. {error}")
        finally:
            self._idle.append(connection)
        return self._answer(response, content)

    def _answer(self, response: httpx2.Response, content: bytes) -> Answer:
        kind = response.headers.get("content-type", "")
        if response.is_success and ("event-stream" in kind or "eventstream" in kind):
            split = self._provider.events if self._provider.events and "eventstream" in kind else _server_sent
            try:
                return Answer(200, "", events=list(split(content)))
            except (Unreadable, ValueError, LookupError, TypeError):
                return Answer(0, "Its stream is damaged.")
        text = content.decode("utf-8-sig", errors="replace")
        if response.is_success:
            return Answer(200, text)
        return Answer(response.status_code, text, wait_asked(response.headers, text))

    def _unusable(self, error: Exception) -> ModelHalt:
        if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
            return ModelHalt(f"{self._name} needs an extra: pip install 'aftermath-bench[{self._provider.extra}]'")
        return ModelHalt(f"{self._name} cannot be asked: {error}")


def _server_sent(stream: bytes) -> Iterator[str]:
    """Yield the data of each server-sent event."""
    for event in re.sub(r"\r\n?", "\n", stream.decode("utf-8-sig", errors="replace")).split("\n\n"):
        data = "\n".join(line[5:] for line in event.split("\n") if line.startswith("data:")).strip()
        if data and data != "[DONE]":
            yield data
