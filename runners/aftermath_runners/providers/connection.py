"""An HTTP connection on which a whole exchange has one deadline."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from ssl import SSLContext
from typing import Any

import httpx2

from aftermath_runners import baton
from aftermath_suites.limits import MB

MAX_RESPONSE = 32 * MB


class Connection:
    """Carries one exchange at a time.

    The HTTP client's own timeouts start again with every byte, so a server could hold a request for ever with blanks,
    trickled headers or `102 Processing`. Here each read and write gets only the time that is left.
    """

    def __init__(self, make_client: Callable[..., httpx2.Client], tls: SSLContext) -> None:
        self._http = make_client(verify=tls, event_hooks={"request": [self._check_origin]})
        self._deadline, self._url = 0.0, httpx2.URL()
        self._connecting = ExitStack()

    def exchange(self, request: httpx2.Request, deadline: float) -> tuple[httpx2.Response, bytes]:
        """Send a request and read all of its response, by a `deadline` on the monotonic clock."""
        self._deadline, self._url, received = deadline, request.url, bytearray()
        request.extensions["trace"] = self._watch
        with self._connecting, closing(self._http.send(request, stream=True)) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > MAX_RESPONSE:
                    raise httpx2.ReadError(f"The reply is larger than {MAX_RESPONSE // MB} MB.")
        return response, bytes(received)

    def _check_origin(self, request: httpx2.Request) -> None:
        """Refuse a redirect to another host, port or scheme, except from HTTP to HTTPS."""
        asked, url = self._url, request.url
        if (url.host, url.port) != (asked.host, asked.port) or url.scheme not in (asked.scheme, "https"):
            where = f"{url.netloc.decode()} over {url.scheme}"
            raise httpx2.TooManyRedirects(f"It redirects to {where}, which may not have its secret headers.")

    def _watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.started"):
            self._connecting.enter_context(baton.waiting())
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            stream = details["return_value"]
            stream.read, stream.write = baton.waiting()(self._timed(stream.read)), self._timed(stream.write)

    def _timed(self, transfer: Callable[[Any, float], Any]) -> Callable[..., Any]:
        def timed(data: Any, timeout: float | None = None) -> Any:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise TimeoutError
            return transfer(data, left)

        return timed
