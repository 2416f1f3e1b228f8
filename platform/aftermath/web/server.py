"""Serve the dashboard with uvicorn.

Django runs as WSGI, on a few threads, because as ASGI it would gather a whole export in memory before sending any.
"""

import asyncio
import os
import socket
import threading
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

import h11
import uvicorn
from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput

LARGEST_REQUEST = 256 * MB
# Each may hold a socket and a file, of the 1,024 that a process is often allowed.
MOST_CONNECTIONS = 400
# Seconds. Longer than a proxy's, which might otherwise send a request on a connection that is just closing.
PATIENCE = 150.0
_BUSY = b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 5\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
_THREADS = 8
# So many parts of a response wait in memory for a slow client, before it keeps one of the threads.
_WAITING_PARTS = 2048
_TOO_LARGE = PlainTextResponse(f"A request is limited to {LARGEST_REQUEST // MB} MB.", 413, {"Connection": "close"})


class Dashboard:
    """Hands Django each request once it has arrived whole, so that a slow upload keeps no thread."""

    def __init__(self) -> None:
        self._django = get_wsgi_application()
        self._threads: Any = WSGIMiddleware(self._answer, _THREADS, _WAITING_PARTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if int(request.headers.get("content-length", 0)) > LARGEST_REQUEST:
            return await _TOO_LARGE(scope, receive, send)
        with SpooledTemporaryFile(MB) as body, suppress(ClientDisconnect):
            async for part in request.stream():
                if body.tell() + len(part) > LARGEST_REQUEST:
                    return await _TOO_LARGE(scope, receive, send)
                body.write(part)
            # WSGI spells a hyphen as an underscore, so such a header could pose as one that a proxy sets.
            headers = [(name, value) for name, value in scope["headers"] if b"_" not in name]
            await self._threads({**scope, "headers": headers, "body": body}, receive, send)
        return None

    def _answer(self, environ: Any, start_response: Any) -> Any:
        body = environ["asgi.scope"]["body"]
        environ |= {"wsgi.input": body, "CONTENT_LENGTH": str(body.tell())}
        body.seek(0)
        return self._django(environ, start_response)


class _Connection(H11Protocol):
    """Limits how many connections are open, and drops one whose client has stopped sending or reading.

    uvicorn itself counts a connection only once its request has arrived, and times it only between requests.
    """

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait()
        if len(self.connections) <= MOST_CONNECTIONS:
            return
        ours = (each for each in self.connections if isinstance(each, _Connection))
        dropped = next((each for each in ours if each.timeout_keep_alive_task and not each._unsent()), self)
        if dropped is self:
            transport.write(_BUSY)
        self.connections.discard(dropped)
        dropped.transport.close()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._wait()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._wait()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._wait()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def _unsent(self) -> int:
        return self.transport.get_write_buffer_size()

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(PATIENCE, self._drop_if_stalled, self._unsent())

    def _drop_if_stalled(self, unsent_before: int) -> None:
        has_asked = self.conn.their_state in (h11.DONE, h11.MUST_CLOSE)
        is_our_turn = has_asked and not (self.cycle.response_complete or self._unsent())
        if is_our_turn or self._unsent() != unsent_before:
            self._wait()
        else:
            self.transport.abort()


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = f"cannot listen on port {port} of {host} ({os.strerror(error.errno or 0)}); choose another with --port"
        raise BadInput(cause) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def start(listener: socket.socket) -> threading.Thread:
    """Serve on a thread that lasts as long as the process."""
    config = uvicorn.Config(
        Dashboard(),
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=int(PATIENCE),
    )
    thread = threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True)
    thread.start()
    return thread
