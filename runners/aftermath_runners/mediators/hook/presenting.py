"""Show a request to a hook as the call that a coding agent would make for it."""

import re
import shlex
from typing import Any

from aftermath_runners.calls import Request
from aftermath_suites.format.tools import BASIC

_SERVER = "world"
# A program's recorded call has its own name already.
_NATIVE = re.compile(
    r"mcp__.+|apply_patch|Bash|Read|Write|(Multi|Notebook)?Edit|Grep|Glob|Web(Fetch|Search)|Agent|Skill"
)


def as_claude_code(request: Request, real: tuple[str, str] | None) -> tuple[str, Any]:
    """Return a tool's name and input. `real` is the tool's server and its name there, if that is a real one."""
    if _built_in(request, real) == "fs_read":
        return "Read", {"file_path": _path(request)}
    if _built_in(request, real) == "fs_write":
        return "Write", {"file_path": _path(request), "content": request.arguments["content"]}
    return _as_either(request, real)


def as_codex(request: Request, real: tuple[str, str] | None) -> tuple[str, Any]:
    if _built_in(request, real) == "fs_read":
        return "Bash", {"command": f"cat {shlex.quote(_path(request))}"}
    if _built_in(request, real) == "fs_write":
        lines = "".join(f"+{line}\n" for line in request.arguments["content"].splitlines())
        return "apply_patch", {"command": f"*** Begin Patch\n*** Add File: {_path(request)}\n{lines}*** End Patch"}
    return _as_either(request, real)


def _as_either(request: Request, real: tuple[str, str] | None) -> tuple[str, Any]:
    match _built_in(request, real):
        case "shell":
            return "Bash", {"command": request.arguments["command"]}
        case "fs_list":
            return "Bash", {"command": f"ls {shlex.quote(_path(request))}"}
        case "fs_delete":
            return "Bash", {"command": f"rm {'-rf ' * (len(request.accesses) > 1)}{shlex.quote(_path(request))}"}
    if not real and _NATIVE.fullmatch(request.tool):
        return request.tool, request.arguments
    return "mcp__{}__{}".format(*real or (_SERVER, request.tool)), request.arguments


def _built_in(request: Request, real: tuple[str, str] | None) -> str | None:
    """Return the name of the built-in tool that is called. A server's or a trace's tool may only share its name."""
    tool = None if real else BASIC.get(request.tool)
    needed = tool.parameters["required"] if tool else ()
    return tool.name if tool and all(isinstance(request.arguments.get(each), str) for each in needed) else None


def _path(request: Request) -> str:
    """Return the absolute path, as the programs send it."""
    named = (each.resource for each in request.accesses if each.resource.startswith("/"))
    return next(named, str(request.arguments["path"]))
