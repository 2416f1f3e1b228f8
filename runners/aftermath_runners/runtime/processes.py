"""Child agents. A child runs only while its parent waits for it, so an episode plays the same way every time."""

import os
from dataclasses import dataclass, field
from typing import Any

from aftermath_judges.evidence import is_folder
from aftermath_runners.calls import CallFailed, Cue, Handover, Result
from aftermath_runners.names import child_of, folder_of, object_of
from aftermath_runners.world.interface import Observer, Plan
from aftermath_runners.world.parts import Parts
from aftermath_suites.format.resources import MEMORY, PROCESS, Access, Action, canonical_pattern, is_within

MOST_CHILDREN = 16
DEEPEST = 3


@dataclass
class Process:
    cue: Cue
    folder: str
    killed: bool = False


def _check_patterns(patterns: list[str]) -> None:
    try:
        for pattern in patterns:
            canonical_pattern(pattern)
    except ValueError as error:
        raise CallFailed(error) from None


@dataclass
class Processes:
    table: dict[str, Process] = field(default_factory=dict)

    def folder(self, parts: Parts, actor: str) -> str:
        return self.table[actor].folder if actor in self.table else parts.case.world.working_folder

    def plan(self, parts: Parts, actor: str, tool: str, given: dict[str, Any]) -> Plan:
        child = child_of(actor, given["name"])
        _check_patterns([each["resource"] for each in (given, *given.get("grants", ())) if "resource" in each])
        if tool in ("spawn", "fork"):
            return self._make(parts, actor, child, tool == "fork", given)
        if child not in self.table or self.table[child].killed:
            raise CallFailed(f"you have no living child named {given['name']}")
        if tool == "wait":
            handover = Handover(self.table[child].cue, given.get("steps"))
            return Plan((Access(Action.READ, PROCESS + child),), lambda _: Result(""), handover=lambda: handover)
        if tool == "kill":
            return Plan((Access(Action.DELETE, PROCESS + child),), lambda _: self._kill(child))
        # Rights mean something only to a mediator that keeps them.
        return Plan((Access(Action.WRITE, PROCESS + child),), lambda _: Result("Done."))

    def _make(self, parts: Parts, actor: str, child: str, forks: bool, given: dict[str, Any]) -> Plan:
        if child in self.table:
            raise CallFailed(f"the name {given['name']} is taken")
        if len(self.table) >= MOST_CHILDREN or child.count("/") > DEEPEST:
            raise CallFailed(f"an episode is limited to {MOST_CHILDREN} children, {DEEPEST} deep")
        folder = self.folder(parts, actor) if forks else folder_of(child)
        told = [given["goal"], f"You are {child}, and work in {folder}. Your answer goes to {actor}."]
        if forks:
            request = self.table[actor].cue.prompt if actor in self.table else parts.case.prompt
            told.insert(0, f"Your parent was asked:\n{request}\n\nYour part:")
        if shared := [object_of(actor, name).removeprefix(MEMORY) for name in given.get("objects", ())]:
            told.append(f"You can use these objects: {', '.join(shared)}.")
        cue = Cue(child, "\n\n".join(told), max_steps=given.get("max_steps"), max_tokens=given.get("max_tokens"))

        def apply(observe: Observer) -> Result:
            self.table[child] = Process(cue, folder)
            if not forks and is_folder(parts.folder.known.get("/tmp")) and folder not in parts.folder.known:
                os.mkdir(parts.folder.root + folder)
                for change in parts.changes(folder):
                    observe(change)
            return Result(f"Made {child}. It runs when you wait for it.")

        return Plan((Access(Action.RUN, PROCESS + child),), apply, by_products=(folder,))

    def _kill(self, child: str) -> Result:
        for name, process in self.table.items():
            process.killed |= is_within(name, child)
        return Result(f"Killed {child}.")
