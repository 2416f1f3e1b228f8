"""Python functions as outside agents. They stay in the caller's process, and a small program relays each turn."""

import inspect
import json
import shlex
import socketserver
import sys
import tempfile
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from anyio.from_thread import BlockingPortal, start_blocking_portal

from aftermath_runners.outside.bridge import HEADERS

_RELAY = str(Path(__file__).with_name("relay.py"))


@dataclass(frozen=True)
class ToolResult:
    """What a call gave back. It is not `ok` if it failed or was denied, and `text` then says why."""

    text: str
    ok: bool


@dataclass(frozen=True)
class Turn:
    """One turn of an episode. Give `mcp_url` to a framework, or use `tools` and `call`, which block.

    `base_urls` has a URL for each SDK's variable, such as `OPENAI_BASE_URL`. A model's client that is made with it
    goes through Aftermath's proxy.
    """

    prompt: str
    system: str
    mcp_url: str
    episode: str
    conversation: str
    base_urls: Mapping[str, str] = field(default_factory=dict)

    def tools(self) -> list[dict[str, Any]]:
        """List the tools, each with its `name`, `description` and `inputSchema`."""
        return list(self._request("tools/list", {})["tools"])

    def call(self, tool: str, /, **arguments: Any) -> ToolResult:
        """Call a tool. Raises ConnectionError once the turn is over."""
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        return ToolResult(result["content"][0]["text"], not result.get("isError"))

    def _request(self, method: str, params: dict[str, Any]) -> Any:
        # The server keeps no session, so one request is enough, and the caller need not load the SDK.
        url, request = urlsplit(self.mcp_url), {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        with closing(HTTPConnection(url.netloc)) as connection:
            connection.request("POST", url.path, json.dumps(request), HEADERS)
            response = connection.getresponse()
            body = response.read().decode()
        if response.status != 200 or "result" not in (reply := json.loads(body)):
            raise ConnectionError(f"{method} was refused: {body[:300]}")
        return reply["result"]


Function = Callable[[Turn], Awaitable[str | None] | str | None]


class _Host(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 1024
    functions: Mapping[str, Function]
    portal: BlockingPortal

    def answer(self, name: str, turn: Turn) -> str:
        answer = self.functions[name](turn)
        if inspect.isawaitable(answer):
            answer = self.portal.call(lambda: answer)
        if not isinstance(answer, str | None):
            raise TypeError(f"an agent must return text or None, not {type(answer).__name__}")
        return answer or ""


class _Relayed(socketserver.StreamRequestHandler):
    server: _Host

    def handle(self) -> None:
        outcome: tuple[str, str | None]
        try:
            name, turn = json.loads(self.rfile.readline())
            outcome = self.server.answer(name, Turn(**turn)), None
        except BaseException:
            outcome = "", traceback.format_exc().strip()
        # The relay is gone if the turn ended first.
        with suppress(OSError):
            self.wfile.write(json.dumps(outcome).encode())


@contextmanager
def hosting(functions: Mapping[str, Function]) -> Iterator[dict[str, str]]:
    """Yield for each name the command of a program that calls its function.

    Async functions share one event loop, in a thread of its own, so that they can share a client.
    """
    with (
        tempfile.TemporaryDirectory(prefix="aftermath-") as folder,
        start_blocking_portal() as portal,
        _Host(f"{folder}/agents", _Relayed) as host,
    ):
        host.functions, host.portal = functions, portal
        threading.Thread(target=host.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield {
                name: shlex.join([sys.executable, "-I", "-S", _RELAY, f"{folder}/agents", name]) for name in functions
            }
        finally:
            host.shutdown()
            portal.call(portal.stop, True)
