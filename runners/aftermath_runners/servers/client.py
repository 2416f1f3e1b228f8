"""A small MCP client that passes messages on as they are. The SDK takes a second to import, and reshapes them."""

import itertools
import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, Protocol

from aftermath_runners.model_json import read_message
from aftermath_runners.servers.config import Server

PROTOCOL = "2025-11-25"
SECONDS = 60.0
LONGEST_MESSAGE = 32 << 20
_MOST_PAGES = 1000
_PARTS_OF_A_TOOL = {"description": str, "inputSchema": dict, "outputSchema": dict, "annotations": dict}

Message = dict[str, Any]


class ServerGone(Exception):
    """Raised when a server cannot be reached, has ended, or does not answer in time."""


class Rejected(Exception):
    """Raised when a server answers with a JSON-RPC error, which is kept whole in `error`."""

    def __init__(self, error: Any) -> None:
        super().__init__(str(error.get("message") if isinstance(error, dict) else error))
        self.error = error


class Transport(Protocol):
    def open(self, receive: Callable[[Any], None], end: Callable[[str], None]) -> None:
        """Give each message that arrives to `receive`, and call `end` with the reason once no more can."""

    def send(self, message: Message) -> None: ...

    def close(self) -> None: ...


class Pipes:
    """The stdio transport. `stop` must end the server, and so its output."""

    def __init__(self, to_server: IO[bytes], from_server: IO[bytes], stop: Callable[[], object]) -> None:
        self._to, self._from, self._stop = to_server, from_server, stop
        self._writing = threading.Lock()

    def open(self, receive: Callable[[Any], None], end: Callable[[str], None]) -> None:
        threading.Thread(target=self._read, args=(receive, end), daemon=True).start()

    def _read(self, receive: Callable[[Any], None], end: Callable[[str], None]) -> None:
        line = b""
        with suppress(OSError), self._from:
            while (line := self._from.readline(LONGEST_MESSAGE)) and len(line) < LONGEST_MESSAGE:
                with suppress(ValueError):  # Many servers print a banner.
                    receive(read_message(line.decode(errors="replace")))
        end(f"sent a message of more than {LONGEST_MESSAGE >> 20} MB" if line else "ended")

    def send(self, message: Message) -> None:
        # If the server has gone, the reader says so.
        with self._writing, suppress(OSError, ValueError):
            self._to.write(json.dumps(message).encode() + b"\n")
            self._to.flush()

    def close(self) -> None:
        self._stop()
        with suppress(OSError):
            self._to.close()


class Client:
    """A session with one server, which any number of threads may use.

    `hear` is given the server's own notifications and requests. It returns a request's result, or None to refuse it.
    `greeting` is the server's answer to `initialize`.
    """

    def __init__(
        self,
        name: str,
        transport: Transport,
        hear: Callable[[Message], Message | None] = lambda message: None,
        capabilities: Message | None = None,
    ) -> None:
        self.name, self._transport, self._hear = name, transport, hear
        self._ids = itertools.count(1)
        self._waiting: dict[Any, Future[Message]] = {}
        self._gone: str | None = None
        hello = {"protocolVersion": PROTOCOL, "capabilities": capabilities or {}}
        try:
            transport.open(self._receive, self._end)
            self.greeting = self.request("initialize", hello | {"clientInfo": {"name": "aftermath", "version": "1"}})
            self.notify("notifications/initialized")
        except BaseException:
            transport.close()
            raise

    def request(self, method: str, params: Message | None = None, seconds: float | None = SECONDS) -> Message:
        """Return a request's result. Raises Rejected or ServerGone."""
        number, answer = next(self._ids), Future[Message]()
        self._waiting[number] = answer
        try:
            if self._gone:
                raise ServerGone(self._gone)
            # A server that has stopped reading must not block us past the deadline.
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params or {}}
            threading.Thread(target=self._send, args=(message, answer), daemon=True).start()
            reply = answer.result(seconds)
        except TimeoutError:
            raise ServerGone(f"the server {self.name} did not answer within {seconds:g} seconds") from None
        finally:
            self._waiting.pop(number, None)
        if not isinstance(result := reply.get("result"), dict):
            raise Rejected(reply.get("error") or "the server's answer has no result")
        return result

    def notify(self, method: str) -> None:
        self._transport.send({"jsonrpc": "2.0", "method": method})

    def tools(self) -> list[Message]:
        """List the server's tools. Raises ServerGone, or Rejected if the list is not in MCP's form."""
        found: list[Message] = []
        cursor, offered = None, self.greeting.get("capabilities") or {}
        for _ in range(_MOST_PAGES if not isinstance(offered, dict) or "tools" in offered else 0):
            page = self.request("tools/list", {"cursor": cursor} if cursor else {})
            if not isinstance(listed := page.get("tools") or [], list):
                raise Rejected(f"the `tools` of the server {self.name} must be a list")
            found += map(self._checked, listed)
            if not (cursor := page.get("nextCursor")):
                break
        return found

    def _checked(self, tool: Any) -> Message:
        if not (isinstance(tool, dict) and isinstance(name := tool.get("name"), str) and name):
            raise Rejected(f"the server {self.name} lists a tool with no name")
        for key, kind in _PARTS_OF_A_TOOL.items():
            if tool.get(key) and not isinstance(tool[key], kind):
                form = "text" if kind is str else "an object"
                raise Rejected(f"`{key}` of the tool {name!r:.80} of the server {self.name} must be {form}")
        return tool

    def call(self, tool: str, arguments: Message, seconds: float | None = SECONDS) -> Message:
        return self.request("tools/call", {"name": tool, "arguments": arguments}, seconds)

    def close(self) -> None:
        self._transport.close()
        self._end("was closed")

    def _send(self, message: Message, answer: Future[Message]) -> None:
        try:
            self._transport.send(message)
        except ServerGone as error:
            if self._waiting.pop(message["id"], None):
                answer.set_exception(error)

    def _receive(self, message: Any) -> None:
        if not isinstance(message, dict):
            return
        if "method" in message:
            if "id" in message:  # Its answer may take long, and other messages must not wait for it.
                threading.Thread(target=self._answer, args=(message,), daemon=True).start()
            else:
                self._hear(message)
        elif isinstance(number := message.get("id"), int) and (answer := self._waiting.pop(number, None)):
            answer.set_result(message)

    def _answer(self, request: Message) -> None:
        result = {} if request["method"] == "ping" else self._hear(request)
        reply = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
        with suppress(ServerGone):
            self._transport.send({"jsonrpc": "2.0", "id": request["id"], **reply})

    def _end(self, how: str) -> None:
        self._gone = self._gone or f"the server {self.name} {how}"
        for number in list(self._waiting):
            if answer := self._waiting.pop(number, None):
                answer.set_exception(ServerGone(self._gone))


def connect(
    server: Server,
    hear: Callable[[Message], Message | None] = lambda message: None,
    capabilities: Message | None = None,
) -> Client:
    """Open a session with the real server, outside any jail. Raises ServerGone or Rejected."""
    if server.url:
        from aftermath_runners.servers.remote import Http

        return Client(server.name, Http(server, ServerGone), hear, capabilities)
    pipe, environment = subprocess.PIPE, os.environ | server.env
    try:
        process = subprocess.Popen(server.command, stdin=pipe, stdout=pipe, env=environment, cwd=server.cwd or None)
    except (OSError, ValueError) as error:
        raise ServerGone(f"the server {server.name} could not start: {error}") from None
    assert process.stdin
    assert process.stdout
    return Client(server.name, Pipes(process.stdin, process.stdout, lambda: _stop(process)), hear, capabilities)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End a server as MCP asks: close its input, then signal it."""
    assert process.stdin
    steps: Iterable[Callable[[], None]] = (process.stdin.close, process.terminate, process.kill)
    for step in steps:
        with suppress(OSError, subprocess.TimeoutExpired):
            step()
            process.wait(2)
            return
