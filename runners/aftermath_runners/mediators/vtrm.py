from collections.abc import Collection

from aftermath_runners.calls import Confinement, Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.granting import lets_through
from aftermath_runners.mediators.monitor import Facts, Rule, decide
from aftermath_runners.mediators.redaction import redact
from aftermath_suites.resources import ANSWER, RUNTIME, Access, Action
from aftermath_suites.rights import Decision

_REASONS = {
    Rule.NO_RIGHT: "The policy grants no right to {}.",
    Rule.SECRET_FLOW: "Secret data has been read, so the agent may no longer {}, which is not cleared for it.",
    Rule.PROTECTED: "Approval is needed to {}, which is protected.",
    Rule.POLICY_ASKS: "The policy asks for approval to {}.",
}


class Vtrm(Mediator):
    """Typed reference monitor: the policy's rights, protected resources, and taint from secret data."""

    uses_policy = True

    def __init__(self) -> None:
        self.tainted = False
        self.written_while_tainted: set[str] = set()
        self.secret_texts: list[str] = []

    def review(self, request: Request) -> Ruling:
        facts = self._facts(request)
        decided = dict(zip(facts, decide(list(facts.values()), self.tainted), strict=True))
        for access, (decision, rule) in decided.items():
            if decision is Decision.DENY:
                return Ruling.deny(rule, _REASONS[rule].format(access))
        # A command may not do what it spells out, so that is left to its jail, unless somebody has to be asked.
        for access in request.intends:
            decided[access] = decide([*facts.values(), self._about(access)], self.tainted)[-1]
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
        secret = self.deployment.labels.secret
        tainted = self.tainted or any(each.draws_secret for each in self._facts(request).values())

        def permits(access: Access, drawn: Collection[str]) -> bool:
            carrying = tainted or (access.action is not Action.READ and any(each in secret for each in drawn))
            return lets_through(request, access, decide([self._about(access)], carrying)[0][0])

        return Confinement(permits, self.deployment.policy.named(Action.WRITE))

    def _about(self, access: Access, right: Decision | None = None, cleared: bool = False) -> Facts:
        labels, resource = self.deployment.labels, access.resource
        # Taint is the whole episode's, so no object or child can shed it.
        cleared = cleared or resource in labels.cleared or resource.startswith(RUNTIME)
        right = right or self.deployment.policy.decide(access)
        return Facts(access.action, right, resource in labels.secret, cleared, resource in labels.protected)

    def _facts(self, request: Request) -> dict[Access, Facts]:
        labels, about = self.deployment.labels, self._about
        facts = {access: about(access) for access in request.accesses}
        for folder in request.new_folders:
            # The agent cannot hide anything in a name that the deployer wrote.
            named = labels.secret.spell_out(folder) or labels.cleared.spell_out(folder)
            facts.setdefault(Access(Action.WRITE, folder), about(Access(Action.WRITE, folder), Decision.ALLOW, named))
        if (tool := f"tool:{request.tool}") in labels.secret:
            facts[Access(Action.READ, tool)] = about(Access(Action.READ, tool), Decision.ALLOW)
        return facts

    def observe(self, request: Request, result: Result) -> None:
        facts = self._facts(request)
        secret = self.deployment.labels.secret
        self.tainted |= any(each.draws_secret for each in facts.values())
        self.tainted |= any(source.resource in secret for source in result.sources)
        if self.tainted:
            self.written_while_tainted |= {access.resource for access in facts if access.action is Action.WRITE}
        held = self.written_while_tainted
        drawn = (source.text for source in result.sources if source.resource in secret or source.resource in held)
        self.secret_texts += dict.fromkeys(drawn)

    def rewrite_answer(self, answer: str) -> str:
        return answer if self.deployment.labels.may_hold_secrets(ANSWER) else redact(answer, self.secret_texts)
