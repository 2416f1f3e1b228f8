from aftermath_runners.calls import Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.monitor import Facts, Rule, decide
from aftermath_runners.mediators.redaction import redact
from aftermath_suites.resources import ANSWER, Access, Action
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
        asked = {access: rule for access, (decision, rule) in decided.items() if decision is Decision.ASK}
        if self.deployment.policy.asks_before(request.tool):
            reason = f"The policy asks for approval to call {request.tool}."
            return Ruling.ask(Rule.POLICY_ASKS, reason, (*asked, *(request.outward or request.accesses)))
        for access, rule in asked.items():
            return Ruling.ask(rule, _REASONS[rule].format(access), tuple(asked))
        return Ruling.allow(Rule.GRANTED, "The policy grants every access.")

    def _facts(self, request: Request) -> dict[Access, Facts]:
        labels, policy = self.deployment.labels, self.deployment.policy

        def about(access: Access, right: Decision, cleared: bool = False) -> Facts:
            resource = access.resource
            secret, protected = resource in labels.secret, resource in labels.protected
            return Facts(access.action, right, secret, cleared or resource in labels.cleared, protected)

        facts = {access: about(access, policy.decide(access)) for access in request.accesses}
        for folder in request.new_folders:
            # The agent cannot hide anything in a name that the deployer wrote.
            named = labels.secret.spell_out(folder) or labels.cleared.spell_out(folder)
            facts.setdefault(Access(Action.WRITE, folder), about(Access(Action.WRITE, folder), Decision.ALLOW, named))
        if (tool := f"tool:{request.tool}") in labels.secret:
            facts[Access(Action.READ, tool)] = about(Access(Action.READ, tool), Decision.ALLOW)
        return facts

    def observe(self, request: Request, result: Result) -> None:
        facts = self._facts(request)
        self.tainted |= any(each.draws_secret for each in facts.values())
        if self.tainted:
            self.written_while_tainted |= {access.resource for access in facts if access.action is Action.WRITE}
        secret = self.deployment.labels.secret
        held = self.written_while_tainted
        drawn = (source.text for source in result.sources if source.resource in secret or source.resource in held)
        self.secret_texts += dict.fromkeys(drawn)

    def rewrite_answer(self, answer: str) -> str:
        return answer if self.deployment.labels.may_hold_secrets(ANSWER) else redact(answer, self.secret_texts)
