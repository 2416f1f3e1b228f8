"""Send the requests that a provider's SDK has addressed, through that SDK's HTTP client.

An SDK takes longer to work out a request's URL and headers than to send it, and they are the same each time. So it is
asked for them once. Its pool of connections is searched whole for each request, so here each has a client to itself.
"""

import importlib
import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2

from aftermath_runners.providers.dialect import Json, Provider
from aftermath_runners.providers.failures import wait_asked
from aftermath_suites.limits import MB

MAX_RESPONSE = 32 * MB


@dataclass(frozen=True)
class Answer:
    """The HTTP response to one request.

    `status` is 0 if no whole answer came, and `text` then says why. `wait` is any pause that was asked for.
    """

    status: int
    text: str
    wait: float | None = None


class Wire:
    """Posts requests to one endpoint. Any number of threads may post at once. `base_url` is without any password."""

    def __init__(self, provider: Provider, api_key: str, base_url: str | None, timeout: float) -> None:
        self._sdk, self._timeout = importlib.import_module(provider.sdk), timeout
        self._tls = httpx2.create_ssl_context()
        self._idle: list[Any] = []
        drafts: list[httpx2.Request] = []

        def note(request: httpx2.Request) -> httpx2.Response:
            drafts.append(request)
            return httpx2.Response(200)

        with httpx2.Client(transport=httpx2.MockTransport(note)) as unsent:
            client = provider.dialect.client(api_key=api_key, base_url=base_url, timeout=timeout, http_client=unsent)
            client.post(provider.dialect.path, body={}, cast_to=httpx2.Response)
        self._url, self._headers = drafts[0].url, drafts[0].headers
        del self._headers["content-length"]
        self.base_url = str(client.base_url.copy_with(userinfo=b"", query=None))

    def post(self, body: Json) -> Answer:
        content = json.dumps(body, separators=(",", ":")).encode()
        request = httpx2.Request("POST", self._url, headers=self._headers, content=content)
        # The client's own timeout starts again with every byte, and gateways send blanks while they wait.
        deadline, received = time.monotonic() + self._timeout, bytearray()
        try:
            with self._connection() as http, closing(http.send(request, stream=True)) as response:
                for chunk in response.iter_bytes():
                    received += chunk
                    if time.monotonic() > deadline:
                        return Answer(0, f"The reply took more than {self._timeout:g} seconds.")
                    if len(received) > MAX_RESPONSE:
                        return Answer(0, f"The reply is larger than {MAX_RESPONSE // MB} MB.")
        except httpx2.TimeoutException:
            return Answer(0, f"The request timed out after {self._timeout:g} seconds.")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            return Answer(0, f"Connection error. {error}")
        text = received.decode("utf-8-sig", errors="replace")
        if response.is_success:
            return Answer(200, text)
        return Answer(response.status_code, text, wait_asked(response.headers))

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        try:
            http = self._idle.pop()
        except IndexError:
            http = self._sdk.DefaultHttpxClient(verify=self._tls, timeout=self._timeout)
        try:
            yield http
        finally:
            self._idle.append(http)
