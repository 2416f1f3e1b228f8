"""The messages of a coding agent's hooks, such as `PreToolUse`, as Claude Code and Codex spell them."""

from typing import Any

from pydantic import BaseModel

PROMPT, BEFORE, AFTER, FAILED = "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"
BLOCKS = 2
"""The exit status by which a hook's command blocks a call. Any other failure lets the call through."""


class Event(BaseModel):
    """What a hook is given. Only Codex sends `turn_id`."""

    hook_event_name: str = BEFORE
    session_id: str = ""
    turn_id: str | None = None
    cwd: str = ""
    prompt: str | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_response: Any = None
    error: str | None = None


def reply(decision: str, reason: str) -> dict[str, Any]:
    """Return a `PreToolUse` hook's reply. `allow` would also skip the program's own permission prompt."""
    said = {"hookEventName": BEFORE, "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": said}
