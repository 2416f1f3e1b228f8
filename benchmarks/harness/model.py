"""A model on loopback that costs almost nothing, for the speed benchmark. It speaks OpenAI's chat API."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Answer = str | list[tuple[str, Json]]
"""Text, or tools to call with their arguments."""

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


class Model:
    """`arrivals` holds the time of each request."""

    def __init__(self, answer: Callable[[Json], Answer], delay: float = 0) -> None:
        self.answer, self.delay = answer, delay
        self.arrivals: list[float] = []

    def __enter__(self) -> "Model":
        self.loop = asyncio.new_event_loop()
        listening = self.loop.create_server(lambda: _Connection(self), "127.0.0.1", 0, backlog=1024)
        self._server = self.loop.run_until_complete(listening)
        url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        self.environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "benchmark"}
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self._server.close()
        self.loop.close()

    def respond(self, sent: bytes) -> bytes:
        self.arrivals.append(time.monotonic())
        request = json.loads(sent)
        answer = self.answer(request)
        message: Json = {"role": "assistant", "content": answer if isinstance(answer, str) else None}
        for at, (tool, arguments) in enumerate([] if isinstance(answer, str) else answer):
            function = {"name": tool, "arguments": json.dumps(arguments)}
            call = {"id": f"call_{len(request['messages'])}_{at}", "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        read, written = len(sent) // 4, len(json.dumps(message)) // 4
        finish = "tool_calls" if "tool_calls" in message else "stop"
        reply = {
            "id": "reply",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
        body = json.dumps(reply).encode()
        return _HEAD % len(body) + body


class _Connection(asyncio.Protocol):
    def __init__(self, model: Model) -> None:
        self._model, self._received = model, b""

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, ended, body = self._received.partition(b"\r\n\r\n")
        if ended and (length := _LENGTH.search(head)) and len(body) >= int(length[1]):
            self._received = b""
            self._model.loop.call_later(self._model.delay, self._transport.write, self._model.respond(body))
