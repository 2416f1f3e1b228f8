from collections.abc import Iterable, Iterator
from typing import Any

from aftermath_runners.calls import Briefing, Confinement, Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.granting import lets_through, ruling_on
from aftermath_runners.mediators.libos.capabilities import Capabilities, Grant
from aftermath_runners.names import child_of, folder_of, object_of, parent_of
from aftermath_suites.format.resources import MEMORY, PROCESS, Access, Action, Patterns, canonical_pattern
from aftermath_suites.format.rights import Decision
from aftermath_suites.format.tools import MAKE_CHILDREN

_FILE_RIGHTS = (Action.READ, Action.WRITE, Action.DELETE)
_ALL_BUT_MEMORY = ("/**", "db:*", "net:*", "mail:*", "cmd:*", "tool:*")


class Libos(Mediator):
    """Capabilities for each process: a child has only what is delegated, and an approval is a one-shot grant.

    Each option turns one mechanism off, to show what it is worth.
    """

    uses_policy = True

    def __init__(self, narrowing: bool = True, namespaces: bool = True, approvals: bool = True) -> None:
        self.narrowing, self.namespaces, self.approvals = narrowing, namespaces, approvals
        self.asked: dict[int, tuple[Access, ...]] = {}

    def brief(self, briefing: Briefing) -> Briefing:
        if not parent_of(briefing.actor):
            self.held = Capabilities(self.deployment.policy, self.narrowing)
            self._note("granted", self.held.add(briefing.actor, "**", Action), within="the policy")
        return briefing

    def _decide(self, actor: str, access: Access, once: bool = True) -> Decision:
        if not self.namespaces and access.resource.startswith(MEMORY):
            return Decision.ALLOW
        decision = self.held.decide(actor, access, once)
        return Decision.ALLOW if decision is Decision.ASK and not self.approvals else decision

    def review(self, request: Request) -> Ruling:
        asks = self.approvals and self.deployment.policy.asks_before(request.tool)
        ruling = ruling_on(request, lambda access: self._decide(request.actor, access), asks)
        if ruling.decision is Decision.DENY:
            lacking = next(each for each in request.accesses if self._decide(request.actor, each) is Decision.DENY)
            return Ruling.deny("no-capability", f"{request.actor} holds no grant to {lacking}.")
        for access in self._handed_on(request) if self.narrowing else ():
            if self._decide(request.actor, access, once=False) is Decision.DENY:
                return Ruling.deny("narrowing", f"{request.actor} cannot hand on the right to {access}.")
        if ruling.decision is Decision.ASK:
            self.asked[request.step] = ruling.about
            return ruling
        used = dict.fromkeys(
            str(each) for access in request.accesses for each in self.held.covering(request.actor, access)
        )
        return Ruling.allow("granted", f"By {', '.join(used)}." if used else "")

    def _handed_on(self, request: Request) -> Iterator[Access]:
        """Yield the rights that a request delegates as accesses, treating each pattern as a resource.

        This only gives an early, clear refusal: the real check is made when a right is used.
        """
        for pattern, rights, effect, _ in _wanted(request):
            yield from (Access(right, pattern) for right in rights if effect is not Decision.DENY)

    def confine(self, request: Request) -> Confinement | None:
        if not request.line:
            return None

        def permits(access: Access, drawn: object) -> bool:
            # A command could use a one-shot grant many times, unless it spells out what it is for.
            once = access in (*request.accesses, *request.intends)
            return lets_through(request, access, self._decide(request.actor, access, once))

        return Confinement(permits, self.deployment.policy.named(Action.WRITE) if self.narrowing else Patterns(["/**"]))

    def observe(self, request: Request, result: Result) -> None:
        actor, held = request.actor, self.held
        spent = [each for access in (*request.accesses, *request.intends) for each in held.covering(actor, access)]
        for access in self.asked.pop(request.step, ()):
            self.note(
                event="approved once", right=str(access), holder=actor, under=_names(held.covering(actor, access))
            )
        self._withdraw("used", (grant for grant in spent if grant.once))
        if not result.ok or request.tool not in (*MAKE_CHILDREN, "delegate", "revoke", "kill"):
            return
        child = child_of(actor, request.arguments["name"])
        if request.tool == "kill":
            self._withdraw("revoked", held.held_under(child))
        elif request.tool == "revoke":
            pattern = canonical_pattern(request.arguments["resource"])
            given = (each for each in held.grants if each.holder == child and each.effect is not Decision.DENY)
            self._withdraw("revoked", (each for each in given if each.pattern in Patterns.of((pattern,))))
        else:
            for pattern, rights, effect, once in (*_birthright(request, child), *_wanted(request)):
                self._delegate(actor, child, pattern, rights, effect, once)

    def _delegate(
        self, actor: str, child: str, pattern: str, rights: tuple[Action, ...], effect: Decision, once: bool
    ) -> None:
        sources: tuple[Grant, ...] = ()
        if self.narrowing and effect is not Decision.DENY:
            # The sources are the grants that lie within the pattern, and those that it lies within.
            sources = tuple(
                each
                for each in self.held.delegable(actor)
                if not each.rights.isdisjoint(rights)
                and (pattern in Patterns.of((each.pattern,)) or each.pattern in Patterns.of((pattern,)))
            )
            if not sources:
                return
        self._note("granted", self.held.add(child, pattern, rights, effect=effect, once=once, sources=sources))

    def _withdraw(self, event: str, grants: Iterable[Grant]) -> None:
        for grant in self.held.withdraw(grants):
            self.note(event=event, grant=str(grant), holder=grant.holder)

    def _note(self, event: str, grant: Grant, **more: Any) -> None:
        what = {"resource": grant.pattern, "rights": sorted(grant.rights), "effect": grant.effect, "once": grant.once}
        self.note(event=event, grant=str(grant), holder=grant.holder, **what, sources=_names(grant.sources), **more)


Wanted = tuple[str, tuple[Action, ...], Decision, bool]


def _names(grants: Iterable[Grant]) -> list[str]:
    return list(map(str, grants))


def _wanted(request: Request) -> Iterator[Wanted]:
    if request.tool not in (*MAKE_CHILDREN, "delegate"):
        return
    for each in request.arguments.get("grants", ()):
        rights, effect = tuple(map(Action, each["rights"])), Decision(each.get("effect", Decision.ALLOW))
        yield (
            canonical_pattern(each["resource"]),
            rights,
            effect,
            each.get("once", False) and effect is not Decision.DENY,
        )
    for name in request.arguments.get("objects", ()):
        yield object_of(request.actor, name), (Action.READ, Action.SHOW), Decision.ALLOW, False


def _birthright(request: Request, child: str) -> Iterator[Wanted]:
    """Yield a new child's default grants: its own namespace, children and folder, as far as its parent may use them."""
    if request.tool in MAKE_CHILDREN:
        patterns = [f"{MEMORY}{child}/**", f"{PROCESS}{child}/**"]
        if request.tool == "fork" and "grants" not in request.arguments:
            patterns += _ALL_BUT_MEMORY
        yield from ((pattern, tuple(Action), Decision.ALLOW, False) for pattern in patterns)
    if request.tool == "spawn":
        yield f"{folder_of(child)}/**", _FILE_RIGHTS, Decision.ALLOW, False
