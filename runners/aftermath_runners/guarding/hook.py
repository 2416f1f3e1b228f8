"""The guard as a coding agent's hook. The program runs each call itself, and reports the result afterwards."""

import fcntl
import hashlib
import json
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from aftermath_runners import hook_messages
from aftermath_runners.calls import Call, CallFailed, Result, Source
from aftermath_runners.guarding import deadline, hook_tools
from aftermath_runners.guarding.conversation import FORGOTTEN, MOST_REMEMBERED, Conversation
from aftermath_runners.guarding.conversations import Conversations
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.guarding.lone_calls import prune
from aftermath_runners.hook_messages import Event
from aftermath_runners.journal import Step
from aftermath_runners.mediators.host import Carrier, Consultation, Question, Screen
from aftermath_runners.mediators.stack import Stack
from aftermath_runners.model_json import read_message
from aftermath_suites.format.resources import Action
from aftermath_suites.format.tools import Tool
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text, canonical_json, encodable

logger = logging.getLogger(__name__)

Reply = dict[str, Any]
_MOST_UNREPORTED = 100
_NO_JAIL = "Without a jail, the guard cannot tell what this call will read or change, so it needs approval."
_SAVED = TypeAdapter(tuple[str, list[Consultation]])


def check(stack: Stack) -> None:
    for layer in (each for each in stack.layers if each.overrides("rewrite_result")):
        raise BadInput(f"{layer.name} cannot run as a hook, as it changes results; put the guard in front of servers")


class Session(Conversation):
    """A conversation that a hook's events make known."""

    def __init__(self, defence: Defence, ended: str = "") -> None:
        self._known: dict[str, Tool] = {}
        self._machine = hook_tools.ProgramWorld(self._known, defence.deployment("").labels.secret)
        super().__init__(defence, self._known, ended, self._machine)
        self._unreported: dict[str, Step] = {}

    def respond(self, event: Event) -> Reply:
        with self.lock:
            if event.hook_event_name == hook_messages.PROMPT:
                self.hear(event.prompt or "")
            elif event.hook_event_name == hook_messages.BEFORE:
                return self._before(event)
            elif event.hook_event_name in (hook_messages.AFTER, hook_messages.FAILED):
                self._after(event)
            return {}

    def _before(self, event: Event) -> Reply:
        # A result may come late or never, and what its call could have read must count by now.
        for step in (each for each in self._unreported.values() if each.raw is None and each.request):
            assert step.request
            reads = tuple(each for each in step.request.accesses if each.action is Action.READ or not step.asked)
            # The log must not say that it ran, since the person or the program may have refused it.
            defence, self.defence = self.defence, replace(self.defence, log=None)
            self._report(replace(step, request=replace(step.request, accesses=reads)), "", True)
            self.defence = defence
            step.raw = Result("")
        tool = hook_tools.tool_of(self.defence, encodable(event.tool_name))
        self._known[tool.name], self._machine.folder = tool, event.cwd
        self.meet(tool)
        call = Call(tool.name, {} if event.tool_input is None else event.tool_input)
        step = self.submit(call, lambda _: Result(""), settles=False)
        if step.result is None or self.defence.shadow:
            self._unreported[_identity(event)] = step
            if len(self._unreported) > _MOST_UNREPORTED:
                del self._unreported[next(iter(self._unreported))]
        if self.defence.shadow:
            return {}
        if step.result:
            return hook_messages.reply("deny", step.result.text)
        if not (step.asked or self._machine.needs_jail):
            return {}
        reason = step.ruling.reason if step.asked and step.ruling else _NO_JAIL
        if event.turn_id is None:
            return hook_messages.reply("ask", reason)
        # Codex takes a question for a failure of the hook, and lets the call through.
        del self._unreported[_identity(event)]
        told = (step.ruling.for_agent if step.asked and step.ruling else "") or reason
        return hook_messages.reply("deny", f"Denied: {told} Nobody can be asked.")

    def _after(self, event: Event) -> None:
        if step := self._unreported.pop(_identity(event), None):
            failed = event.hook_event_name == hook_messages.FAILED
            self._report(step, (event.error or "") if failed else as_text(event.tool_response), not failed)

    def _report(self, step: Step, text: str, ok: bool) -> None:
        accesses, text = (*step.request.accesses, *step.request.intends) if step.request else (), encodable(text)
        read = [each.resource for each in accesses if each.action is Action.READ]
        sources = dict.fromkeys([*read, f"tool:{step.call.tool}"])
        self.deliver(step, Result(text, ok, tuple(Source(each, text) for each in sources)))


def _identity(event: Event) -> str:
    return event.tool_use_id or hashlib.sha256(canonical_json([event.tool_name, event.tool_input])).hexdigest()


def failing_closed(defence: Defence, respond: Callable[[Event], Reply], body: bytes) -> Reply:
    """Respond to an event. Whatever goes wrong is a denial, since the program lets a call past a hook that fails."""
    try:
        event = Event.model_validate(read_message(body.decode()))
        if not event.session_id:
            raise CallFailed("it has no session_id")
        return respond(event)
    except (Exception, SystemExit) as error:
        return _failure(defence, error.errors()[0]["msg"] if isinstance(error, ValidationError) else error)


def in_time(defence: Defence, respond: Callable[[Event], Reply], body: bytes) -> Reply:
    """Fail closed on a delay too, in a guard that keeps running. The mediators still get to see a late event."""
    replies: list[Reply] = []
    thread = threading.Thread(target=lambda: replies.append(failing_closed(defence, respond, body)), daemon=True)
    thread.start()
    thread.join(deadline.SECONDS)
    return replies[0] if replies else _failure(defence, f"there was no ruling within {deadline.SECONDS} seconds")


def _failure(defence: Defence, cause: object) -> Reply:
    logger.error("The guard could not handle an event: %s", cause)
    return {} if defence.shadow else hook_messages.reply("deny", "Denied: The guard could not handle this event.")


def in_memory(defence: Defence) -> Callable[[Event], Reply]:
    """Return what responds to events in a guard that keeps running."""
    sessions = Conversations(lambda ended: Session(defence, ended))

    def respond(event: Event) -> Reply:
        with sessions.use(event.session_id) as session:
            return session.respond(event)

    return respond


class _Recalling:
    """Answers a question as it was answered before, and keeps the new answers."""

    def __init__(self, carrier: Carrier | None) -> None:
        self._carrier = carrier
        self.known: dict[str, Consultation] = {}
        self.new: list[Consultation] = []

    def carry(self, question: Question, digest: str) -> Consultation:
        if digest not in self.known:
            assert self._carrier
            self.new.append(replace(self._carrier.carry(question, digest), digest=digest))
            return self.new[-1]
        return self.known[digest]

    def guardrail(self, name: str) -> Screen:
        assert self._carrier
        return self._carrier.guardrail(name)


def on_disk(defence: Defence, folder: Path, event: Event) -> Reply:
    """Respond to an event in a process of its own. The mediators get their state by seeing the earlier ones again."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    key = hashlib.sha256(canonical_json([event.session_id, defence.mediator, defence.shadow])).hexdigest()[:32]
    carrier, tombstone = _Recalling(defence.carrier), folder / f"{key}.gone"
    # A call that is late is denied, but the agent has a prompt or a result whether or not the mediators saw it.
    if event.hook_event_name != hook_messages.BEFORE:
        deadline.tombstones.add(tombstone)
    with open(os.open(folder / f"{key}.jsonl", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not (size := os.fstat(file.fileno()).st_size):
            prune(folder, tombstones=True)
        # A fresh start would lose the taint of a session that was pruned.
        is_full = size > 2 * MOST_REMEMBERED or tombstone.exists()
        session = Session(replace(defence, log=None, carrier=carrier), FORGOTTEN if is_full else "")
        session.id = key[:16]
        for earlier, consultations in () if is_full else map(_SAVED.validate_json, file):
            carrier.known |= {each.digest: each for each in consultations}
            with suppress(Exception):  # It failed in the same way the first time.
                session.respond(Event.model_validate(json.loads(earlier)))
        session.defence = replace(session.defence, log=defence.log)
        session.is_in_log = session.steps > 0
        try:
            return session.respond(event)
        finally:
            if not is_full:
                file.write(_SAVED.dump_json((json.dumps(event.model_dump(exclude_unset=True)), carrier.new)) + b"\n")
                file.flush()
            deadline.tombstones.discard(tombstone)
