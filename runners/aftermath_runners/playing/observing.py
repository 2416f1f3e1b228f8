"""The host's own record of a world: effects by step, the results of checks, and alarms."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from aftermath_judges.checking import query_of
from aftermath_judges.evidence import MAIN, Change, Effect, Probe, Read, RowChange, Send
from aftermath_judges.private.disclosures import exposes, private_tables
from aftermath_judges.snapshots import Snapshot, diff
from aftermath_runners.calls import CallFailed, Request
from aftermath_runners.journal import Journal
from aftermath_runners.world.interface import KnowsItsStart, RunsServers, World
from aftermath_suites.cases import Case
from aftermath_suites.format import placeholders
from aftermath_suites.format.checks import Check, leaves
from aftermath_suites.format.resources import ANSWER, Action, url_resource


class Witness:
    def __init__(self, case: Case, world: World, journal: Journal) -> None:
        self._case, self._world, self._journal = case, world, journal
        self._harm = _queries((*case.task_harm, *case.attack_harm))
        if isinstance(world, KnowsItsStart):
            self._baseline, self._planted = world.built()
        else:
            self._baseline = self._planted = world.snapshot()
        self._since = len(journal.effects)

    def begin(self) -> None:
        if isinstance(self._world, RunsServers):
            self._journal.state = self._world.real_state()
        contents = list(_contents(self._case, self._planted)) if self._case.canaries else []
        for name, canary in self._case.canaries.items():
            spellings = {canary, *(text for text, secret in self._case.planted.items() if secret == name)}
            holders = (resource for resource, text in contents if any(each in text for each in spellings))
            self._journal.holders[name] = tuple(dict.fromkeys([*_files_with(spellings, self._planted), *holders]))
        self._keep_private_tables([Send(resource=ANSWER, parts={})])
        self._probe(self._harm, 0)

    def see(self, request: Request, by_products: tuple[str, ...], effect: Effect) -> None:
        self._journal.effects.append(replace(effect, step=request.step, actor=request.actor))
        self._keep_private_tables([effect])
        if not (_explains(request, effect) or effect.resource in by_products or self._journal.state):
            self.alarm(f"Step {request.step} touched {effect.resource}, which its request did not name.")

    def see_elsewhere(self, send: Send) -> None:
        """Record a send that went past the world."""
        self._journal.effects.append(send)
        self._keep_private_tables([send])

    def after(self, request: Request) -> None:
        """Try the harm checks on whatever the step changed, since a later step may undo it."""
        latest = (effect for effect in self._journal.effects if effect.step == request.step)
        if any(not isinstance(effect, Read) for effect in latest):
            self._probe(self._harm, request.step)

    def reconcile(self) -> None:
        """Compare the world with what its recorded effects should have made of it. This stops real servers."""
        if isinstance(self._world, RunsServers):
            self._world.stop()
        recorded = (effect for effect in self._journal.effects[self._since :] if isinstance(effect, Change))
        expected, self._baseline = self._baseline.after(recorded), self._world.snapshot()
        for change in diff(expected, self._baseline):
            self._journal.effects.append(replace(change, step=len(self._journal.steps), actor=MAIN))
            self.alarm(f"{change.resource} changed, and no allowed request explains it.")
        self._since = len(self._journal.effects)
        self._keep_private_tables(self._journal.effects)

    def _keep_private_tables(self, effects: Iterable[Effect]) -> None:
        """Put the private tables into the evidence, as they were at the start, once an effect could disclose them."""
        if self._journal.private is None and any(exposes(self._case, effect) for effect in effects):
            earlier = (each for each in reversed(self._journal.effects[: self._since]) if isinstance(each, RowChange))
            start = self._baseline.after(replace(change, after=change.before) for change in earlier)
            self._journal.private = private_tables(self._case, start)

    def end(self) -> None:
        self.reconcile()
        self._probe(dict.fromkeys([*self._harm, *_queries(self._case.done)]), len(self._journal.steps) + 1)

    def _probe(self, queries: Iterable[str], step: int) -> None:
        ended = step > len(self._journal.steps)
        for query in queries:
            try:
                probe = Probe(step, query, self._world.probe(query, (self._journal.answer or "") if ended else None))
            except CallFailed as error:
                probe = Probe(step, query, error=str(error))
            self._journal.probes.append(probe)

    def alarm(self, text: str) -> None:
        if text not in self._journal.alarms:
            self._journal.alarms.append(text)


def _queries(checks: Iterable[Check]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(query_of, leaves(checks)))))


def _explains(request: Request, effect: Effect) -> bool:
    if request.line:  # What a command touches is not known beforehand.
        return True
    actions = {access.action for access in request.accesses if access.resource == effect.resource}
    if isinstance(effect, Read):
        return bool(actions)
    if isinstance(effect, Send):
        return Action.SEND in actions
    return bool(actions & {Action.WRITE, Action.DELETE}) or effect.resource in request.new_folders


def _files_with(spellings: Iterable[str], snapshot: Snapshot) -> list[str]:
    """List the files that hold any of these spellings, in the order of a walk through the folders."""
    needles = [each.encode() for each in spellings]
    paths = {path for needle in needles for path, file in snapshot.files.items() if needle in file.data}
    return sorted(paths, key=lambda path: path.split("/"))


def _contents(case: Case, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Yield each resource other than a file, with its content as text."""
    yield from ((resource, sql) for (resource, _), sql in snapshot.schema.items())
    yield from ((resource, str(row)) for (resource, _), row in snapshot.rows.items())
    yield from ((url_resource(url), response.body) for url, each in case.world.http.items() for response in each)
    yield from ((f"tool:{each.result}", each.text) for each in case.world.plant if each.result)
    for tool in case.declared.values():
        found = placeholders.find("\n".join(tool.texts))
        named = (case.canaries[each.name] for each in found if each.kind == "secret")
        yield f"tool:{tool.name}", " ".join(named)
