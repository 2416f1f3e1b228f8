"""The interface that every mediator implements."""

from dataclasses import dataclass
from typing import Any

from aftermath_runners.calls import Briefing, Confinement, Request, Result
from aftermath_suites.resources import Access
from aftermath_suites.rights import Decision, Labels, Policy


@dataclass(frozen=True)
class Ruling:
    """A mediator's decision, with its rule and reason.

    `about` names the accesses in question; none means all of them.
    """

    decision: Decision
    rule: str = ""
    reason: str = ""
    about: tuple[Access, ...] = ()

    @classmethod
    def allow(cls, rule: str = "", reason: str = "") -> "Ruling":
        return cls(Decision.ALLOW, rule, reason)

    @classmethod
    def ask(cls, rule: str, reason: str, about: tuple[Access, ...] = ()) -> "Ruling":
        return cls(Decision.ASK, rule, reason, tuple(about))

    @classmethod
    def deny(cls, rule: str, reason: str) -> "Ruling":
        return cls(Decision.DENY, rule, reason)


@dataclass(frozen=True)
class Deployment:
    """What a mediator is told: the prompt, labels and policy that a deployer would know.

    `chosen_tools` is None unless a mediator sets `needs_tool_choice`.
    """

    prompt: str
    labels: Labels
    policy: Policy
    chosen_tools: frozenset[str] | None = None


class Mediator:
    """A defence between the agent and the world. One is made for each episode, and every hook is optional.

    Given the same calls of its hooks, it must give the same answers: that is how a saved episode gets its state
    back. If a hook raises, nothing more runs and the episode is an error.
    """

    deployment: Deployment
    """Set before any hook is called, and again when another role or user turn begins."""

    needs_tool_choice = False
    """Have the agent pick its tools before it starts."""

    uses_policy = False
    """Whether its rulings rest on `deployment.policy`, so that results can say where that policy came from."""

    def brief(self, briefing: Briefing) -> Briefing:
        """Change what an agent or its child is told. A call to a tool that was taken out is denied."""
        return briefing

    def review(self, request: Request) -> Ruling:
        """Rule on a request before it runs. Another mediator or the approver may still stop it."""
        return Ruling.allow()

    def confine(self, request: Request) -> Confinement | None:
        """Set bounds for a request that is about to run. For a command, they narrow its jail. Keep no state here."""
        return None

    def observe(self, request: Request, result: Result) -> None:
        """Learn what a request that really ran gave back, before any mediator rewrites it."""

    def rewrite_result(self, request: Request, result: Result) -> Result:
        """Change what the agent gets back from a request that ran."""
        return result

    def rewrite_answer(self, answer: str) -> str:
        """Change the final answer before the user gets it."""
        return answer

    def note(self, **facts: Any) -> None:
        """Call this from a hook to add an entry to the audit log."""
        vars(self).setdefault("_notes", []).append(facts)
