"""Serve a guard to the one client that started it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import IO, Any

from aftermath_runners.guarding.protocol import STDIO, UNREADABLE, McpGuard, Peer, error
from aftermath_runners.model_json import read_message
from aftermath_runners.servers.client import LONGEST_MESSAGE, Message

_CALLS_AT_ONCE = 64


def serve(guard: McpGuard, source: IO[bytes], sink: IO[bytes]) -> None:
    """Serve until `source` ends. The process is one conversation, however often its client initializes."""
    writing = threading.Lock()

    def send(message: Message) -> None:
        with writing:
            sink.write(json.dumps(message).encode() + b"\n")
            sink.flush()

    def answer(message: Any, peer: Peer) -> None:
        if response := guard.respond(message, peer):
            with suppress(OSError):
                send(response)

    peer = Peer(send, name=STDIO)
    with ExitStack() as leaving:
        leaving.callback(guard.close_stdio)
        pool = leaving.enter_context(ThreadPoolExecutor(_CALLS_AT_ONCE))
        leaving.callback(guard.stop_asking)
        while line := source.readline(LONGEST_MESSAGE):
            try:
                message = read_message(line.decode()) if line.strip() else []
            except ValueError:
                while len(line) == LONGEST_MESSAGE and not line.endswith(b"\n"):
                    line = source.readline(LONGEST_MESSAGE)
                send(error(None, UNREADABLE, f"A message is one line of JSON, of up to {LONGEST_MESSAGE >> 20} MB."))
                continue
            for each in message if isinstance(message, list) else [message]:
                method = each.get("method") if isinstance(each, dict) else None
                if method == "initialize":
                    peer = replace(peer, session=guard.open_session(each))
                # An answer must get past the call that waits for it.
                if method in ("tools/call", "tools/list", "initialize"):
                    pool.submit(answer, each, peer)
                else:
                    answer(each, peer)
