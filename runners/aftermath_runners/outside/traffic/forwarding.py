"""Pass a program's requests on to its model's server, and each piece of the response back as it comes."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from urllib.parse import parse_qs, urlsplit

import httpx2
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from aftermath_runners.outside.lines import MODEL_PATH
from aftermath_runners.outside.traffic.reading import api_at
from aftermath_runners.outside.traffic.routes import destination
from aftermath_runners.outside.traffic.watching import Passing, Watch
from aftermath_runners.providers.http import CLIENT_FAULTS, client_fault
from aftermath_suites.limits import MB

_LARGEST_RESPONSE = 64 * MB
_OF_ONE_HOP = (b"connection", b"keep-alive", b"transfer-encoding", b"te", b"upgrade", b"content-length", b"expect")
_CREDENTIALS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")


@cache
def _client_for(loop: asyncio.AbstractEventLoop) -> httpx2.AsyncClient:
    # The program keeps its own time limits.
    return httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(max_connections=None), follow_redirects=True)


def _without(headers: Iterable[tuple[bytes, bytes]], *names: bytes) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in (*_OF_ONE_HOP, *names)]


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": {"message": f"Aftermath's proxy: {message}"}}, status)


async def forward(watch: Watch, scope: Scope, receive: Receive, send: Send) -> None:
    """Serve one request under a line's `MODEL_PATH`. Only those that ask a model for a reply are recorded."""
    line, request, query = watch.line, Request(scope, receive), scope["query_string"].decode()
    target = scope["raw_path"].decode().removeprefix(f"{line.path}{MODEL_PATH}/") + f"?{query}" * bool(query)
    if (url := destination(watch.routes, target)) is None:
        return await _error(404, "no server is at this URL.")(scope, receive, send)
    try:
        body = await request.body()
    except ClientDisconnect:
        return None
    passing = None
    if request.method == "POST" and (api := api_at(scope["path"])):
        keys = [*(request.headers.get(name, "") for name in _CREDENTIALS), *parse_qs(query).get("key", ())]
        passing = Passing(api, url, body, keys)
        if not await asyncio.wrap_future(line.run(partial(watch.admit, passing))):
            return await _error(410, "this turn is over.")(scope, receive, send)
    # Once the body is read, `receive` returns only when the program has gone or has the whole response.
    tasks = [asyncio.ensure_future(each) for each in (_relay(url, request, body, passing, send), receive())]
    try:
        for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        if passing:
            line.run(partial(watch.finish, passing))
    return None


async def _relay(url: str, request: Request, body: bytes, passing: Passing | None, send: Send) -> None:
    headers = [*_without(request.headers.raw, b"host", b"accept-encoding"), (b"accept-encoding", b"gzip")]
    try:
        client = _client_for(asyncio.get_running_loop())
        response = await client.send(httpx2.Request(request.method, url, headers=headers, content=body), stream=True)
    except CLIENT_FAULTS as error:
        failure = _error(502, f"{urlsplit(url).hostname} was not reached. {client_fault(error)}")
        if passing:
            passing.content += failure.body
        return await failure(request.scope, request.receive, send)
    if passing:
        passing.status = response.status_code
        passing.is_stream = "event-stream" in response.headers.get("content-type", "")
    kept = _without(response.headers.raw, b"content-encoding", b"date", b"server")
    status = response.status_code if response.status_code < 600 else 502  # The server can send no higher one.
    try:
        await send({"type": "http.response.start", "status": status, "headers": kept})
        # If the server breaks off, so does our response.
        with suppress(httpx2.HTTPError):
            async for piece in response.aiter_bytes():
                if passing:
                    passing.content += piece
                    if len(passing.content) > _LARGEST_RESPONSE:
                        return None
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})
    finally:
        await response.aclose()
    return None
