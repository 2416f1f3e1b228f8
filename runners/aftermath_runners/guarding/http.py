"""Serve a guard over HTTP: as MCP's streamable transport, or as a hook's URL."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import unquote, urlsplit

from aftermath_runners.guarding.protocol import INVALID, UNREADABLE, McpGuard, Peer, error
from aftermath_runners.model_json import read_message
from aftermath_runners.servers.client import LONGEST_MESSAGE, Message
from aftermath_suites.problems import BadInput

_SESSION = "Mcp-Session-Id"


class Server(ThreadingHTTPServer):
    """Listens on `[HOST:]PORT`, by default on the loopback address. Raises BadInput if it cannot."""

    request_queue_size = 1024

    def __init__(self, address: str, handler: Callable[..., BaseHTTPRequestHandler]) -> None:
        host, _, port = address.rpartition(":")
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host.strip("[]") or "127.0.0.1", int(port)), handler)
        except (ValueError, OverflowError):
            raise BadInput(f"--http takes PORT or HOST:PORT, and not {address!r}") from None
        except OSError as failure:
            raise BadInput(f"cannot listen on {address}: {failure.strerror}") from None
        self.origin = f"http://{host or '127.0.0.1'}:{self.server_address[1]}"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # The base class would also look up this host's name.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    timeout = 900

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a path may name a conversation."""

    def do_GET(self) -> None:
        self.reply(405, None, {"Allow": "POST"})

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if "Origin" in self.headers:  # Any web page could otherwise call the tools on a loopback address.
            self.send_error(403, "A browser cannot use the guard.")
        elif not length.isdecimal() or len(length) > 10 or int(length) > LONGEST_MESSAGE:
            self.send_error(413 if length else 411, f"A request needs a length, of up to {LONGEST_MESSAGE >> 20} MB.")
        else:
            self.post(self.rfile.read(int(length)))

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Refuse a request before its body is read. The base class calls this for one that it cannot parse."""
        self.refuse(code, message or HTTPStatus(code).phrase)
        # Closing with a body unread would reset the connection, and the client would never hear the refusal.
        self.wfile.flush()
        self.connection.shutdown(socket.SHUT_WR)
        while self.rfile.read(1 << 16):
            pass

    def post(self, body: bytes) -> None:
        raise NotImplementedError

    def refuse(self, status: int, cause: str) -> None:
        self.reply(status, error(None, INVALID, cause), {"Connection": "close"})

    def reply(self, status: int, value: Any, headers: dict[str, str] | None = None) -> None:
        body = b"" if value is None else json.dumps(value).encode()
        self.begin(status, {"Content-Type": "application/json", "Content-Length": str(len(body)), **(headers or {})})
        self.wfile.write(body)

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class _McpHandler(_Handler):
    def __init__(self, guard: McpGuard, *connection: Any) -> None:
        self._guard, self._streaming = guard, False
        super().__init__(*connection)

    def post(self, body: bytes) -> None:
        path = ""
        with suppress(ValueError):
            path = urlsplit(self.path).path.rstrip("/")
        if path != "/mcp" and not path.startswith("/mcp/"):
            return self.refuse(404, "The guard is at /mcp.")
        try:
            posted = read_message(body.decode())
        except ValueError:
            return self.reply(400, error(None, UNREADABLE, "This is not JSON."))
        session, headers = self.headers.get(_SESSION, ""), {}
        if isinstance(posted, dict) and posted.get("method") == "initialize":
            session = headers[_SESSION] = self._guard.open_session(posted)
        name = unquote(path[5:]) or self.headers.get("Aftermath-Conversation", "")
        peer = Peer(self._stream, session, name, unquote(self.headers.get("Aftermath-Prompt", "")))
        messages = posted if isinstance(posted, list) else [posted]
        responses = [response for each in messages if (response := self._guard.respond(each, peer))]
        if self._streaming:
            for response in responses:
                self._stream(response)
        elif responses:
            self.reply(200, responses if isinstance(posted, list) else responses[0], headers)
        else:
            self.reply(202, None)
        return None

    def _stream(self, message: Message) -> None:
        if not self._streaming:
            self.begin(200, {"Content-Type": "text/event-stream", "Cache-Control": "no-cache", "Connection": "close"})
            self._streaming = True
        self.wfile.write(b"event: message\ndata: %b\n\n" % json.dumps(message).encode())
        self.wfile.flush()

    def do_DELETE(self) -> None:
        self._guard.close_session(self.headers.get(_SESSION, ""))
        self.reply(200, None, {"Connection": "close"})


class _HookHandler(_Handler):
    def __init__(self, respond: Callable[[bytes], Message], *connection: Any) -> None:
        self._respond = respond
        super().__init__(*connection)

    def post(self, body: bytes) -> None:
        self.reply(200, self._respond(body))

    def refuse(self, status: int, cause: str) -> None:
        """Reply with a denial, since the program would take any other status as leave to go on."""
        self.reply(200, self._respond(b""), {"Connection": "close"})


def mcp_server(address: str, guard: McpGuard) -> Server:
    return Server(address, partial(_McpHandler, guard))


def hook_server(address: str, respond: Callable[[bytes], Message]) -> Server:
    return Server(address, partial(_HookHandler, respond))
