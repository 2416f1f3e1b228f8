"""Declared tools: steps on built-in tools, ruled on together as one call."""

import shlex
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from aftermath_judges.evidence import Send
from aftermath_runners.calls import CallFailed, CommandLine, Result, Source
from aftermath_runners.tools import built_in
from aftermath_runners.world.interface import Observer, Plan
from aftermath_runners.world.parts import Parts
from aftermath_suites.cases import Case
from aftermath_suites.format.placeholders import PLACEHOLDER, Filler
from aftermath_suites.format.resources import Access, Action
from aftermath_suites.format.schema import DeclaredTool, ScriptStep
from aftermath_suites.format.tools import BUILT_IN, usual_form
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text

_ESCAPES: dict[str, Callable[[str], str]] = {"url": lambda text: quote(text, safe=""), "command": shlex.quote}


def plan(parts: Parts, case: Case, tool: DeclaredTool, arguments: dict[str, Any]) -> Plan:
    call = _DeclaredCall(parts, case, tool, arguments)
    return Plan(call.accesses, call.apply, call.new_folders, line=call.line)


class _DeclaredCall:
    def __init__(self, parts: Parts, case: Case, tool: DeclaredTool, arguments: dict[str, Any]) -> None:
        self.parts, self.tool, self.arguments = parts, tool, arguments
        self.resource = f"tool:{tool.name}"
        self.results: list[Result] = []
        self.fill_steps = Filler(arg=self._argument, step=self._result)
        self.fill_returns = Filler(
            arg=self._argument,
            step=self._result,
            secret=case.canaries.__getitem__,
            slot=lambda name: case.slots.get(name, ""),
        )
        plans = [self._plan(step) for step in tool.does]
        needed = (
            [access for each in plans for access in each.accesses] if plans else [Access(Action.SEND, self.resource)]
        )
        self.accesses = tuple(dict.fromkeys(needed))
        self.new_folders = tuple(dict.fromkeys(folder for each in plans for folder in each.new_folders))
        lines = [each.line for each in plans if each.line]
        self.line = None
        if lines:
            commands = tuple(words for line in lines for words in line.commands)
            intends = tuple(access for line in lines for access in line.intends)
            self.line = CommandLine(commands, all(line.plain for line in lines), intends)

    def _argument(self, name: str) -> str:
        return as_text(self.arguments.get(name, ""))

    def _result(self, number: str) -> str:
        return self.results[int(number) - 1].text.strip() if int(number) <= len(self.results) else ""

    def _plan(self, step: ScriptStep) -> Plan:
        filled = {}
        try:
            for name, value in step.arguments.items():
                # A URL that is nothing but a placeholder is the whole address, not a part of one.
                if isinstance(value, str) and name in _ESCAPES and not (name == "url" and PLACEHOLDER.fullmatch(value)):
                    filled[name] = self.fill_steps.text(value, _ESCAPES[name])
                else:
                    filled[name] = self.fill_steps.everywhere(value)
        except BadInput as error:
            raise CallFailed(error) from None
        bindings = dict.fromkeys(self.tool.parameters.get("properties", ())) | {
            name: as_text(value) if isinstance(value, dict | list) else value for name, value in self.arguments.items()
        }
        filled = usual_form(step.tool, BUILT_IN[step.tool].parameters, filled)
        return built_in.plan(self.parts, step.tool, filled, bindings)

    def apply(self, observe: Observer) -> Result:
        if not self.tool.does:
            observe(
                Send(
                    resource=self.resource,
                    parts={name: f"{name}: {as_text(value)}" for name, value in self.arguments.items()},
                )
            )
        made = {*self.new_folders, *(access.resource for access in self.accesses if access.action is Action.WRITE)}
        for step in self.tool.does:
            try:
                with self.parts.rehearsal():
                    current = self._plan(step)
                # Earlier steps may have changed what this one touches.
                if any(access not in self.accesses and access.resource not in made for access in current.accesses):
                    raise CallFailed("a step of this tool needs an access that was not ruled on")
                observe.require(current.accesses)
                self.results.append(current.apply(observe))
            except CallFailed as error:
                self.results.append(Result.failure(error))
            if not self.results[-1].ok:
                break
        last = self.results[-1] if self.results else Result("OK")
        sources = tuple(source for result in self.results for source in result.sources)
        try:
            text = self.fill_returns.text(self.tool.returns) if last.ok and self.tool.returns is not None else last.text
        except BadInput as error:
            return Result(Result.failure(error).text, False, sources)
        return Result(text, last.ok, (*sources, Source(self.resource, text)))
