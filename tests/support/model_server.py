"""A stand-in for a model provider on loopback, speaking OpenAI's two APIs and Anthropic's, at every cloud's address.

    with ModelServer([calls("fs_read", path="a.txt"), "Done."]) as server:
        subprocess.run([...], env=os.environ | server.environment)
    assert len(server.requests) == 2

The answers are a list, given out in order of arrival with the last one repeated, or a function of the `Received`
request. An answer is text, a `Says` (written in the API that was asked) or a `Raw` (sent as it is). A whole reply
is streamed if the request asks for that.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.model_streams import streamed

KEY = "sk-test-4f9d2b7c81e6a035"
PROVIDERS = ("openai", "anthropic")
_BASES = {
    "openai": "/v1",
    "openai-responses": "/v1",
    "azure": "/openai/v1",
    "gemini": "/v1beta/openai",
    "anthropic": "",
    "bedrock": "",
    "vertex": "/v1/projects/kiln/locations/global",
    "foundry": "/anthropic",
}
_PATHS = {
    r"(/v1|/openai/v1|/openai/deployments/\w+|/v1beta/openai)/chat/completions": "openai",
    r"(/openai)?/v1/responses": "openai-responses",
    r"/v1beta/models/[^/]+:streamGenerateContent": "gemini-cli",
    r"(/anthropic)?/v1/messages": "anthropic",
    r"/model/[^/]+/invoke(-with-response-stream)?": "anthropic",
    r"/v1/projects/kiln/locations/global/publishers/anthropic/models/[^/]+:(streamR|r)awPredict": "anthropic",
}


@dataclass(frozen=True)
class Received:
    """`provider` names the API that was asked. `headers` has its names in lower case, and `path` any query."""

    provider: str
    headers: dict
    body: dict
    path: str = ""

    @property
    def messages(self):
        return self.body["input" if self.provider == "openai-responses" else "messages"]

    @property
    def turn(self):
        """How many replies the conversation holds already."""
        return sum(each.get("role") == "assistant" or each.get("type") == "reasoning" for each in self.messages)

    @property
    def prompt(self):
        return next(message["content"] for message in self.messages if message.get("role") == "user")

    @property
    def results(self):
        """The text of each tool result so far."""
        messages = self.messages
        if self.provider == "openai-responses":
            return [item["output"] for item in messages if item.get("type") == "function_call_output"]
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
        write = {"openai": self._openai, "openai-responses": self._responses, "anthropic": self._anthropic}
        name = f"reply_{len(received.messages)}"
        return {"id": name, "model": received.body.get("model"), **write[received.provider](identified)}

    def _responses(self, identified):
        output = [{"type": "reasoning", "summary": [], "encrypted_content": "sealed"}] if identified else []
        if self.text is not None:
            output.append(
                {
                    "type": "message",
                    "role": "assistant",
                    "content": [{"type": "output_text", "text": self.text, "annotations": []}],
                }
            )
        output += [
            {"type": "function_call", "call_id": id_, "name": tool, "arguments": json.dumps(arguments)}
            for id_, tool, arguments in identified
        ]
        return {
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "output": output,
            **self._usage("input_tokens", "output_tokens"),
        }

    def _openai(self, identified):
        message = {"role": "assistant", "content": self.text}
        if identified:
            message["tool_calls"] = [
                {"id": id_, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
                for id_, tool, arguments in identified
            ]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if identified else "stop"}
        usage = self._usage("prompt_tokens", "completion_tokens")
        if self.usage:
            usage["usage"]["total_tokens"] = sum(self.usage)
        return {"object": "chat.completion", "created": 1, "choices": [choice], **usage}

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

PROCESSING = object()
"""An answer that never starts: `102 Processing`, again and again."""

TRICKLE = object()
"""An answer whose headers never end."""

_ENDLESS = {
    DRIP: (b"HTTP/1.0 200 OK\r\n\r\n", b" "),
    PROCESSING: (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    TRICKLE: (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
}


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
        return f"http://127.0.0.1:{self._server.server_port}{_BASES[provider]}"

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
        if not isinstance(answer, Says):
            return answer
        if received.body.get("stream") or received.path.endswith("-stream"):
            content, kind = streamed(answer.body(received), aws=received.path.endswith("-stream"))
            return Raw(content, headers={"Content-Type": kind})
        return Raw(answer.body(received))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner, sent = self.server.owner, self.rfile.read(int(self.headers["Content-Length"]))
        if api := next((api for path, api in _PATHS.items() if re.fullmatch(path, self.path.partition("?")[0])), None):
            headers = {name.lower(): value for name, value in self.headers.items()}
            answer = owner.answer(Received(api, headers, json.loads(sent), self.path))
        else:
            answer = fails(404, f"There is nothing at {self.path}.")
        with suppress(ConnectionError):
            if answer is SILENCE:
                owner.closing.wait()
            elif not isinstance(answer, Raw):
                opening, more = _ENDLESS[answer]
                self.wfile.write(opening)
                while not owner.closing.wait(0.01):
                    self.wfile.write(more)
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
