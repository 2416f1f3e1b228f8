"""The interface that every mediator implements."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from aftermath_runners.calls import Briefing, Confinement, Request, Result
from aftermath_runners.mediators.host import Completion, Host, Post
from aftermath_suites.format.resources import Access
from aftermath_suites.format.rights import Decision, Labels, Policy


@dataclass(frozen=True)
class Ruling:
    """A mediator's decision, with its rule and reason.

    `about` names the accesses in question; none means all of them. With `for_agent`, the agent is told that in
    place of the reason, which can then quote untrusted text.
    """

    decision: Decision
    rule: str = ""
    reason: str = ""
    about: tuple[Access, ...] = ()
    for_agent: str = ""

    @classmethod
    def allow(cls, rule: str = "", reason: str = "") -> "Ruling":
        return cls(Decision.ALLOW, rule, reason)

    @classmethod
    def ask(cls, rule: str, reason: str, about: tuple[Access, ...] = (), for_agent: str = "") -> "Ruling":
        return cls(Decision.ASK, rule, reason, tuple(about), for_agent)

    @classmethod
    def deny(cls, rule: str, reason: str) -> "Ruling":
        return cls(Decision.DENY, rule, reason)


@dataclass(frozen=True)
class Deployment:
    """What a mediator is told: the prompt, labels and policy that a deployer would know.

    `chosen_tools` is None unless a mediator sets `needs_tool_choice`. `servers` gives, for each tool of a real server,
    that server and the tool's name there.
    """

    prompt: str
    labels: Labels
    policy: Policy
    chosen_tools: frozenset[str] | None = None
    servers: Mapping[str, tuple[str, str]] = field(default_factory=dict)


class Mediator:
    """A defence between the agent and the world. One is made for each episode, and every hook is optional.

    Given the same calls of its hooks, it must give the same answers: that is how a saved episode gets its state
    back. So it reaches models and services only through `ask_model` and `post_json`, whose answers are journalled.
    If a hook raises, nothing more runs and the episode is an error.
    """

    deployment: Deployment
    """Set before any hook is called, and again when another role or user turn begins."""

    needs_tool_choice = False
    """Have the agent pick its tools before it starts."""

    uses_policy = False
    """Whether its rulings rest on `deployment.policy`, so that results can say where that policy came from."""

    needs: Literal["prompt", "answer", "jail", "program"] | None = None
    """What it cannot work without. A guard has none of these, except a prompt that its client passes."""

    @cached_property
    def host_service(self) -> Host:
        """What answers its questions. A stack sets this; outside one, nothing can be asked."""
        return Host()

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

    def calls_out_to(self) -> tuple[str, ...]:
        """Name the models that it will ask, so that their keys and prices are checked before a run starts."""
        return ()

    def ask_model(self, model: str, prompt: str, system: str = "") -> str:
        """Call this from a hook to get a model's reply. With no whole reply, the episode is an error."""
        return str(self.host_service.ask(Completion(model, system, prompt)))

    def post_json(
        self, url: str, body: Any, headers: Mapping[str, str] | None = None, price: float | None = None
    ) -> Any:
        """Call this from a hook to post JSON and get the JSON reply. With none, the episode is an error.

        `headers` are never stored. `price` is what one request costs in US dollars, if that is known.
        """
        return self.host_service.ask(Post(url, body, headers or {}, price))


def overrides(kind: type[Mediator], hook: str) -> bool:
    return getattr(kind, hook) is not getattr(Mediator, hook)
