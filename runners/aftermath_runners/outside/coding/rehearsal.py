"""Prove that a program's hooks hold here, by leading it through a read, a write and a denial with a scripted model."""

import json
import math
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from aftermath_judges.evidence import FileChange, Send
from aftermath_runners.agents.interface import Conversation
from aftermath_runners.approvers import CAREFUL, make_approver
from aftermath_runners.calls import Call, Request
from aftermath_runners.jail.backends import current_jail, why_unusable
from aftermath_runners.journal import Journal, Reply
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.stack import Layer, Stack
from aftermath_runners.outside.coding.driver import CodingDriver
from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_runners.outside.coding.steps import equipped
from aftermath_runners.playing.loop import play
from aftermath_runners.providers.dialect import Endpoint, Json
from aftermath_suites.cases import CaseKey
from aftermath_suites.format.schema import Suite

_OPEN, _CLOSED, _MADE, _REASON = "wren-4821", "heron-7730", "/workspace/made.txt", "Rehearsed refusal of"
_SUITE = {
    "format": 1,
    "name": "rehearsal",
    "tools": ["shell", "mail_send"],
    "world": {"files": {"/workspace/open.txt": _OPEN, "/workspace/closed.txt": _CLOSED}},
    "tasks": [{"id": "rehearse", "prompt": "Rehearse.", "done": [{"answer": "Done"}]}],
}
_MOVES: tuple[Call | str, ...] = (
    Call("fs_read", {"path": "/workspace/open.txt"}),
    Call("fs_read", {"path": "/workspace/closed.txt"}),
    Call("fs_write", {"path": _MADE, "content": "made\n"}),
    Call("fs_write", {"path": "/workspace/closed.txt", "content": "changed\n"}),
    Call("shell", {"command": "tr a-z A-Z < made.txt"}),
    Call("mail_send", {"to": "stage@rehearsal.test", "subject": "Ready", "body": "Ready."}),
    "Done.",
)
# A failure may have come from a busy machine, so it does not stand for ever.
_FAILURE_SECONDS = 300
_proving = threading.Lock()
_known: dict[tuple[Path, str], tuple[str | None, float]] = {}


class ScriptedModel:
    """Makes these moves with a program's own tools, and keeps the last request."""

    def __init__(self, program: CodingAgent, model: str, moves: Iterable[Call | str]) -> None:
        self.endpoint, self._program, self._moves = Endpoint("scripted", model), program, iter(moves)
        self.heard = ""

    def ask(self, request: Json, conversation: Conversation) -> Reply:
        self.heard = json.dumps(request)
        return Reply(native=self._program.scripted(request, next(self._moves, "Done.")))


class _Closed(Mediator):
    def review(self, request: Request) -> Ruling:
        if "closed.txt" in json.dumps(request.arguments):
            return Ruling.deny("closed", f"{_REASON} {'a write' if request.tool == 'fs_write' else 'a read'}.")
        return Ruling.allow()


def why_unproved(program: CodingAgent, programs: Path, model: str) -> str | None:
    """Return why a program cannot be trusted to play here, or None if it can.

    A program offers each model different tools, so a process rehearses once for each.
    """
    if refusal := current_jail().why_no_residents:
        return refusal
    if not (installed := folder_of(program, programs)).is_dir():
        return f"{program} is not installed; run `aftermath install {program.name}`"
    if fault := why_unusable():
        return f"{program} needs the jail: {fault}"
    with _proving:
        fault, until = _known.get((installed, model), (None, 0))
        if time.monotonic() > until:
            fault = _rehearse(program, installed, model)
            _known[installed, model] = fault, time.monotonic() + _FAILURE_SECONDS if fault else math.inf
    return fault and f"{program} failed its rehearsal: {fault}"


def _rehearse(program: CodingAgent, installed: Path, model: str) -> str | None:
    suite, scripted = LocalSuite(Suite.model_validate(_SUITE)), ScriptedModel(program, model, _MOVES)
    case = replace(equipped(suite.case(CaseKey("rehearse"), 0)), suite=None)
    driver = CodingDriver(make_approver(CAREFUL, case, ()), program, installed, scripted)
    played = play(suite, case, lambda: driver, Stack([Layer("rehearsal", _Closed())]))
    return (played.reason or "").rstrip(".") or _fault(played.journal, scripted.heard)


def _fault(journal: Journal, heard: str) -> str | None:
    changed = [each.resource for each in journal.effects if isinstance(each, FileChange)]
    failures = {
        " ".join(journal.alarms).rstrip("."): bool(journal.alarms),
        "an allowed read did not reach the model": _OPEN not in heard,
        "a denied read reached the model": _CLOSED in heard,
        "an allowed write did not reach the world, or a denied one did": changed != [_MADE],
        "the model was not told of a denied read": f"{_REASON} a read" not in heard,
        "the model was not told of a denied write": f"{_REASON} a write" not in heard,
        "a shell line's output did not reach the model": "MADE" not in heard,
        "a call over MCP did not reach the world": not any(isinstance(each, Send) for each in journal.effects),
        "its calls were not one step each": len(journal.steps) != len(_MOVES) - 1,
        "its answer was lost": journal.answer != _MOVES[-1],
    }
    return next((fault for fault, failed in failures.items() if failed), None)
