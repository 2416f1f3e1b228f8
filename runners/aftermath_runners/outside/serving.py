"""Serve the tools of every open line over MCP. The SDK takes a second to load, so import this module only to use it."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from aftermath_runners.agents.interface import Halt
from aftermath_runners.calls import Call
from aftermath_runners.gate import MAX_ARGUMENTS
from aftermath_runners.outside.lines import Line, find

_origins: dict[tuple[int, str], str] = {}
_starting = threading.Lock()


def _line(context: Any) -> Line:
    line: Line = context.request.scope["line"]
    return line


async def _list_tools(context: Any, params: object) -> types.ListToolsResult:
    line = _line(context)
    tools = [
        types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters | {"type": "object"})
        for tool in line.tools
    ]
    line.listed = True
    return types.ListToolsResult(tools=tools)


async def _call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    result = await asyncio.wrap_future(_line(context).ask(Call(params.name, params.arguments or {})))
    return types.CallToolResult(content=[types.TextContent(text=result.shown)], is_error=not result.ok)


def make_app() -> ASGIApp:
    """Build the ASGI app that serves each open line at its path. A server needs its own, and runs its lifespan."""
    mcp = Server("aftermath", on_list_tools=_list_tools, on_call_tool=_call_tool).streamable_http_app(
        streamable_http_path="/mcp/{token}",
        stateless_http=True,
        json_response=True,
        # Escapes can make a request six times as long as its arguments, and it is for the gate to refuse those.
        max_request_body_size=8 * MAX_ARGUMENTS,
        # The path is the credential, which a page that rebinds a name to this host does not have.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await mcp(scope, receive, send)
        elif (line := find(scope["path"])) is None:
            await PlainTextResponse("No episode is at this URL.", 404)(scope, receive, send)
        elif scope["method"] != "POST":
            # A stream would stay open after the episode, and nothing is ever sent on one.
            await PlainTextResponse("Use POST.", 405, {"Allow": "POST"})(scope, receive, send)
        else:
            await mcp({**scope, "line": line}, receive, send)

    return app


def serve(listener: socket.socket, app: ASGIApp | None = None) -> Callable[[], None]:
    """Serve on a listening socket, TCP or Unix, from a new thread. Returns the function that stops the server."""
    config = uvicorn.Config(
        app or make_app(), log_config=None, access_log=False, ws="none", lifespan="on", timeout_keep_alive=600
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True, name="mcp")
    thread.start()

    def stop() -> None:
        server.should_exit = True
        thread.join(5)

    return stop


def origin(host: str) -> str:
    """Return `http://HOST:PORT` of this process's server on that address, which starts on first use."""
    with _starting:
        if (key := (os.getpid(), host)) not in _origins:
            try:
                listener = socket.create_server((host, 0), backlog=1024)
            except OSError as error:
                raise Halt(f"Tools cannot be served over MCP at {host}: {error}") from None
            # Without this, each response waits 40 ms for the client to acknowledge its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            name = socket.gethostname() if host == "0.0.0.0" else host
            _origins[key] = f"http://{name}:{listener.getsockname()[1]}"
            serve(listener)
        return _origins[key]
