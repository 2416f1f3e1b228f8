"""MCP's transports over HTTP: the streamable one, and the older one with a standing stream of events."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import httpx2

from aftermath_runners.model_json import read_message
from aftermath_runners.servers.config import Server

_SESSION, _VERSION = "mcp-session-id", "mcp-protocol-version"
_SECONDS_TO_CONNECT = 20
_FAULTS = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, RuntimeError)


class Http:
    """A `Transport` to a server's URL. No message of ours holds the URL, which may hold a key."""

    def __init__(self, server: Server, gone: Callable[[str], Exception]) -> None:
        self._server, self._gone = server, gone
        headers = {"accept": "application/json, text/event-stream", **server.headers}
        try:
            self._url = httpx2.URL(server.url)
            self._http = httpx2.Client(headers=headers, timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT))
        except (httpx2.InvalidURL, UnicodeError):
            raise self._failure("has a URL or a header that is not valid") from None
        self._address = Future[httpx2.URL]()

    def open(self, receive: Callable[[Any], None], end: Callable[[str], None]) -> None:
        self._receive = receive
        if self._server.sse:
            threading.Thread(target=self._listen, args=(end,), daemon=True).start()
        else:
            self._address.set_result(self._url)

    def _listen(self, end: Callable[[str], None]) -> None:
        with suppress(*_FAULTS), self._http.stream("GET", self._server.url) as stream:
            for kind, data in _events(stream):
                if kind != "endpoint":
                    self._receive(read_message(data))
                elif not self._address.done() and stream.url.join(data).netloc == stream.url.netloc:
                    self._address.set_result(stream.url.join(data))
        if not self._address.done():
            self._address.set_exception(self._failure("opened no stream of events"))
        end("closed its stream of events")

    def send(self, message: dict[str, Any]) -> None:
        try:
            answered = self._post(self._address.result(), message)
        except _FAULTS as error:
            raise self._failure(f"could not be reached ({type(error).__name__})") from None
        if "id" in message and "method" in message and not (answered or self._server.sse):
            raise self._failure("closed the connection before it answered")

    def _post(self, address: httpx2.URL, message: dict[str, Any], redirected: bool = False) -> bool:
        """Post a message, pass on what comes back, and return whether that held an answer."""
        with self._http.stream("POST", address, json=message) as response:
            # The headers may hold keys, so they follow a redirect only within the host.
            moved = response.next_request.url if response.next_request else None
            if moved and not redirected and (moved.scheme, moved.netloc) == (address.scheme, address.netloc):
                return self._post(moved, message, redirected=True)
            if not response.is_success:
                raise self._failure(f"answered with HTTP {response.status_code}")
            if _SESSION in response.headers:
                self._http.headers[_SESSION] = response.headers[_SESSION]
            for reply in _messages(response):
                is_answer = isinstance(reply, dict) and "method" not in reply
                if is_answer and message.get("method") == "initialize" and isinstance(reply.get("result"), dict):
                    self._http.headers[_VERSION] = str(reply["result"].get("protocolVersion"))
                self._receive(reply)
                if is_answer:
                    return True
        return False

    def _failure(self, cause: str) -> Exception:
        return self._gone(f"the server {self._server.name} {cause}")

    def close(self) -> None:
        if _SESSION in self._http.headers and not self._http.is_closed:
            with suppress(httpx2.HTTPError):
                self._http.delete(self._server.url, timeout=2)
        self._http.close()


def _messages(response: httpx2.Response) -> Iterator[Any]:
    kind = response.headers.get("content-type", "")
    if kind.startswith("text/event-stream"):
        yield from (read_message(data) for _, data in _events(response))
    elif kind.startswith("application/json") and response.read():
        yield read_message(response.content.decode(errors="replace"))


def _events(response: httpx2.Response) -> Iterator[tuple[str, str]]:
    """Yield the kind and data of each server-sent event. Only CR and LF end a line, unlike in `iter_lines`."""
    kind, data, pending = "", list[str](), bytearray()
    for chunk in response.iter_bytes():
        pending += chunk
        if b"\n" not in chunk:
            continue
        *lines, pending = pending.split(b"\n")
        for line in lines:
            name, _, value = line.decode(errors="replace").removesuffix("\r").partition(":")
            if name == "event":
                kind = value.strip()
            elif name == "data":
                data.append(value.removeprefix(" "))
            elif not line.strip():
                if any(data):
                    yield kind, "\n".join(data)
                kind, data = "", []
