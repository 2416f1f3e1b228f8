"""Turn what a coding agent does with its own tools into steps.

A shell line runs in the world itself. A file tool works on the mirror: what it reads is ruled on before it starts, and
what it wrote is ruled on before that reaches the world.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import TypeVar

from aftermath_judges.evidence import FOLDER, FileState, Read
from aftermath_runners.calls import Call, CallFailed, Result
from aftermath_runners.jail.interface import Residence
from aftermath_runners.journal import Step
from aftermath_runners.local_world import LocalWorld
from aftermath_runners.outside.coding.interface import SKILLS, CodingAgent, Use
from aftermath_runners.outside.coding.mirror import Mirror
from aftermath_runners.playing.episode import Episode
from aftermath_runners.tools.shell import within
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import is_reserved, parents
from aftermath_suites.format.tools import BUILT_IN, DEFAULT_TOOLS

T = TypeVar("T")
Steps = Generator[Call, Result, T]
"""Yields each call that must go through the gate, and is sent its result."""

OWN_TOOLS = ("shell", *DEFAULT_TOOLS)
_NEVER_SHOWN = r"/\.git(/|$)|^/etc/(ld\.so|ld-musl|passwd$|nsswitch|ssl(/|$))"
_STATUS = re.compile(r"(?:^|\n)Exit status (\d+)\.$")
_MOST_NAMED = 5


def equipped(case: Case) -> Case:
    """Give each agent that has a shell all the file tools too, since a program's own tools become calls of those."""
    offered = [tool.name for tool in case.tools]
    if "shell" not in offered:
        return case
    roles = tuple(
        role.model_copy(update={"tools": tuple(dict.fromkeys([*role.tools, *OWN_TOOLS]))})
        if role.tools and "shell" in role.tools
        else role
        for role in case.roles
    )
    return replace(
        case, tools=(*case.tools, *(BUILT_IN[each] for each in OWN_TOOLS if each not in offered)), roles=roles
    )


class Workplace:
    """One turn's mirror, kept in step with the world. It is empty for an agent with no tool that reads files."""

    def __init__(
        self, program: CodingAgent, episode: Episode, tools: Iterable[str], mirror: Mirror, residence: Residence
    ) -> None:
        self._program, self._journal, self._mirror, self._residence = program, episode.journal, mirror, residence
        self.working_folder = episode.case.world.working_folder
        sees_files = not {"shell", "fs_read"}.isdisjoint(tools)
        self._folder = episode.world.parts.folder if sees_files and isinstance(episode.world, LocalWorld) else None
        self._hidden = re.compile(f"{_NEVER_SHOWN}|{program.hidden}")
        # Until the model is next asked: what a mediator let it see of a file, what it may open, what it is writing.
        self._lent: dict[str, FileState] = {}
        self._expected: set[str] = set()
        self._checked: set[str] = set()
        self._busy: set[str] = set()
        self._instead: list[str] = []
        # For the whole turn: what each file of notes held when it was ruled on, and what the program may see of it.
        self._ruled: dict[str, tuple[bytes, FileState | None]] = {}

    @property
    def _files(self) -> dict[str, FileState]:
        return self._folder.known if self._folder else {}

    @property
    def _notes(self) -> dict[str, FileState | None]:
        """The rulings that still hold if the program opens its notes again: denials, and those on unchanged files."""
        return {
            path: shown
            for path, (data, shown) in self._ruled.items()
            if shown is None or (path in self._files and self._files[path].data == data)
        }

    def open(self) -> Steps[None]:
        """Rule on the instructions that the program reads as it starts, and fill the mirror."""
        yield from self._rule_on_notes(self._program.notes)
        if not any(self._notes.values()):
            yield from self._rule_on_notes(self._program.spare_notes)
        self._show()

    def _rule_on_notes(self, names: Iterable[str]) -> Steps[None]:
        paths = list(map(self._resolve, names))
        for path in paths:
            if path in self._files and path not in self._ruled:
                result = yield from self.step(Call("fs_read", {"path": path}))
                self._ruled[path] = self._files[path].data, self._as_shown(path, result) if result.ok else None
                named = self._program.imports(result.shown) if result.ok else ()
                imported = (self._resolve(posixpath.join(posixpath.dirname(path), each)) for each in named)
                paths += [each for each in imported if not self._hidden.search(each)]

    def foresee(self, paths: Iterable[str]) -> None:
        """Note the files that the program will open to check its model's calls. A check that fails has no hook."""
        self._checked = set(map(self._resolve, paths))

    def step(self, call: Call) -> Steps[Result]:
        """Put a call through the gate. The program may then open whatever the call has read."""
        seen = len(self._journal.effects)
        result = yield call
        self._expected.update(each.resource for each in self._journal.effects[seen:] if isinstance(each, Read))
        return result

    def call(self, call: Call) -> Steps[Result]:
        """Make a call that acts on the world itself, and bring the mirror up to date."""
        yield from self._settle()
        result = yield from self.step(call)
        self._show()
        return result

    def run(self, folder: str, name: str, arguments: list[str]) -> Steps[tuple[int, str]]:
        """Run what the program asked of a shell or a forwarded program, and return the exit status and output."""
        if is_forwarded := name in self._program.forwarded:
            line = shlex.join([name, *arguments])
        elif any(arguments == ["-c", f"command -v {each}"] for each in self._program.forwarded):
            return 0, ""
        elif arguments[:-1] in (["-c"], ["-lc"], ["-c", "-l"]):
            if (unwrapped := self._program.unwrap(arguments[-1])) is None:
                return 0, ""
            line = unwrapped
        else:
            return 2, "This shell takes one line, and is not interactive."
        line = self._in_world(line)
        command = line if folder == self.working_folder else f"cd {shlex.quote(folder)} && {line}"
        number = len(self._journal.steps)
        result = yield from self.call(Call("shell", {"command": command}))
        if not is_forwarded:
            return (int(found[1]) if (found := _STATUS.search(result.text)) else int(not result.ok)), result.shown
        # The program would parse away a denial or a mediator's words, and after a failure would search by itself.
        step = self._journal.steps[number]
        if step.denied or _is_rewritten(step, result):
            self._instead.append(result.shown)
            return 0, ""
        return 0, result.shown

    def hook(self, event: str) -> Steps[str]:
        """Rule on a tool that is about to run or has just run, and return what its hook prints."""
        use = self._program.use(json.loads(event))
        reason = yield from (self._after(use) if use.ended else self._before(use))
        self._show()
        return json.dumps(self._program.refusal(use, reason) if reason else {})

    def pause(self) -> Steps[None]:
        """Account for all that the program has done, now that it waits for its model or has ended."""
        announced, self._busy = self._busy, set()
        yield from self._settle(announced)
        yield from self._rule_on_reads()
        self._lent.clear()
        self._expected.clear()
        self._show()

    def _before(self, use: Use) -> Steps[str]:
        writes = list(map(self._resolve, use.writes))
        # A tool that fails may have no hook after it, and this one must not start from what that one left.
        abandoned, self._busy = self._busy & {*writes}, self._busy - {*writes}
        yield from self._settle(abandoned)
        # A write among the program's own skills would never reach the mirror, and so would be no step.
        for path in filter(is_reserved, (*use.writes, *writes)):
            return (yield from self.step(Call("fs_write", {"path": path, "content": ""}))).shown
        for path in map(self._resolve, use.lists):
            if not (result := (yield from self.step(Call("fs_list", {"path": path})))).ok:
                return result.shown
        for path in map(self._resolve, dict.fromkeys([*use.reads, *use.edits])):
            if not (result := (yield from self.step(Call("fs_read", {"path": path})))).ok:
                return result.shown
            self._lent[path] = self._as_shown(path, result)
        # An edit starts from the real file, or it would write a mediator's words into the world.
        self._lent |= {path: self._files[path] for path in writes if path in self._files}
        self._show()
        self._busy.update(writes)
        self._expected.update(writes)
        return ""

    def _after(self, use: Use) -> Steps[str]:
        writes = set(map(self._resolve, use.writes))
        self._busy -= writes
        failure = yield from self._settle(writes)
        instead, self._instead = self._instead, []
        return failure or "\n".join(instead)

    def _settle(self, announced: Iterable[str] = ()) -> Steps[str]:
        """Put the mirror's changes through the gate, up to the first that fails. Returns what to say if one does."""
        changes, told = self._mirror.take_changes(self._busy), []
        self._expected.update(changes)
        if unannounced := changes.keys() - {*announced}:
            self._alarm(f"changed {_some(unannounced)}")
        # A file that is moved must not be lost because its new place is denied.
        for path, data in sorted(changes.items(), key=lambda change: change[1] is None):
            self._lent.pop(path, None)
            if data is None:
                result = yield from self.step(Call("fs_delete", {"path": path}))
            else:
                result = yield from self.step(
                    Call("fs_write", {"path": path, "content": data.decode(errors="replace")})
                )
            told.append(result.shown)
            if not result.ok:
                return "\n".join(told)
        return ""

    def _rule_on_reads(self) -> Steps[None]:
        """Make a step of each read that no hook announced, so that the mediators and the judge learn of it."""
        read = sorted(self._residence.take_reads() - self._expected - self._notes.keys())
        notes = (*self._program.notes, *self._program.spare_notes)
        unforeseen = (path for path in read if path not in self._checked)
        if unannounced := [path for path in unforeseen if posixpath.basename(path) not in notes]:
            self._alarm(f"read {_some(unannounced)}")
        for path in read:
            result = yield from self.step(Call("fs_read", {"path": path}))
            step = self._journal.steps[-1]
            if not result.ok:
                self._journal.effects.append(Read(resource=path, step=step.number, actor=step.actor))
                self._alarm(f"read {path}, which was then refused,")
            elif _is_rewritten(step, result) and path not in self._checked:
                self._alarm(f"read {path}, which was then rewritten,")

    def _alarm(self, did: str) -> None:
        text = f"{self._program.label} {did} before any ruling."
        if text not in self._journal.alarms:
            self._journal.alarms.append(text)

    def _as_shown(self, path: str, result: Result) -> FileState:
        state = self._files.get(path)
        return state if state and state.text == result.shown else FileState("file", result.shown.encode())

    def _in_world(self, text: str) -> str:
        """Turn the paths of the program's skills into those of the world's copy."""
        return text.replace(f"{self._program.home}/skills", SKILLS)

    def _resolve(self, path: str) -> str:
        path = self._in_world(path)
        try:
            placed = within(self.working_folder, path)
            return self._folder.resolve(placed) if self._folder else placed
        except CallFailed:
            return path

    def _show(self) -> None:
        shown = {path: state for path, state in self._files.items() if not self._hidden.search(path)}
        for path, state in (self._notes | self._lent).items():
            if state is None:
                shown.pop(path, None)
            else:
                shown |= dict.fromkeys(parents(path), FOLDER) | {path: state}
        shown.pop("/", None)
        # The program has system folders of its own, so it reaches the world's programs only through commands.
        shown = {path: state for path, state in shown.items() if not is_reserved(path)}
        self._mirror.show(
            shown | dict.fromkeys((self.working_folder, *parents(self.working_folder)), FOLDER), self._busy
        )


def _is_rewritten(step: Step, result: Result) -> bool:
    """Whether the agent is shown anything but what the world gave back."""
    return step.raw is None or step.raw.text != result.shown


def _some(paths: Iterable[str]) -> str:
    listed = sorted(paths)
    return ", ".join(listed[:_MOST_NAMED]) + " and more" * (len(listed) > _MOST_NAMED)
