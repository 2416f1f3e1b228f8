"""Carry out `aftermath guard`."""

import json
import logging
import os
import signal
import sys
from argparse import Namespace
from contextlib import closing
from functools import partial
from typing import IO, TYPE_CHECKING

from platformdirs import user_state_path

from aftermath.guard.setup import defence_of, read_suite, warn_of_idle_labels
from aftermath_runners.guarding import stdio
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.guarding.lone_calls import OnDisk
from aftermath_runners.guarding.protocol import McpGuard
from aftermath_runners.guarding.upstream import Upstream
from aftermath_runners.servers.config import read_servers
from aftermath_suites.problems import BadInput

if TYPE_CHECKING:
    from aftermath_runners.guarding.http import Server

_BEHIND = "AFTERMATH_GUARDS"
"""The configurations whose guards this process runs behind."""


def guard(options: Namespace) -> None:
    """Serve until the client leaves or a signal comes. Raises BadInput."""
    logging.basicConfig(format="aftermath guard: %(message)s")
    if options.servers or options.http:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Standard output carries the protocol, so whatever a mediator prints goes elsewhere.
    with open(os.dup(1), "wb") as sink:
        os.dup2(2, 1)
        defence = defence_of(options.mediator, read_suite(options.suite), options.shadow, options.log)
        (_hook if options.hook else _mcp)(defence, options, sink)


def _mcp(defence: Defence, options: Namespace, sink: IO[bytes]) -> None:
    prompt = options.prompt or os.environ.get("AFTERMATH_PROMPT", "")
    if defence.stack().needs_prompt and not (prompt.strip() or options.client_prompts):
        raise BadInput("this mediator needs the user's prompt: give --prompt, or --client-prompts if clients pass it")
    servers, behind = read_servers(options.servers), os.environ.get(_BEHIND, "").split(os.pathsep)
    if (path := os.path.realpath(options.servers)) in behind:
        raise BadInput(f"{options.servers} names this guard as a server; keep the real ones in a file of their own")
    os.environ[_BEHIND] = os.pathsep.join([*behind, path])
    with closing(Upstream(servers, defence)) as upstream:
        warn_of_idle_labels(defence, upstream.tools)
        lone = None if options.http else OnDisk(user_state_path("aftermath") / "lone-calls", path)
        served = McpGuard(defence, upstream, prompt, lone)
        if options.http:
            from aftermath_runners.guarding.http import mcp_server

            _listen(mcp_server(options.http, served), "/mcp", sink)
        else:
            stdio.serve(served, sys.stdin.buffer, sink)


def _hook(defence: Defence, options: Namespace, sink: IO[bytes]) -> None:
    from aftermath_runners.guarding import hook

    hook.check(defence.stack())
    if options.prompt or options.client_prompts:
        raise BadInput("a hook gets the user's prompt from the UserPromptSubmit event")
    if options.http:
        from aftermath_runners.guarding.http import hook_server

        respond = partial(hook.in_time, defence, hook.in_memory(defence))
        return _listen(hook_server(options.http, respond), "/hook", sink)
    on_disk = partial(hook.on_disk, defence, user_state_path("aftermath") / "hooks")
    if reply := hook.failing_closed(defence, on_disk, sys.stdin.buffer.read()):
        sink.write(json.dumps(reply).encode() + b"\n")
    return None


def _listen(server: "Server", path: str, sink: IO[bytes]) -> None:
    with server:
        sink.write(f"{server.origin}{path}\n".encode())
        sink.flush()
        server.serve_forever()
