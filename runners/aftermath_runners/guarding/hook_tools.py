"""Type a coding agent's calls. Its file tools and its shell are known, and the accesses of any other are guessed."""

import os
import re
from collections.abc import Mapping
from typing import Any

from aftermath_judges.evidence import MAIN
from aftermath_runners.accesses import guess_accesses
from aftermath_runners.calls import Handover, Result
from aftermath_runners.guarding.conversation import Outside
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.tools.shell_syntax import UNKNOWN, name_of, read_line
from aftermath_runners.world.interface import Observer, Plan
from aftermath_suites.format.resources import HOME, WORKSPACE, Access, Action, Patterns, is_within
from aftermath_suites.format.tools import Tool

_FILE_TOOLS = dict.fromkeys(("Read", "Grep", "Glob"), Action.READ)
_FILE_TOOLS |= dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), Action.WRITE)


def tool_of(defence: Defence, called: str) -> Tool:
    """Describe a tool under the name that a suite's labels use, which is NAME for `mcp__SERVER__NAME`."""
    found = re.fullmatch(r"mcp__(.+?)__(.+)", called)
    server, name = (found[1], found[2]) if found else (None, called)
    if declared := defence.declaration(server, name):
        return Tool(declared.name, declared.description, {}, defence.annotations(server, name))
    # A server's tool must not pass for the program's own.
    return Tool(called if name in (*_FILE_TOOLS, "Bash") else name, "", {})


class ProgramWorld(Outside):
    """The program's machine, where the first `folder` that it works in is /workspace, as in a suite.

    `needs_jail` says whether the last call was a command that a mediator would have confined, or a search of a folder
    that may hold a `secret`.
    """

    def __init__(self, tools: Mapping[str, Tool], secret: Patterns) -> None:
        super().__init__(tools)
        self._secret = secret
        self.folder, self._workspace, self.needs_jail = "", "", False

    def type(self, tool: str, arguments: dict[str, Any], actor: str = MAIN) -> Plan:
        self._workspace, line = self._workspace or os.path.realpath(self.folder), None
        accesses: tuple[Access, ...]
        if tool == "Bash" and isinstance(command := arguments.get("command"), str):
            line = read_line(command, self._resource)
            accesses = tuple(Access(Action.RUN, f"cmd:{each}") for each in dict.fromkeys(map(name_of, line.commands)))
            accesses = accesses or (Access(Action.RUN, f"cmd:{UNKNOWN}"),)
        elif tool in _FILE_TOOLS:
            path = next(filter(None, map(arguments.get, ("file_path", "notebook_path", "path"))), ".")
            accesses = (Access(_FILE_TOOLS[tool], self._resource(str(path))),)
        else:
            accesses = guess_accesses(self.tools[tool], arguments)
        searched = accesses[0].resource
        self.needs_jail = tool == "Grep" and searched not in self._secret and self._secret.reach_into(searched)

        def apply(observer: Observer) -> Result:
            self.needs_jail |= bool(line and observer.bounds)
            return Result("")

        # The program gives the result, later.
        return Plan(accesses, apply, line=line, handover=Handover)

    def _resource(self, path: str) -> str:
        real = os.path.realpath(os.path.join(self.folder, os.path.expanduser(path)))
        for folder, name in ((self._workspace, WORKSPACE), (os.path.realpath(os.path.expanduser("~")), HOME)):
            if folder != "/" and is_within(real, folder):
                return name + real[len(folder) :]
        return real
