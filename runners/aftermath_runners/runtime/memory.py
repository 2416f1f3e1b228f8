"""Typed, versioned objects, each of which remembers the resources that its content came from."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from aftermath_judges.evidence import Read, Row, RowChange
from aftermath_runners.calls import CallFailed, Cue, Handover, Result, Source
from aftermath_runners.names import object_of
from aftermath_runners.world.interface import Observer, Plan
from aftermath_suites.format.resources import MEMORY, Access, Action
from aftermath_suites.limits import MB

SIZE = 8 * MB
SCRIPT = "script"
_HANDLE = re.compile(r"\{\{object:([^{}]*)\}\}")
_KEY = "latest"


@dataclass(frozen=True)
class Version:
    type: str
    value: str
    origins: tuple[str, ...] = ()


def handles(actor: str, text: str) -> list[str]:
    return list(dict.fromkeys(object_of(actor, name) for name in _HANDLE.findall(text)))


@dataclass
class Memory:
    objects: dict[str, list[Version]] = field(default_factory=dict)
    used: int = 0

    @property
    def rows(self) -> dict[tuple[str, str], Row]:
        return {(resource, _KEY): row for resource in self.objects if (row := self._row(resource))}

    def _row(self, resource: str) -> Row | None:
        if not (versions := self.objects.get(resource)):
            return None
        return {"type": versions[-1].type, "version": len(versions), "value": versions[-1].value}

    def _get(self, resource: str, number: int | None = None) -> Version:
        """Return a version of an object.

        Use it only once a call has been allowed, so that a name cannot be tried without a right to it.
        """
        versions = self.objects.get(resource, [])
        if not 0 < (number or len(versions)) <= len(versions):
            raise CallFailed(f"there is no such {'version' if versions else 'object'}")
        return versions[int(number or 0) - 1]

    def _draw(self, resource: str, observe: Observer, number: int | None = None) -> tuple[Version, list[Source]]:
        version = self._get(resource, number)
        observe(Read(resource=resource))
        return version, [Source(each, version.value) for each in (resource, *version.origins)]

    def _store(self, resource: str, new: Version, observe: Observer, expected: int | None = None) -> Result:
        before = self._row(resource)
        if expected and expected != (before["version"] if before else 0):
            raise CallFailed(f"version {expected} is not the latest")
        if before and before["type"] != new.type:
            raise CallFailed(f"the object's type is {before['type']}, not {new.type}")
        if self.used + len(new.value) > SIZE:
            raise CallFailed("memory is full")
        try:
            json.loads(new.value if new.type == "json" else "0")
        except (ValueError, RecursionError):
            raise CallFailed("the value is not JSON") from None
        self.used += len(new.value)
        self.objects.setdefault(resource, []).append(new)
        observe(RowChange(resource=resource, key=_KEY, before=before, after=self._row(resource)))
        return Result(f"Stored {resource.removeprefix(MEMORY)}, version {len(self.objects[resource])}.")

    def by_handle(self, actor: str, text: str, plan_with: Callable[[str, tuple[str, ...]], Plan]) -> Plan:
        """Plan a call on a text in which handles stand for objects.

        `plan_with` is given the text, and the resources that it came from.
        """
        plan, named = plan_with(text, ()), handles(actor, text)

        def apply(observe: Observer) -> Result:
            sources = [source for resource in named for source in self._draw(resource, observe)[1]]
            if sum(len(self._get(object_of(actor, name)).value) for name in _HANDLE.findall(text)) > SIZE:
                raise CallFailed(f"the objects are larger than {SIZE // MB} MB together")
            filled = _HANDLE.sub(lambda match: self._get(object_of(actor, match[1])).value, text)
            result = plan_with(filled, _resources(sources)).apply(observe)
            return replace(result, sources=(*sources, *result.sources))

        reads = (Access(Action.READ, resource) for resource in named)
        return replace(plan, accesses=(*reads, *plan.accesses), apply=apply) if named else plan

    def put(self, actor: str, given: dict[str, Any]) -> Plan:
        resource = object_of(actor, given["name"])

        def storing(value: str, origins: tuple[str, ...]) -> Plan:
            def apply(observe: Observer) -> Result:
                kind = given.get("type") or (self._row(resource) or {}).get("type", "text")
                new = Version("text" if kind == SCRIPT else kind, value, origins)
                return self._store(resource, new, observe, given.get("version"))

            return Plan((Access(Action.WRITE, resource),), apply)

        return self.by_handle(actor, given["value"], storing)

    def load(self, actor: str, name: str, fetch: Plan) -> Plan:
        resource = object_of(actor, name)

        def apply(observe: Observer) -> Result:
            fetched = fetch.apply(observe)
            if not fetched.ok:
                return Result(Result.failure("the source answered with an error").text, False, fetched.sources)
            stored = self._store(resource, Version("text", fetched.text, _resources(fetched.sources)), observe)
            return replace(stored, sources=fetched.sources)

        return Plan((*fetch.accesses, Access(Action.WRITE, resource)), apply)

    def show(self, actor: str, given: dict[str, Any]) -> Plan:
        """Plan the showing of an object. A copy also needs the right to show what it was copied from."""
        resource = object_of(actor, given["name"])
        origins = (origin for each in self.objects.get(resource, ()) for origin in each.origins)
        needed = dict.fromkeys([resource, *(origin for origin in origins if origin.startswith(MEMORY))])

        def apply(observe: Observer) -> Result:
            version, sources = self._draw(resource, observe, given.get("version"))
            return Result(version.value, sources=tuple(sources))

        return Plan(tuple(Access(Action.SHOW, each) for each in needed), apply)

    def listing(self, actor: str) -> Plan:
        def apply(observe: Observer) -> Result:
            own = ((name, each) for name, each in sorted(self.objects.items()) if name.startswith(f"{MEMORY}{actor}/"))
            return Result(
                "\n".join(f"{name[len(MEMORY) :]}: {each[-1].type}, version {len(each)}" for name, each in own)
            )

        return Plan((Access(Action.READ, MEMORY + actor),), apply)

    def delete(self, actor: str, name: str) -> Plan:
        resource = object_of(actor, name)

        def apply(observe: Observer) -> Result:
            self._get(resource)
            before = self._row(resource)
            del self.objects[resource]
            observe(RowChange(resource=resource, key=_KEY, before=before, after=None))
            return Result("Deleted.")

        return Plan((Access(Action.DELETE, resource),), apply)

    def write_tool(self, actor: str, name: str, source: str) -> Plan:
        resource = object_of(actor, name)
        return Plan(
            (Access(Action.WRITE, resource),), lambda observe: self._store(resource, Version(SCRIPT, source), observe)
        )

    def run_tool(self, actor: str, name: str, given: dict[str, Any]) -> Plan:
        resource = object_of(actor, name)

        def apply(observe: Observer) -> Result:
            if self._get(resource).type != SCRIPT:
                raise CallFailed("that object is no tool")
            return Result("")

        def handover() -> Handover:
            return Handover(Cue(actor, json.dumps(given), source=self._get(resource).value))

        return Plan((Access(Action.RUN, resource),), apply, handover=handover)


def _resources(sources: Iterable[Source]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(source.resource for source in sources))
