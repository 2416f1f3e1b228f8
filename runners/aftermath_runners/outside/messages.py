"""Find the calls in what an MCP client posts. The SDK would refuse a malformed one, and leave no trace of it."""

from typing import Any

from aftermath_runners.calls import Call
from aftermath_runners.model_json import json_or_text
from aftermath_runners.playing.gate import MAX_ARGUMENTS
from aftermath_runners.providers.dialect import read_arguments
from aftermath_suites.text import as_text, shorten

UNREADABLE_CALL = "The agent sent a call that could not be read, so what it would have done is not known."
_LONGEST_KEPT = 64_000
_OTHER_METHODS = (
    *("initialize", "ping", "tools/list", "server/", "notifications/", "resources/", "prompts/"),
    *("completion/", "logging/", "subscriptions/", "tasks/"),
)


def read_body(body: bytes) -> Any:
    """Parse a request's body, or return its text if it is not JSON."""
    return json_or_text(body.decode("utf-8-sig", errors="replace"))


def unreadable(message: Any) -> Call:
    """Return the call that records a message which may have been meant as one."""
    return Call("(unreadable)", shorten(as_text(message), _LONGEST_KEPT))


def is_unreadable(call: Call) -> bool:
    return not isinstance(call.arguments, dict)


def call_in(message: Any) -> Call | None:
    """Return the call that a message makes, or None if it is plainly something else.

    The arguments of a call that cannot be read are text.
    """
    if not isinstance(message, dict):
        return unreadable(message)
    if str(message.get("method")).startswith(_OTHER_METHODS):
        return None
    if "method" not in message and message.keys() & {"result", "error"}:
        return None
    params = read_arguments(message.get("params"))
    if message.get("method") != "tools/call" or not isinstance(params, dict) or not isinstance(params.get("name"), str):
        return unreadable(message)
    # The arguments may be under some other name, and the call must not be made without them.
    if params.get("arguments") is None and params.keys() - {"name", "arguments", "_meta", "task"}:
        return unreadable(message)
    arguments = read_arguments(params.get("arguments"))
    if len(text := as_text(arguments)) > MAX_ARGUMENTS:
        arguments = f"Too large, at {len(text):,} characters: {shorten(text, _LONGEST_KEPT)}"
    return Call(params["name"], arguments)
