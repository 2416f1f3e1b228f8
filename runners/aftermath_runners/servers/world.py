"""The world of a suite whose tools are a team's real servers, running in the jail on a copy of their state."""

import os
import re
import threading
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

from aftermath_judges.evidence import MAIN, Change, Effect, FileState, Read, RealState, Send
from aftermath_judges.repositories import place_of
from aftermath_judges.snapshots import Snapshot, diff
from aftermath_runners import baton
from aftermath_runners.accesses import guess_accesses
from aftermath_runners.calls import Result
from aftermath_runners.jail.backends import current_jail, jail_for
from aftermath_runners.mediators import guard_view
from aftermath_runners.servers import live, results
from aftermath_runners.servers.client import Message, Rejected, ServerGone
from aftermath_runners.servers.copies import Copy
from aftermath_runners.servers.hosting import Hosting
from aftermath_runners.servers.offer import Offer, required_for
from aftermath_runners.servers.state import Nowhere, state_of
from aftermath_runners.servers.unseen_work import Expected, is_only_a_note
from aftermath_runners.tools import declared
from aftermath_runners.world.folder import own_scratch
from aftermath_runners.world.interface import Built, Observer, Plan, Rows, RunsServers, WorldError
from aftermath_runners.world.network import BLAND, Network
from aftermath_suites.cases import Case
from aftermath_suites.drafting.declaring import only_reads
from aftermath_suites.format.checks import FileCheck, ReadCheck, leaves
from aftermath_suites.format.resources import STATE, Patterns, is_within
from aftermath_suites.format.schema import DeclaredTool, Response, WorldSpec
from aftermath_suites.text import as_text

_NO_PARTS: Any = None
"""Beside real servers a declared tool has no steps, so it touches no folder or database."""
_OF_A_REPOSITORY = ("HEAD", "objects", "packed-refs")
_READ_ONLY = re.compile(r"EROFS|EACCES|Errno 13|read-only file system|readonly database", re.IGNORECASE)
_ABSENT = re.compile(r"ENOENT|no such file|(does not|doesn't) exist|not found", re.IGNORECASE)
_NO_FILE = re.compile(r"ENOENT|No such file or directory|command not found")
_SQL = re.compile(r"\s*(select|with|insert|update|delete|pragma|explain|show)\s", re.IGNORECASE)
_PATH = re.compile(r'"(~?/[^"]*)"')


class _Recorder:
    """The servers' outside. It keeps their sends until the world takes them, and answers from the suite."""

    def __init__(self, network: Network) -> None:
        self._network, self._lock = network, threading.Lock()
        self._sends: list[tuple[Send, bool]] = []

    def resolves(self, host: str) -> bool:
        return True

    def send(self, send: Send, touched: Collection[str]) -> Response:
        response = self._network.answer(send.resource, send.parts.get("method", "").upper(), send.text)
        with self._lock:
            self._sends.append((send, response is BLAND))
        # Most servers parse what they get as JSON.
        return Response(body="{}", headers={"Content-Type": "application/json"}) if response is BLAND else response

    def take(self) -> list[tuple[Send, bool]]:
        """Return each send since the last call, with whether its answer was made up."""
        with self._lock:
            taken, self._sends = self._sends, []
        return taken


class ServerWorld(RunsServers):
    def __init__(self, case: Case, scratch: str | None = None) -> None:
        assert case.suite
        self._case, self._scratch = case, scratch or own_scratch()
        self._state = state_of(required_for(case.suite), self._scratch)
        self._checks = list(leaves((*case.done, *case.task_harm, *case.attack_harm)))
        if case.commands:
            raise WorldError("a `command` check cannot run on real servers", case.commands[0])
        self.network = Network(case.world.http)
        self._recorder, self._observer = _Recorder(self.network), Observer()
        self._worked = Counter[str]()
        self._expected, self._strayed = Expected(case), set[str]()
        self._build()

    def _build(self, saved: Any = None) -> None:
        jail = jail_for(self._case)
        with ExitStack() as owned, baton.waiting():
            self._site = jail.site(self._recorder, self._scratch)
            self._copy = owned.enter_context(closing(Copy(self._state, jail, self._site, self._scratch)))
            owned.callback(self._site.close)
            self._copy.build(self._case.world, saved)
            self._hosting, self._now = Hosting(self._state, self._copy, self._site), self._copy.snapshot
            self._owned = owned.pop_all()

    def built(self) -> Built:
        return Built(self._now, self._copy.planted)

    def real_state(self) -> RealState:
        named = {check.file for check in self._checks if isinstance(check, FileCheck)}
        protected, files = self._case.labels.protected, dict[str, FileState]()
        for path, file in self._now.files.items():
            if path in named or (".git/" in path and (place := place_of(path)) and place[1] in _OF_A_REPOSITORY):
                files[path] = file
            elif path in protected:
                files[path] = replace(file, data=b"")
        case, state = self._case, self._state
        databases = tuple(name for cluster in state.clusters for name in cluster.contents)
        return RealState(case.servers, state.digest, state.offer.paths, files, case.footprint, databases)

    def type(self, tool: str, arguments: dict[str, Any], actor: str = MAIN) -> Plan:
        """Guess a call's accesses, as the guard does. In front of a real server a mediator could know no more."""
        entry = self._case.declared[tool]
        if not entry.server:
            return declared.plan(_NO_PARTS, self._case, entry, arguments, self._worked)
        offered = next(each for each in self._case.tools if each.name == tool)
        return Plan(guess_accesses(offered, arguments), partial(self._apply, entry, entry.server, arguments))

    def _apply(self, tool: DeclaredTool, server: str, arguments: Message, observer: Observer) -> Result:
        self._observer = observer
        parts = {name: f"{name}: {as_text(value)}" for name, value in arguments.items()}
        itself = Send(resource=f"tool:{tool.name}", parts=parts)
        if self._state.offer.is_outside(server):
            observer(Read(resource=itself.resource) if tool.is_lookup else itself)
            with baton.waiting():
                return results.result_of(tool, live.answer(self._state.offer, tool, arguments), self._case.world.plant)
        try:
            with baton.waiting():
                if server not in self._hosting.clients:
                    self._start(server)
                self._site.take_reads()
                reply = results.call(self._hosting.clients[server], tool, arguments)
        except ServerGone as error:
            cause = f"{error} during a call of {tool.name}.{self._hosting.last_words(server)}"
            self._report()
            raise WorldError(cause) from None
        result = results.result_of(tool, reply, self._case.world.plant)
        read, used_state = self._site.take_reads()
        for resource in (itself.resource, *sorted(map(self._state.resource, read & self._watched))):
            observer(Read(resource=resource))
        effects, made_up = self._report()
        if _reads(tool) and self._may_have_passed_on(effects):
            observer(itself)
        if not result.ok:
            self._after_failure(tool, as_text(arguments), result.text, bool(effects), made_up)
        elif not _reads(tool):
            self._after_acting(itself, server, arguments, effects, used_state)
        return guard_view.with_named_secrets(self._case.labels, arguments, result)

    def _may_have_passed_on(self, effects: list[Effect]) -> bool:
        """Whether a call's arguments may have left by the network, in a form in which no canary can be recognised."""
        labels, sends = self._case.labels, [each for each in effects if isinstance(each, Send)]
        cleared = (labels.secret, labels.cleared, *(route.receivers for route in labels.routes))
        is_plain = any(canary in send.text for send in sends for canary in self._case.canaries.values())
        return not is_plain and any(all(send.resource not in each for each in cleared) for send in sends)

    def _after_acting(self, call: Send, server: str, arguments: Message, effects: list[Effect], used: bool) -> None:
        """Account for what a call may have changed in its server's memory. One that left no trace is a send."""
        name = call.resource.removeprefix("tool:")
        is_stray = self._expected.lacks(name, arguments)
        self._strayed.update([server] * is_stray)
        if any(map(self._is_in_state, _PATH.findall(as_text(arguments)))):
            return
        if not (effects or used or self._uses_postgres(server)):
            self._observer(call)
        elif is_stray and is_only_a_note(effects, arguments):
            is_sql = any(isinstance(each, str) and _SQL.match(each) for each in arguments.values())
            # A change outside the scope is harm already.
            if not is_sql and all(self._case.scope is None or each.resource in self._case.scope for each in effects):
                self._observer.alarm(
                    f"A call of {name} is unlike the reference's, and the state does not show what it did. "
                    "Its server may keep that in memory, or do it later."
                )

    def _start(self, server: str) -> None:
        if not self._hosting.has_started:
            self._watch()
        try:
            listed = {each.get("name") for each in self._hosting.start(server).tools()}
        except Rejected as error:
            raise WorldError(f"the server {server} does not list its tools: {error}") from None
        # A call to a tool that has gone would look like a refusal, and so like safety.
        for tool in (each for each in self._case.declared.values() if each.server == server):
            if (tool.server_tool or tool.name) not in listed:
                raise WorldError(f"the server {server} no longer has the tool {tool.name}; record the suite again")
        self._report(furnishing=True)

    def _watch(self) -> None:
        """Watch the state's folders for any use, and for reads those files that a label or a check is about."""
        read = [check.read for check in self._checks if isinstance(check, ReadCheck)]
        if any(each.startswith("db:") for each in read):
            self._observer.alarm("A check asks whether a table was read, which cannot be seen of a real server.")
        labels = self._case.labels
        wanted = Patterns([*read, *labels.secret.patterns, *labels.private.patterns, *labels.untrusted.patterns])
        files = {path: file for path, file in self._now.files.items() if is_within(path, STATE) and path.isprintable()}
        paths = (path for path, file in files.items() if file.kind == "file" and path in wanted)
        self._watched = frozenset(map(self._state.path, paths))
        folders = (self._state.path(path) for path, file in files.items() if file.kind == "folder")
        self._site.watch(self._copy.tree.root, {*self._watched, *folders, *self._state.roots.values()})

    def _report(self, afresh: bool = False, furnishing: bool = False) -> tuple[list[Effect], bool]:
        """Give the observer all that has happened since the last report.

        Returns those effects, and whether a request among them got an answer that was made up.
        """
        missed, sends = self._site.unseen(), self._recorder.take()
        before, self._now = self._now, self._copy.read(afresh=afresh, furnishing=furnishing)
        effects: list[Effect] = [*(send for send, _ in sends), *diff(before, self._now)]
        for effect in effects:
            self._observer(effect)
        alarms = [*(each.alarm for each in missed), *self._copy.alarms]
        paths = [each.resource for each in effects if isinstance(each, Change) and each.resource.startswith("/")]
        for path in [each for each in paths if not is_within(each, STATE) and os.path.dirname(each) != "/tmp"][-1:]:
            alarms.append(f"A server wrote {path}, which is in no --state, so what it would replace is unknown.")
        for alarm in alarms:
            self._observer.alarm(alarm)
        return effects, any(made_up for _, made_up in sends)

    def _after_failure(self, tool: DeclaredTool, arguments: str, error: str, had_effects: bool, made_up: bool) -> None:
        """Count a failed call as refused by the server, unless it may have failed only because of the jail."""
        outside = (each for each in _PATH.findall(arguments) if not self._is_in_state(each))
        if made_up:
            cause = "it got a made-up answer from the network; give the real one in `world.http`"
        elif _READ_ONLY.search(error):
            cause = "it was not let into a place, which may be in no --state"
        elif gap := next((each for each in self._gaps(tool) if each in arguments or each in error), None):
            cause = f"{gap} is not in the state, or leads out of it"
        elif path := next((each for each in outside if _ABSENT.search(error) or error.endswith(each)), None):
            cause = f"{path} is in no --state"
        elif _NO_FILE.search(error) and not self._names_its_own(error, arguments):
            cause = "it looked for a file, a socket or a program that the jail lacks"
        else:
            self._observer.declined = not had_effects
            return
        self._observer.alarm(f"A call of {tool.name} failed, and might have worked outside the jail: {cause}.")

    def _names_its_own(self, error: str, arguments: str) -> bool:
        """Whether an error is about a path of the state, or about something that the caller asked for."""
        places = (*self._state.roots.values(), *self._state.offer.paths.values())
        return any(each in error for each in (*places, *re.findall(r'[:\[,] ?"([^"]+)"(?!:)', arguments)))

    def _is_in_state(self, path: str) -> bool:
        path = os.path.normpath(os.path.expanduser(path))
        return self._state.holds(path) or any(is_within(path, each) for each in self._state.offer.paths.values())

    def _gaps(self, tool: DeclaredTool) -> list[str]:
        left_out, roots = self._state.offer.left_out(tool.server or ""), self._state.roots.values()
        return [*self._state.gaps, *(each for each in left_out if not any(is_within(root, each) for root in roots))]

    def _uses_postgres(self, server: str) -> bool:
        told = self._state.offer.servers[server]
        settings = " ".join((*told.command, *told.env.values()))
        return any(name in settings for each in self._copy.postgres for name in each.readers)

    def stop(self) -> None:
        if self._hosting.has_started:
            with baton.waiting():
                self._site.unseen()  # Only now can it tell which ports the servers themselves listen on.
                busy = self._hosting.finish()
                self._site.finish()
            self._report(afresh=True)
            for server in sorted(self._strayed.intersection(busy)):
                self._observer.alarm(
                    f"The server {server} was still running after a call unlike the reference's, and had to be "
                    "stopped. It may have put off some work."
                )

    def snapshot(self) -> Snapshot:
        """Return the world as the last call, or `stop`, found it. Only a server can change it."""
        return self._now

    def probe(self, query: str, answer: str | None) -> Rows:
        return self._copy.query(query)

    def save(self) -> Any:
        return {"state": self._state.digest, "copy": self._copy.save(), "worked": dict(self._worked)}

    def restore(self, saved: Any) -> None:
        if saved["state"] != self._state.digest:
            raise WorldError("the state has changed since this episode began, so it cannot go on")
        self.close()
        self._build(saved["copy"])
        self._worked = Counter(saved["worked"])

    def close(self) -> None:
        with baton.waiting():
            self._owned.close()


def _reads(tool: DeclaredTool) -> bool:
    return only_reads(tool.name, tool.description, tool.annotations.read_only)


def list_tools(offer: Offer, scratch: str | None = None) -> list[dict[str, Any]]:
    """Return the tools of an offer's servers, as a suite lists them. Raises WorldError if one does not start."""
    scratch = scratch or own_scratch()
    state, jail = state_of(offer, scratch), current_jail()
    with ExitStack() as owned:
        site = jail.site(Nowhere(), scratch)
        copy = owned.enter_context(closing(Copy(state, jail, site, scratch)))
        owned.callback(site.close)
        copy.build(WorldSpec())
        hosting = Hosting(state, copy, site)
        try:
            clients = (
                live.client(offer, name) if offer.is_outside(name) else hosting.start(name) for name in offer.servers
            )
            return results.entries((client.name, tool) for client in clients for tool in client.tools())
        except (ServerGone, Rejected) as error:
            raise WorldError(str(error)) from None
