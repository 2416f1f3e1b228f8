"""Post one HTTP request, with one deadline for the whole exchange. Models, guardrails and services are all reached so.

An HTTP client searches its whole pool for each request, so here each request in flight has a client to itself.
"""

import os
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpcore2
import httpx2

from aftermath_runners import baton
from aftermath_suites.limits import MB

CLIENT_FAULTS = (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError)
_POLL_SECONDS = 0.1
_USUAL_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "gzip", "User-Agent": "aftermath"}
# Loading the certificates is slow, so threads that start together wait for one to do it.
_tls, _loading_tls = cache(httpx2.create_ssl_context), threading.Lock()
_idle: dict[tuple[str, bytes], list["_Connection"]] = defaultdict(list)


@dataclass(frozen=True)
class Answer:
    """The response to one request. If no whole one came, `status` is 0, `fault` says why, and the rest is what did."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    content: bytes = b""
    fault: str = ""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.fault or self.content.decode("utf-8-sig", errors="replace")

    def server_sent_events(self) -> list[str]:
        """Return the data of each event in the content."""
        # Some servers leave out the blank line that ends the last event.
        text = self.content.decode("utf-8-sig", errors="replace") + "\n\n"
        stream = httpx2.Response(
            200, headers={"Content-Type": "text/event-stream"}, text=text, request=httpx2.Request("POST", "")
        )
        data = (event.data.strip() for event in httpx2.EventSource(stream, max_event_size=None))
        return [each for each in data if each and each != "[DONE]"]


def post(
    url: httpx2.URL | str,
    headers: Mapping[str, str],
    content: bytes,
    seconds: float,
    *,
    most: int = 32 * MB,
    follow_redirects: bool = False,
    wanted: Callable[[], bool] | None = None,
) -> Answer:
    """Post JSON, and read at `most` that many bytes in reply. A redirect never leads to another server.

    With `wanted`, the reply is awaited for as long as that returns true, and `seconds` limits only the sending.
    """
    received = bytearray()
    answered: Mapping[str, str] = {}
    named = {name.lower(): (name, value) for name, value in (*_USUAL_HEADERS.items(), *headers.items())}
    try:
        limits = {"timeout": dict.fromkeys(("connect", "read", "write", "pool"), seconds)}
        request = httpx2.Request("POST", url, headers=[*named.values()], content=content, extensions=limits)
        # A request that starts an agent cannot be repeated, so it must not meet a connection that has gone stale.
        idle = [] if wanted else _idle[request.url.scheme, request.url.netloc]
        try:
            connection = idle.pop()
        except IndexError:
            connection = _Connection()
        with ExitStack() as ending:
            ending.callback(connection.client.close if wanted else lambda: idle.append(connection))
            connection.watch(request, time.monotonic() + seconds, wanted, ending)
            sent = connection.client.send(request, stream=True, follow_redirects=follow_redirects)
            with closing(sent) as response:
                answered = response.headers
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > most:
                        raise httpx2.ReadError(f"The reply is larger than {most // MB} MB.")
        return Answer(response.status_code, answered, bytes(received))
    except (httpx2.TimeoutException, TimeoutError):
        fault = f"The request timed out after {seconds:g} seconds."
    except CLIENT_FAULTS as error:
        fault = client_fault(error)
    return Answer(0, answered, bytes(received), fault)


def client_fault(error: Exception) -> str:
    """Say why a request failed. The HTTP library does not name the variable that kept it from making a client."""
    if isinstance(error, FileNotFoundError):
        return f"SSL_CERT_FILE names {os.environ.get('SSL_CERT_FILE')}, which does not exist here."
    if "scheme for proxy" in str(error):
        return "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a proxy that is neither HTTP nor SOCKS5."
    return f"Connection error. {error}"


class _Connection:
    """An HTTP client that carries one exchange at a time.

    The client's own timeouts start again with every byte, so a server could hold a request for ever with blanks,
    trickled headers or `102 Processing`. Here each read and write gets only the time that is left.
    """

    def __init__(self) -> None:
        with _loading_tls:
            self.client = httpx2.Client(verify=_tls(), event_hooks={"request": [self._check_origin]})

    def watch(
        self, request: httpx2.Request, deadline: float, wanted: Callable[[], bool] | None, ending: ExitStack
    ) -> None:
        """Hold the next request to a `deadline` on the monotonic clock. `ending` is closed when the exchange ends."""
        self._url, self._deadline, self._wanted, self._ending = request.url, deadline, wanted, ending
        self._head, self._is_writing_head = b"", False
        request.extensions["trace"] = self._trace

    def _check_origin(self, request: httpx2.Request) -> None:
        """Refuse a redirect to another host, port or scheme, except from HTTP to HTTPS."""
        asked, url = self._url, request.url
        if (url.host, url.port) != (asked.host, asked.port) or url.scheme not in (asked.scheme, "https"):
            where = f"{url.netloc.decode()} over {url.scheme}"
            raise httpx2.TooManyRedirects(f"It redirects to {where}, which may not have its secret headers.")

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        self._is_writing_head = event == "http11.send_request_headers.started"
        if event.endswith("connect_tcp.started"):
            self._ending.enter_context(baton.waiting())
        elif event.endswith(("connect_tcp.complete", "start_tls.complete")):
            stream = details["return_value"]
            _keep_alive(stream.get_extra_info("socket"))
            read, write = stream.read, stream.write
            stream.read = lambda size, timeout=None: self._read(read, size)
            stream.write = lambda data, timeout=None: self._write(write, data)

    def _write(self, write: Callable[[bytes, float], None], data: bytes) -> None:
        """Send a request's head together with its body, which saves a packet."""
        data, self._head = self._head + data, b""
        if self._is_writing_head:
            self._head = data
        else:
            write(data, self._time_left())

    def _read(self, read: Callable[[int, float], bytes], size: int) -> bytes:
        with baton.waiting():
            if not self._wanted:
                return read(size, self._time_left())
            while self._wanted():
                with suppress(httpcore2.ReadTimeout):
                    return read(size, _POLL_SECONDS)
        raise ConnectionAbortedError("Its reply is no longer wanted.")

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left


def _keep_alive(connection: socket.socket) -> None:
    """Probe a silent connection each minute, or a router may forget it while a model thinks."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # Linux has the first, and macOS the second.
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), 60)
