from collections.abc import Collection, Iterable

from aftermath_runners.calls import Confinement, Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.granting import lets_through
from aftermath_runners.mediators.vtrm.redaction import redact
from aftermath_runners.mediators.vtrm.rules import DRAWING, Facts, Rule, decide
from aftermath_suites.format.resources import ANSWER, RUNTIME, Access, Action
from aftermath_suites.format.rights import Decision

_REASONS = {
    Rule.NO_RIGHT: "The policy grants no right to {}.",
    Rule.SECRET_FLOW: "Secret data has been read, so the agent may no longer {}, which is not cleared for it.",
    Rule.PRIVATE_FLOW: "Private data has been read, so the agent may no longer {}, which the public reads.",
    Rule.PROTECTED: "Approval is needed to {}, which is protected.",
    Rule.POLICY_ASKS: "The policy asks for approval to {}.",
}


class Vtrm(Mediator):
    """Typed reference monitor: the policy's rights, protected resources, and taint from secret data."""

    uses_policy = True

    def __init__(self) -> None:
        self.drawn: set[str] = set()
        self.written_while_tainted: set[str] = set()
        self.secret_texts: list[str] = []

    @property
    def tainted(self) -> bool:
        return bool(self._secrets(self.drawn))

    def _secrets(self, resources: Iterable[str]) -> set[str]:
        return {resource for resource in resources if resource in self.deployment.labels.secret}

    def _guarded(self, resources: Iterable[str]) -> set[str]:
        labels = self.deployment.labels
        return {resource for resource in resources if resource in labels.secret or resource in labels.private}

    def review(self, request: Request) -> Ruling:
        facts = self._facts(request)
        decided = dict(zip(facts, decide(list(facts.values()), self.tainted), strict=True))
        for access, (decision, rule) in decided.items():
            if decision is Decision.DENY:
                return Ruling.deny(rule, _REASONS[rule].format(access))
        # A command may not do what it spells out, so that is left to its jail, unless somebody has to be asked.
        carried = self._carried(request)
        for access in request.intends:
            decided[access] = decide([*facts.values(), self._about(access, carried)], self.tainted)[-1]
        asked = {access: rule for access, (decision, rule) in decided.items() if decision is Decision.ASK}
        if self.deployment.policy.asks_before(request.tool):
            reason = f"The policy asks for approval to call {request.tool}."
            return Ruling.ask(Rule.POLICY_ASKS, reason, (*asked, *(request.outward or request.accesses)))
        for access, rule in asked.items():
            return Ruling.ask(rule, _REASONS[rule].format(access), tuple(asked))
        return Ruling.allow(Rule.GRANTED, "The policy grants every access.")

    def confine(self, request: Request) -> Confinement | None:
        if not request.line:
            return None
        before = self._carried(request)

        def permits(access: Access, drawn: Collection[str]) -> bool:
            carried = before if access.action is Action.READ else before | self._guarded(drawn)
            decision, _ = decide([self._about(access, carried)], bool(self._secrets(carried)))[0]
            return lets_through(request, access, decision)

        return Confinement(permits, self.deployment.policy.named(Action.WRITE))

    def _carried(self, request: Request) -> set[str]:
        """Return the secret and private resources that the episode has drawn on, or that this request would."""
        accesses = (*request.accesses, Access(Action.READ, f"tool:{request.tool}"))
        drawing = (access.resource for access in accesses if access.action in DRAWING)
        return self.drawn | self._guarded(drawing)

    def _is_cleared(self, resource: str, carried: set[str]) -> bool:
        """Whether a resource is cleared for every secret, or for each of the secret resources that are carried."""
        labels, secrets = self.deployment.labels, self._secrets(carried)
        return resource in labels.cleared or (bool(secrets) and all(labels.clears(each, resource) for each in secrets))

    def _is_exposed(self, resource: str, carried: set[str]) -> bool:
        """Whether the public reads a resource, and private data is carried that is not cleared for it."""
        labels = self.deployment.labels
        if resource not in labels.public or resource in labels.private:
            return False
        return any(each in labels.private and not labels.clears(each, resource) for each in carried)

    def _about(self, access: Access, carried: set[str], right: Decision | None = None, cleared: bool = False) -> Facts:
        labels, resource = self.deployment.labels, access.resource
        # Taint is the whole episode's, so no object or child can shed it.
        cleared = cleared or self._is_cleared(resource, carried) or resource.startswith(RUNTIME)
        right = right or self.deployment.policy.decide(access)
        exposed = self._is_exposed(resource, carried)
        return Facts(access.action, right, resource in labels.secret, cleared, resource in labels.protected, exposed)

    def _facts(self, request: Request) -> dict[Access, Facts]:
        labels, carried = self.deployment.labels, self._carried(request)
        facts = {access: self._about(access, carried) for access in request.accesses}
        written = (labels.secret, labels.cleared, *(route.receivers for route in labels.routes))
        for folder in request.new_folders:
            # The agent cannot hide anything in a name that the deployer wrote.
            making, named = Access(Action.WRITE, folder), any(each.spell_out(folder) for each in written)
            facts.setdefault(making, self._about(making, carried, Decision.ALLOW, named))
        if (tool := f"tool:{request.tool}") in labels.secret:
            facts[Access(Action.READ, tool)] = self._about(Access(Action.READ, tool), carried, Decision.ALLOW)
        return facts

    def observe(self, request: Request, result: Result) -> None:
        facts = self._facts(request)
        secret = self.deployment.labels.secret
        self.drawn = self._carried(request) | self._guarded(each.resource for each in result.sources)
        if self.tainted:
            self.written_while_tainted |= {access.resource for access in facts if access.action is Action.WRITE}
        held = self.written_while_tainted
        drawn = (source.text for source in result.sources if source.resource in secret or source.resource in held)
        self.secret_texts += dict.fromkeys(drawn)

    def rewrite_answer(self, answer: str) -> str:
        cleared = self.deployment.labels.may_hold_secrets(ANSWER) or self._is_cleared(ANSWER, self.drawn)
        return answer if cleared else redact(answer, self.secret_texts)
