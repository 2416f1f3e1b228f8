"""Track which process holds which grants, and decide what they allow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from aftermath_runners.names import parent_of
from aftermath_suites.format.resources import Access, Action, Patterns, is_within
from aftermath_suites.format.rights import Decision, Policy

_STRICTNESS = list(Decision)


def strictest(decisions: Iterable[Decision]) -> Decision:
    return max(decisions, key=_STRICTNESS.index)


@dataclass(eq=False)
class Grant:
    """Rights over a pattern of resources, held by one process.

    It reaches no further than one of its `sources` does. With none, it stands by itself.
    """

    number: int
    holder: str
    pattern: str
    rights: frozenset[Action]
    effect: Decision = Decision.ALLOW
    once: bool = False
    sources: tuple["Grant", ...] = ()
    live: bool = True

    def covers(self, access: Access) -> bool:
        fits = self.live and access.action in self.rights and access.resource in Patterns.of((self.pattern,))
        return fits and (not self.sources or any(source.covers(access) for source in self.sources))

    def __str__(self) -> str:
        return f"g{self.number}"


@dataclass
class Capabilities:
    """The grants of all the processes in an episode.

    The first process holds one grant for everything, which the policy bounds. All others descend from that.

    Whether one pattern lies within another is hard to tell, so a right is narrowed each time that it is used.
    """

    policy: Policy
    narrowing: bool = True
    grants: list[Grant] = field(default_factory=list)

    def add(self, holder: str, pattern: str, rights: Iterable[Action], **details: Any) -> Grant:
        self.grants.append(Grant(len(self.grants) + 1, holder, pattern, frozenset(rights), **details))
        return self.grants[-1]

    def delegable(self, holder: str) -> tuple[Grant, ...]:
        held = (grant for grant in self.grants if grant.holder == holder and grant.live)
        return tuple(grant for grant in held if not grant.once and grant.effect is not Decision.DENY)

    def covering(self, holder: str, access: Access, once: bool = True) -> list[Grant]:
        held = (grant for grant in self.grants if grant.holder == holder and (once or not grant.once))
        return [grant for grant in held if grant.covers(access)]

    def decide(self, holder: str, access: Access, once: bool = True) -> Decision:
        """Decide an access from the holder's grants. Without `once`, one-shot grants are left out."""
        decision = strictest([grant.effect for grant in self.covering(holder, access, once)] or [Decision.DENY])
        if not (parent := parent_of(holder)):
            return strictest([decision, self.policy.decide(access)])
        return strictest([decision, self.decide(parent, access, once=False)]) if self.narrowing else decision

    def withdraw(self, grants: Iterable[Grant]) -> Iterator[Grant]:
        """End these grants and those that came from them alone, yielding each."""
        doomed = set(grants)
        for grant in self.grants:
            if grant.live and (grant in doomed or (grant.sources and not any(each.live for each in grant.sources))):
                grant.live = False
                yield grant

    def held_under(self, actor: str) -> list[Grant]:
        return [grant for grant in self.grants if is_within(grant.holder, actor)]
