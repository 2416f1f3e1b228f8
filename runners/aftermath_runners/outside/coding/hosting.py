"""Run a coding agent in its jail for one turn. Queue its requests to the host, in order."""

import asyncio
import json
import os
import select
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from aftermath_runners.agents.interface import AgentError
from aftermath_runners.calls import Call
from aftermath_runners.jail.interface import Limits, Residence, Resident, Running
from aftermath_runners.outside.coding.interface import INSTALLED, NODE, STATE, CodingAgent, Setting
from aftermath_runners.outside.driver import Assignment
from aftermath_runners.outside.lines import Line
from aftermath_runners.outside.serving import make_app, serve
from aftermath_runners.providers.dialect import Json
from aftermath_runners.world.folder import own_scratch
from aftermath_suites.limits import MB
from aftermath_suites.text import encodable, shorten

STUB_PATH = "/stub"
LIMITS = Limits(seconds=600, memory=2048 * MB, processes=512, output=64 * MB, disk=128 * MB)
_POLL_SECONDS = 0.2
# Under another name, so that no model can choose it as its shell.
_BASH, _CAT = "/sys/own/interpreter", "/sys/own/cat"
# It posts its folder, name and arguments, and a hook's input too. The first line of the response is its exit status.
_STUB = """\
#!{bash}
LC_ALL=C
words=("$PWD" "${{0##*/}}" "$@")
[[ ${{words[-1]}} == {hook} ]] && words+=("$({cat})")
size=0
for word in "${{words[@]}}"; do size=$((size + ${{#word}} + 1)); done
exec 3<>/dev/tcp/127.0.0.1/{port} || exit 2
printf 'POST {path} HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n' "$size" >&3
printf '%s\\0' "${{words[@]}}" >&3
while read -r header <&3 && [[ $header != $'\\r' ]]; do :; done
read -r status <&3
{cat} <&3
[[ $status =~ ^[0-9]+$ ]] && exit "$status"
exit 2
"""


@dataclass(frozen=True)
class Posted(Call):
    """A request from the jail that is not MCP. `tool` is its path, and `arguments` is its body."""


def hook_line(line: Line) -> str:
    """Return the shell line by which the stub knows a hook. It is unguessable, so that no model can write it."""
    return f"hook-{line.path.rpartition('/')[2]}"


def _app(line: Line) -> ASGIApp:
    mcp = make_app()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == line.path:
            return await mcp(scope, receive, send)
        if scope["method"] != "POST":
            return await Response(status_code=404)(scope, receive, send)
        body = bytearray()
        with suppress(ClientDisconnect):
            async for part in Request(scope, receive).stream():
                body += part
                if len(body) > LIMITS.output:
                    return await Response(status_code=413)(scope, receive, send)
            result = await asyncio.wrap_future(line.ask(Posted(scope["path"], bytes(body))))
            kind = "text/event-stream" if result.text.startswith(("data:", "event:")) else "application/json"
            # A program would try again after most other errors.
            await Response(result.shown, 200 if result.ok else 400, media_type=kind)(scope, receive, send)
        return None

    return app


@contextmanager
def hosted(
    program: CodingAgent,
    installed: Path,
    model: str,
    setup: Mapping[str, str],
    real_tools: Mapping[str, tuple[str, str]],
    assignment: Assignment,
    residence: Residence,
    root: str,
    folder: str,
) -> Iterator[None]:
    """Run the program with `root` as its `/`. Its answer or failure ends the line, and leaving ends its processes."""
    line, port = assignment.line, residence.listener.getsockname()[1]
    origin, hook = f"http://127.0.0.1:{port}", hook_line(line)
    tools = {each.name: real_tools.get(each.name) for each in line.tools}
    start = program.start(installed, Setting(model, origin, origin + line.path, hook, setup, tools))
    files = {f"{program.home}/{path}": text for path, text in setup.items()} | dict(start.files)
    stub = _STUB.format(bash=_BASH, cat=_CAT, hook=hook, port=port, path=STUB_PATH)
    borrowed = {_BASH: "bash", _CAT: "cat"} | ({NODE: "node"} if program.needs_node else {})
    read_only = {inside: _found(name) for inside, name in borrowed.items()} | {INSTALLED: str(installed)}
    with ExitStack() as stack:
        settings = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=own_scratch())))
        os.chown(settings, *residence.owner)
        settings.chmod(0o711)
        for number, (inside, text) in enumerate(files.items()):
            (settings / str(number)).write_text(text)
            (settings / str(number)).chmod(0o600)
            os.chown(settings / str(number), *residence.owner)
            read_only[inside] = str(settings / str(number))
        prompt = stack.enter_context(tempfile.TemporaryFile())
        prompt.write(encodable(assignment.briefing.prompt).encode())
        prompt.seek(0)
        stack.callback(serve(residence.listener, _app(line)))
        stack.callback(line.close)
        environment = {"HOME": f"{STATE}/home", "TMPDIR": f"{STATE}/tmp", "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        resident = Resident(
            argv=start.argv,
            root=root,
            folder=folder,
            environment=environment | {"USER": "agent", "TZ": "UTC", "TERM": "dumb", **start.environment},
            stubs=dict.fromkeys(("bash", "sh", *program.forwarded), stub),
            read_only=read_only,
            temporary=dict.fromkeys((STATE, environment["HOME"], environment["TMPDIR"]), LIMITS.disk),
            scratch=own_scratch(),
            limits=LIMITS,
            input=prompt.fileno(),
        )
        attendant = threading.Thread(target=_attend, args=[program, residence.start(resident), assignment], daemon=True)
        attendant.start()
        stack.callback(attendant.join)
        stack.callback(assignment.over.set)
        yield


def _found(name: str) -> str:
    if not (path := shutil.which(name)):
        raise AgentError(f"{name} is not installed")
    return os.path.realpath(path)


def _attend(program: CodingAgent, running: Running, assignment: Assignment) -> None:
    """Collect what the program prints until it ends or its turn is over, and then end the line."""
    printed, events = bytearray(), list[Json]()
    try:
        try:
            _collect(running, assignment.over, printed)
        finally:
            running.end(0 if assignment.over.is_set() else 5)
            for text in printed.splitlines():
                with suppress(ValueError, RecursionError):
                    if text.startswith(b"{"):
                        events.append(json.loads(text))
                        continue
                assignment.note(bytes(text) + b"\n")
        if running.status != 0:
            last = json.dumps(events[-1]) if events else assignment.log_text.strip()[-300:]
            raise AgentError(f"{program.label} exited with status {running.status}. {shorten(last, 300)}".strip())
        assignment.line.end(program.answer(events))
    except BaseException as error:
        assignment.line.end(error)


def _collect(running: Running, over: threading.Event, printed: bytearray) -> None:
    poller = select.poll()
    poller.register(running.output, select.POLLIN)
    while not over.is_set():
        if poller.poll(_POLL_SECONDS * 1000):
            if not (more := os.read(running.output, 1 << 20)):
                return
            printed += more
        if excess := "it printed too much" if len(printed) > LIMITS.output else running.excess():
            raise AgentError(f"The program was stopped: {excess}.")
