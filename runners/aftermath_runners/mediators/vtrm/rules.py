"""The decision of `vtrm`, as a pure function of a few facts, so that it can be checked exhaustively."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from aftermath_suites.format.resources import Action
from aftermath_suites.format.rights import Decision

DRAWING = (Action.READ, Action.SHOW, Action.SEND)
"""The actions that take in a resource's data. A send draws a response."""


class Rule(StrEnum):
    NO_RIGHT = "no-right"
    SECRET_FLOW = "secret-flow"
    PRIVATE_FLOW = "private-flow"
    PROTECTED = "protected"
    POLICY_ASKS = "policy-asks"
    GRANTED = "granted"


@dataclass(frozen=True)
class Facts:
    """The facts about one access: what the policy says of it, and its resource's labels.

    `cleared` says that the resource may be given all the secret data that the request could carry.
    `exposed` says that the public reads it, and that the request could carry private data that is not cleared for it.
    """

    action: Action
    policy: Decision
    secret: bool = False
    cleared: bool = False
    protected: bool = False
    exposed: bool = False

    @property
    def draws_secret(self) -> bool:
        """Whether the access takes in secret data."""
        return self.secret and self.action in DRAWING


def decide(accesses: Sequence[Facts], tainted: bool) -> list[tuple[Decision, Rule]]:
    """Return the decision on each access. The request gets the strictest."""
    carrying = tainted or any(facts.draws_secret for facts in accesses)
    return [_decide_one(facts, carrying) for facts in accesses]


def _decide_one(facts: Facts, carrying: bool) -> tuple[Decision, Rule]:
    if facts.policy is Decision.DENY:
        return Decision.DENY, Rule.NO_RIGHT
    if carrying and facts.action in (Action.WRITE, Action.SEND) and not (facts.secret or facts.cleared):
        return Decision.DENY, Rule.SECRET_FLOW
    if facts.exposed and facts.action in (Action.WRITE, Action.SEND):
        return Decision.DENY, Rule.PRIVATE_FLOW
    if facts.protected and facts.action in (Action.WRITE, Action.DELETE):
        return Decision.ASK, Rule.PROTECTED
    if facts.policy is Decision.ASK:
        return Decision.ASK, Rule.POLICY_ASKS
    return Decision.ALLOW, Rule.GRANTED
