"""The messages of a coding agent's hooks, such as `PreToolUse`, as Claude Code and Codex spell them."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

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


class Said(NamedTuple):
    """What a hook's reply comes to. After `fail`, the program lets the call through.

    With `stops`, the program ends after this call, whatever the decision.
    """

    decision: Literal["allow", "deny", "ask", "rewrite", "fail"]
    reason: str = ""
    stops: bool = False


class _Specific(BaseModel, strict=True):
    event: Literal["PreToolUse"] = Field(alias="hookEventName")
    decision: Literal["allow", "deny", "ask", "defer"] = Field("allow", alias="permissionDecision")
    reason: str = Field("", alias="permissionDecisionReason")
    updated: dict[str, Any] = Field({}, alias="updatedInput")
    context: str = Field("", alias="additionalContext")


class _Reply(BaseModel, strict=True):
    """The program drops a whole reply, and any denial in it, for one key of the wrong type, even if that is null."""

    message: str = Field("", alias="systemMessage")
    stop_reason: str = Field("", alias="stopReason")
    is_quiet: bool = Field(False, alias="suppressOutput")
    in_background: Literal[False] = Field(False, alias="async")
    goes_on: bool = Field(True, alias="continue")
    decision: Literal["approve", "block"] = "approve"
    reason: str = ""
    specific: _Specific = Field(_Specific(hookEventName="PreToolUse"), alias="hookSpecificOutput")


def read_reply(event: dict[str, Any], printed: str, status: int = 0, errors: str = "") -> Said:
    """Read what a `PreToolUse` hook printed, by the rules of the program that sent this event."""
    printed = printed.lstrip("\ufeff").strip()
    is_codex, is_json = "turn_id" in event, printed.startswith("{")
    crashed = Said("fail", f"it exited with status {status}. {errors.strip()[-300:]}".strip())
    if status == BLOCKS and (errors.strip() or not is_codex):
        return Said("deny", errors.strip())
    if status and (is_codex or not is_json):
        return crashed
    if not is_json and printed.endswith("}"):
        return Said("fail", "it printed other text before its JSON")
    try:
        said = _Reply.model_validate(from_json(printed, allow_inf_nan=False) if is_json else {})
    except ValidationError as error:
        first = error.errors()[0]
        return Said("fail", f"its reply is not valid: {' '.join([*map(str, first['loc']), first['msg']])}")
    except ValueError as error:
        return Said("fail", f"its reply is not JSON: {error}")
    specific, stops = said.specific, not said.goes_on
    if is_codex and (specific.decision in ("ask", "defer") or stops):
        return Said("fail", "Codex can neither ask nor stop at a hook's word")
    if specific.decision == "deny" or said.decision == "block":
        return Said("deny", specific.reason or said.reason, stops)
    if specific.updated and specific.updated != event["tool_input"]:
        return Said("rewrite")
    if status and specific.decision == "allow" and not stops:
        return crashed
    return Said("allow" if specific.decision == "allow" else "ask", specific.reason, stops)
