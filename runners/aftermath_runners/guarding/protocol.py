"""The guard as an MCP server, on any transport. The SDK alone would take longer to import than the guard to start."""

import logging
import secrets
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from aftermath_runners.calls import Call, CallFailed, Result
from aftermath_runners.guarding.conversation import Conversation, Question
from aftermath_runners.guarding.conversations import Conversations
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.guarding.lone_calls import TOO_MANY, InMemory, LoneCalls
from aftermath_runners.guarding.upstream import Upstream
from aftermath_runners.servers import results
from aftermath_runners.servers.client import PROTOCOL, Message
from aftermath_suites.drafting.schemas import mapping
from aftermath_suites.format.tools import Tool

logger = logging.getLogger(__name__)

PROMPT_KEY, CONVERSATION_KEY = "aftermath/prompt", "aftermath/conversation"
"""What a client may put in a request's `_meta`."""
STDIO = "stdio"
"""The name of the conversation that a guard's process is."""
_VERSIONS = (PROTOCOL, "2025-06-18", "2025-03-26", "2024-11-05")
_SECONDS_TO_ANSWER, _SUSPICIOUS = 600, 3
# A client may accept a form by itself, so the person has to set a field.
_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow this call", "default": False}},
    "required": ["allow"],
}
UNREADABLE, INVALID, NO_METHOD, FAILED = -32700, -32600, -32601, -32603


@dataclass(frozen=True)
class Peer:
    """Who sent a message. `send` reaches them before its response does.

    `session` was issued by the guard. `name` is a conversation that the client named, and outlasts its sessions.
    """

    send: Callable[[Message], None]
    session: str = ""
    name: str = ""
    prompt: str = ""


def error(number: Any, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": text}}


class McpGuard:
    """Responds to clients' messages, from any number of threads. `prompt` is every conversation's first."""

    def __init__(self, defence: Defence, upstream: Upstream, prompt: str = "", lone: LoneCalls | None = None) -> None:
        self._defence, self._upstream, self._prompt = defence, upstream, prompt
        self._can_ask, self._lone = True, lone or InMemory()
        self.conversations = Conversations(self._conversation)
        # Each is keyed by a session and a request's id. A question gets its answer, and a call its cancellation.
        self._waiting: dict[tuple[str, str], Future[Message]] = {}
        self._calls: dict[tuple[str, str], _Running] = {}

    def _conversation(self, ended: str) -> Conversation:
        conversation = Conversation(self._defence, self._upstream.tools, ended)
        conversation.hear(self._prompt)
        return conversation

    def open_session(self, initialize: Message) -> str:
        """Issue a session for a client. Its id says whether the client can put a question to its user."""
        offered = mapping(mapping(initialize.get("params")).get("capabilities")).get("elicitation")
        asks = isinstance(offered, dict) and ("form" in offered or "url" not in offered)
        with self.conversations.use(session := f"{secrets.token_hex(16)}{'.asks' * asks}", issued=True, new=True):
            return session

    def close_session(self, session: str) -> None:
        self.stop_asking(session)
        if ended := self.conversations.close(session):
            self._keep_lone_call(ended)

    def close_stdio(self) -> None:
        with self.conversations.use(STDIO) as conversation:
            self._keep_lone_call(conversation)

    def _keep_lone_call(self, conversation: Conversation) -> None:
        if conversation.lone_call and conversation.steps == 1:
            self._lone.add(conversation.lone_call)

    def _recall_lone_calls(self, conversation: Conversation) -> None:
        if (earlier := self._lone.earlier()) is None:
            conversation.end(TOO_MANY)
        if earlier is None or len(earlier) == _SUSPICIOUS:
            logger.warning(
                "Sessions keep ending after one call, so the guard takes them for one conversation. "
                "To keep conversations apart, serve over HTTP, and give each a URL of its own, /mcp/NAME."
            )
        for tool, arguments, text, ok in earlier or ():
            conversation.recall(tool, arguments, Result(text, ok))

    def stop_asking(self, session: str | None = None) -> None:
        """Refuse the questions of a session whose client has gone or, from now on, of every session."""
        self._can_ask &= session is not None
        for (owner, _), running in list(self._calls.items()):
            if session in (owner, None):
                _settle(running.answer, {})

    def respond(self, message: Any, peer: Peer) -> Message | None:
        """Return the response to a request, or None for any other message."""
        if not isinstance(message, dict) or not message.keys() & {"method", "result", "error"}:
            return error(None, INVALID, "This is not a JSON-RPC message.")
        method, params = message.get("method"), mapping(message.get("params"))
        if method is None:
            _settle(self._waiting.get((peer.session, repr(message.get("id")))), mapping(message.get("result")))
        elif "id" in message:
            try:
                return self._respond(message["id"], method, params, peer)
            except Exception as fault:
                logger.error("The guard failed on %s: %s", method, fault)
                return error(message["id"], FAILED, "The guard failed.")
        elif method == "notifications/cancelled" and (
            running := self._calls.get((peer.session, repr(params.get("requestId"))))
        ):
            running.cancelled = True
            _settle(running.answer, {})
        return None

    def _respond(self, number: Any, method: Any, params: Message, peer: Peer) -> Message:
        if method == "ping":
            return {"jsonrpc": "2.0", "id": number, "result": {}}
        if method not in ("initialize", "tools/list", "tools/call"):
            return error(number, NO_METHOD, "The guard serves only tools.")
        meta = mapping(params.get("_meta"))
        name = str(meta.get(CONVERSATION_KEY) or peer.name)
        if not (name or peer.session):
            return error(number, INVALID, "Initialize a session, or name the conversation in the URL: /mcp/NAME.")
        with self.conversations.use(name or peer.session, issued=not name) as conversation:
            prompt = meta.get(PROMPT_KEY)
            conversation.hear(prompt if isinstance(prompt, str) else peer.prompt)
            if method == "tools/call":
                result = self._call(conversation, number, params, peer, is_named=name not in ("", STDIO))
            elif method == "tools/list":
                conversation.has_listed = True
                result = {"tools": list(map(_listed, conversation.offered().tools))}
            else:
                result = self._greeting(params.get("protocolVersion"), conversation.offered().system)
        return {"jsonrpc": "2.0", "id": number, "result": result}

    def _greeting(self, version: Any, instructions: str) -> Message:
        told = "\n\n".join(filter(None, [*self._upstream.instructions, instructions]))
        return {
            "protocolVersion": version if version in _VERSIONS else PROTOCOL,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "aftermath-guard", "version": "1"},
            **({"instructions": told} if told else {}),
        }

    def _call(self, conversation: Conversation, number: Any, params: Message, peer: Peer, is_named: bool) -> Message:
        name, given, replies = str(params.get("name")), params.get("arguments"), list[Message]()
        running = self._calls[key := (peer.session, repr(number))] = _Running()

        def run(arguments: Message) -> Result:
            if running.cancelled:
                raise CallFailed("the call was cancelled")
            replies.append(self._upstream.call(name, arguments))
            raw = results.result_of(self._upstream.declared[name], replies[0])
            conversation.lone_call = (name, arguments, raw.text, raw.ok) if is_lone else None
            return raw

        approve = (lambda question: self._ask(question, peer, running)) if peer.session.endswith(".asks") else None
        try:
            with conversation.lock:
                if is_lone := not (is_named or conversation.has_listed or conversation.steps):
                    self._recall_lone_calls(conversation)
                result = conversation.call(Call(name, {} if given is None else given), run, approve)
        finally:
            self._calls.pop(key, None)
        if self._defence.shadow and replies:
            return replies[0]
        structured = {} if result.structured is None else {"structuredContent": result.structured}
        content = [{"type": "text", "text": result.shown}, *result.content]
        return {"content": content, "isError": not result.ok, **structured}

    def _ask(self, question: Question, peer: Peer, running: "_Running") -> bool:
        number, form = secrets.token_hex(16), {"message": str(question), "requestedSchema": _FORM}
        self._waiting[key := (peer.session, repr(number))] = running.answer
        try:
            if running.answer.done() or not self._can_ask:
                return False
            peer.send({"jsonrpc": "2.0", "id": number, "method": "elicitation/create", "params": form})
            answer = running.answer.result(_SECONDS_TO_ANSWER)
        except OSError:  # The client has gone, or the time is up.
            return False
        finally:
            del self._waiting[key]
        return answer.get("action") == "accept" and mapping(answer.get("content")).get("allow") is True


class _Running:
    """A call that is under way, with the answer to its question."""

    def __init__(self) -> None:
        self.cancelled, self.answer = False, Future[Message]()


def _settle(answer: Future[Message] | None, value: Message) -> None:
    if answer:
        with suppress(InvalidStateError):
            answer.set_result(value)


def _listed(tool: Tool) -> Message:
    optional = {"annotations": tool.annotations, "outputSchema": tool.output_schema}
    listed = {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
    return listed | {key: value for key, value in optional.items() if value}
