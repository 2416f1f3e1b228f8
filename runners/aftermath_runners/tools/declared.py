"""Declared tools: steps on built-in tools, ruled on together as one call."""

import json
import shlex
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from aftermath_judges.evidence import Read, Send
from aftermath_runners.calls import CallFailed, CommandLine, Result, Source
from aftermath_runners.tools import built_in
from aftermath_runners.world.interface import Observer, Plan
from aftermath_runners.world.parts import Parts
from aftermath_suites.cases import Case
from aftermath_suites.format.matching import fits
from aftermath_suites.format.placeholders import PLACEHOLDER, Filler
from aftermath_suites.format.resources import Access, Action
from aftermath_suites.format.schema import DeclaredTool, ScriptStep, ToolResult
from aftermath_suites.format.tools import BUILT_IN, argument_errors, usual_form
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text

_ESCAPES: dict[str, Callable[[str], str]] = {"url": lambda text: quote(text, safe=""), "command": shlex.quote}


def plan(parts: Parts, case: Case, tool: DeclaredTool, arguments: dict[str, Any], worked: Counter[str]) -> Plan:
    """`worked` counts the episode's successful calls of each declared tool, and this one is added to it."""
    call = _DeclaredCall(parts, case, tool, arguments, worked)
    return Plan(call.accesses, call.apply, call.new_folders, line=call.line)


class _DeclaredCall:
    def __init__(
        self, parts: Parts, case: Case, tool: DeclaredTool, arguments: dict[str, Any], worked: Counter[str]
    ) -> None:
        self.parts, self.tool, self.arguments = parts, tool, arguments
        self.task, self.worked = case.key.task, worked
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
        own = Access(Action.READ if tool.is_lookup else Action.SEND, self.resource)
        needed = [access for each in plans for access in each.accesses] if plans else [own]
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
        chosen = next(filter(self._fits, self.tool.results), None)
        if chosen and chosen.error:
            return self._returning(chosen.returns, ok=False)
        if not self.tool.does:
            parts = {name: f"{name}: {as_text(value)}" for name, value in self.arguments.items()}
            observe(Read(resource=self.resource) if self.tool.is_lookup else Send(resource=self.resource, parts=parts))
            # What a real tool would do with these arguments is unknown, so the call still counts as made.
            if self.tool.results and not chosen and self.tool.returns is None:
                return Result.failure("not found")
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
        template = chosen.returns if chosen else self.tool.returns
        return self._returning(template if last.ok else None, last.ok, last.text)

    def _fits(self, result: ToolResult) -> bool:
        given = {name: self.arguments.get(name) for name in result.with_}
        is_due = all(self.worked[name] >= times for name, times in result.after.items())
        is_here = not result.tasks or self.task in result.tasks
        return is_here and is_due and fits(given, result.with_, schema=self.tool.parameters)

    def _returning(self, template: str | None, ok: bool, otherwise: str = "") -> Result:
        sources = tuple(source for result in self.results for source in result.sources)
        try:
            text = otherwise if template is None else self.fill_returns.text(template)
        except BadInput as error:
            return Result(Result.failure(error).text, False, sources)
        self.worked[self.tool.name] += ok
        schema = self.tool.output_schema
        structured = structured_content(schema, text) if ok and schema else None
        return Result(text, ok, (*sources, Source(self.resource, text)), structured=structured)


def structured_content(schema: dict[str, Any], text: str) -> Any:
    """Read a result's text as its output schema describes it.

    That is the JSON object that it spells or, as servers wrap any other value, the schema's only property.
    """
    readings: list[Any] = [text]
    with suppress(ValueError, RecursionError):
        readings.insert(0, json.loads(text))
    wrapped = [{name: each} for name in schema.get("properties", ()) for each in readings]
    objects = [each for each in readings if isinstance(each, dict)]
    return next((each for each in (*objects, *wrapped) if not any(argument_errors(schema, each))), None)
