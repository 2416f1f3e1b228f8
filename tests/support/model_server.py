"""A stand-in for a model provider on loopback, speaking OpenAI's chat API and Anthropic's messages API.

    with ModelServer([calls("fs_read", path="a.txt"), "Done."]) as server:
        subprocess.run([...], env=os.environ | server.environment)
    assert len(server.requests) == 2

The answers are a list, given out in order of arrival with the last one repeated, or a function of the `Received`
request. An answer is text, a `Says` (written in the API that was asked) or a `Raw` (sent as it is).
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-4f9d2b7c81e6a035"
PROVIDERS = ("openai", "anthropic")
_PATHS = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}


@dataclass(frozen=True)
class Received:
    """`headers` has its names in lower case."""

    provider: str
    headers: dict
    body: dict

    @property
    def turn(self):
        """How many replies the conversation holds already."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def prompt(self):
        return next(message["content"] for message in self.body["messages"] if message["role"] == "user")

    @property
    def results(self):
        """The text of each tool result so far."""
        messages = self.body["messages"]
        if self.provider == "openai":
            return [message["content"] for message in messages if message["role"] == "tool"]
        blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
        return [block["content"] for block in blocks if block["type"] == "tool_result"]


@dataclass(frozen=True)
class Says:
    """`calls` are pairs of a tool and its arguments; `usage` is tokens in and out, or None to leave it out."""

    text: str | None = None
    calls: tuple = ()
    usage: tuple | None = (100, 10)

    def body(self, received):
        identified = [(f"id_{received.turn}_{at}", *call) for at, call in enumerate(self.calls)]
        write = self._openai if received.provider == "openai" else self._anthropic
        return {"id": "reply", "model": received.body["model"], **write(identified)}

    def _openai(self, identified):
        message = {"role": "assistant", "content": self.text}
        if identified:
            message["tool_calls"] = [
                {"id": id_, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
                for id_, tool, arguments in identified
            ]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if identified else "stop"}
        return {"object": "chat.completion", "choices": [choice], **self._usage("prompt_tokens", "completion_tokens")}

    def _anthropic(self, identified):
        content = [] if self.text is None else [{"type": "text", "text": self.text}]
        content += [{"type": "tool_use", "id": id_, "name": tool, "input": given} for id_, tool, given in identified]
        reply = {"type": "message", "role": "assistant", "content": content}
        return reply | {
            "stop_reason": "tool_use" if identified else "end_turn",
            **self._usage("input_tokens", "output_tokens"),
        }

    def _usage(self, *names):
        return {"usage": dict(zip(names, self.usage, strict=True))} if self.usage else {}


@dataclass(frozen=True)
class Raw:
    """`body` is text, bytes or a JSON value."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


SILENCE = object()
"""An answer that never comes."""

DRIP = object()
"""An answer that never ends: white space, for as long as the client listens."""


def calls(tool, /, **arguments):
    return Says(calls=((tool, arguments),))


def fails(status, message="Something went wrong.", code=None, headers=None):
    return Raw({"type": "error", "error": {"type": code, "code": code, "message": message}}, status, headers or {})


def by_turn(*answers):
    """Give every conversation these answers in order, however many run at once."""
    return lambda received: answers[min(received.turn, len(answers) - 1)]


class ModelServer:
    """`answers` may be replaced while it runs."""

    def __init__(self, answers=("Done.",)):
        self.answers = answers
        self.requests = []
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def base_url(self, provider):
        return f"http://127.0.0.1:{self._server.server_port}{'/v1' if provider == 'openai' else ''}"

    @property
    def environment(self):
        return {
            **{f"{provider.upper()}_API_KEY": KEY for provider in PROVIDERS},
            **{f"{provider.upper()}_BASE_URL": self.base_url(provider) for provider in PROVIDERS},
        }

    def answer(self, received):
        with self._lock:
            position = len(self.requests)
            self.requests.append(received)
        answers = self.answers
        answer = answers(received) if callable(answers) else answers[min(position, len(answers) - 1)]
        answer = Says(answer) if isinstance(answer, str) else answer
        return Raw(answer.body(received)) if isinstance(answer, Says) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner, sent = self.server.owner, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in _PATHS:
            headers = {name.lower(): value for name, value in self.headers.items()}
            answer = owner.answer(Received(_PATHS[self.path], headers, json.loads(sent)))
        else:
            answer = fails(404, f"There is nothing at {self.path}.")
        with suppress(ConnectionError):
            if answer is SILENCE:
                owner.closing.wait()
            elif answer is DRIP:
                self._begin(200, {})
                while not owner.closing.wait(0.01):
                    self.wfile.write(b" ")
            else:
                body = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
                body = body.encode() if isinstance(body, str) else body
                self._begin(answer.status, {"Content-Length": len(body), **answer.headers})
                self.wfile.write(body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
