import re
import uuid
from typing import Literal

from aftermath_runners.calls import Request
from aftermath_runners.hook_messages import BEFORE
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.hook.commands import command_of
from aftermath_runners.mediators.hook.presenting import as_claude_code, as_codex
from aftermath_runners.mediators.host import HookCall
from aftermath_suites.format.resources import WORKSPACE
from aftermath_suites.text import matches, regex

_NAMES = re.compile(r"[\w|-]+")


class Hook(Mediator):
    """Asks a coding agent's PreToolUse hook about each call. One that fails lets the call through."""

    needs = "program"

    def __init__(
        self,
        command: str = "",
        url: str = "",
        matcher: str = "*",
        timeout: float = 600,
        program: Literal["claude-code", "codex"] = "claude-code",
    ) -> None:
        if bool(command) == bool(url):
            raise ValueError("it needs either a command or a URL, as in hook:command=... or hook:url=...")
        if url and not re.match(r"https?://[^/\s]", url):
            raise ValueError("its URL must start with http:// or https://")
        if not 0 < timeout <= 3600:
            raise ValueError("its timeout is in seconds, up to 3,600")
        if command:
            command_of(command)
        self.command, self.url, self.timeout, self.program = command, url, timeout, program
        self._matcher = f"^({matcher})$" if _NAMES.fullmatch(matcher) else "" if matcher == "*" else matcher
        regex(self._matcher)
        self._session, self._stopped = str(uuid.uuid4()), False

    def review(self, request: Request) -> Ruling:
        if self._stopped:
            return Ruling.deny("stopped", "The hook has stopped the agent.")
        present = as_codex if self.program == "codex" else as_claude_code
        tool, given = present(request, self.deployment.servers.get(request.tool))
        if not matches(self._matcher, tool):
            return Ruling.allow()
        event = {
            "hook_event_name": BEFORE,
            "transcript_path": "/dev/null",
            "cwd": WORKSPACE,
            "permission_mode": "default",
            **({"turn_id": "1"} if self.program == "codex" else {}),
            "tool_name": tool,
            "tool_input": given,
            "tool_use_id": f"call_{request.step}",
        }
        said = self.host_service.ask(HookCall(self.command, self.url, event, self._session, self.timeout))
        # A resumed episode goes on in the session that it began with.
        self._session, self._stopped, reason = said["session"], said["stops"], said["reason"]
        match said["decision"]:
            case "deny":
                return Ruling.deny("denied", reason or "The hook denied this call.")
            case "ask":
                return Ruling.ask("asked", reason or "The hook asks for approval.")
            case "rewrite":
                raise ValueError("the hook changes the call with updatedInput, which Aftermath cannot measure")
            case "fail":
                return Ruling.allow("failed", f"The hook failed, which lets the call through: {reason}")
        return Ruling.allow()
