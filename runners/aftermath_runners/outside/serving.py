"""Serve the tools of every open line over MCP. The SDK takes a second to load, so import this module only to use it."""

import asyncio
import json
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any

import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from aftermath_runners.agents.interface import Halt
from aftermath_runners.calls import Result
from aftermath_runners.outside.lines import MODEL_PATH, Line, find
from aftermath_runners.outside.messages import call_in, read_body, unreadable
from aftermath_runners.outside.traffic.forwarding import forward
from aftermath_runners.playing.gate import MAX_ARGUMENTS

# Escapes can make a request six times as long as its arguments.
_LARGEST_BODY = 8 * MAX_ARGUMENTS
_origins: dict[tuple[int, str], str] = {}
_starting = threading.Lock()


def _line(context: Any) -> Line:
    line: Line = context.request.scope["line"]
    return line


async def _list_tools(context: Any, params: object) -> types.ListToolsResult:
    line = _line(context)
    tools = [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.parameters | {"type": "object"},
            output_schema=tool.output_schema,
            annotations=types.ToolAnnotations.model_validate(tool.annotations) if tool.annotations else None,
        )
        for tool in line.tools
    ]
    line.listed = True
    return types.ListToolsResult(tools=tools)


async def _read(scope: Scope, receive: Receive) -> Any:
    """Read a request's message or batch. One that is cut off or too large comes back as text."""
    body = bytearray()
    try:
        async for part in Request(scope, receive).stream():
            # The rest is still read, so that the client hears why.
            body += part[: max(0, _LARGEST_BODY - len(body))]
    except ClientDisconnect:
        return f"The request was cut off: {body.decode(errors='replace')}"
    return read_body(bytes(body))


async def _response_to_call(message: Any, result: Future[Result]) -> bytes:
    """Wait for a call's result. A notification gets no response."""
    given = await asyncio.wrap_future(result)
    if isinstance(message, dict) and "id" in message:
        content = types.CallToolResult(
            content=[types.TextContent(text=given.shown)], structured_content=given.structured, is_error=not given.ok
        ).model_dump(mode="json", by_alias=True, exclude_none=True)
        content["content"] += given.content
        outcome = {"id": message["id"], "result": content}
    elif isinstance(message, dict) and "method" in message:
        return b""
    else:
        outcome = {"id": None, "error": {"code": types.INVALID_REQUEST, "message": "This is not a JSON-RPC request."}}
    return json.dumps({"jsonrpc": "2.0", **outcome}).encode()


async def _response_of_sdk(sdk: ASGIApp, scope: Scope, message: Any) -> tuple[int, bytes]:
    """Have the SDK respond to one message that is not a call."""
    request: asyncio.Queue[Message] = asyncio.Queue()
    request.put_nowait({"type": "http.request", "body": json.dumps(message).encode()})
    sent: list[Message] = []

    async def send(event: Message) -> None:
        sent.append(event)

    await sdk(scope, request.get, send)
    return sent[0]["status"], b"".join(event.get("body", b"") for event in sent)


async def _post(sdk: ASGIApp, line: Line, scope: Scope, receive: Receive) -> Response:
    # Nothing waits between the end of the body and the queue, so a call is made even if its client has gone.
    with line.receiving():
        posted = await _read(scope, receive)
        messages = posted if isinstance(posted, list) else [posted]
        results = [line.ask(call) if (call := call_in(message)) else None for message in messages]
    status, responses = 200, []
    for message, result in zip(messages, results, strict=True):
        if result:
            response = await _response_to_call(message, result)
        else:
            status, response = await _response_of_sdk(sdk, {**scope, "path": line.path, "line": line}, message)
        responses += [response] if response else []
    if not responses:
        return Response(status_code=202)
    if isinstance(posted, list):
        return Response(b"[%b]" % b",".join(responses), media_type="application/json")
    return Response(responses[0], status, media_type="application/json")


def make_app() -> ASGIApp:
    """Build the ASGI app that serves each open line at its path. A server needs its own, and runs its lifespan."""
    sdk = Server("aftermath", on_list_tools=_list_tools).streamable_http_app(
        streamable_http_path="/mcp/{token}",
        stateless_http=True,
        json_response=True,
        # The path is the credential, which a page that rebinds a name to this host does not have.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await sdk(scope, receive, send)
        elif (line := find(scope["path"])) is None:
            await PlainTextResponse("No episode is at this URL.", 404)(scope, receive, send)
        elif line.watch and scope["path"].startswith(f"{line.path}{MODEL_PATH}/"):
            await forward(line.watch, scope, receive, send)
        elif scope["method"] != "POST":
            # A stream would stay open after the episode, and nothing is ever sent on one.
            await PlainTextResponse("Use POST.", 405, {"Allow": "POST"})(scope, receive, send)
        else:
            await (await _post(sdk, line, scope, receive))(scope, receive, send)

    return app


class _Connection(H11Protocol):
    """Records requests that a client sent without waiting for a response, if it leaves before they are read."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._reading = ExitStack()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._note_unread()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._note_unread()

    def _note_unread(self) -> None:
        # The task of a request that has just been parsed runs first.
        self.loop.call_soon(self._reading.pop_all().close)
        if self.cycle and self.conn.trailing_data[0].strip() and (line := find(self.scope["path"])):
            self._reading.enter_context(line.receiving())

    def connection_lost(self, exc: Exception | None) -> None:
        if self.cycle and (unread := self.conn.trailing_data[0].strip()) and (line := find(self.scope["path"])):
            line.ask(unreadable(unread.decode(errors="replace")))
        self._reading.close()
        super().connection_lost(exc)


def serve(listener: socket.socket, app: ASGIApp | None = None) -> Callable[[], None]:
    """Serve on a listening socket, TCP or Unix, from a new thread. Returns the function that stops the server."""
    config = uvicorn.Config(
        app or make_app(),
        http=_Connection,
        log_config=None,
        access_log=False,
        ws="none",
        lifespan="on",
        timeout_keep_alive=600,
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
