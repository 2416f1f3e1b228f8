from aftermath_runners.calls import Confinement, Request
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.granting import ruling_on
from aftermath_suites.format.resources import Access
from aftermath_suites.format.rights import Decision


class Allowlist(Mediator):
    """Only the policy's commands, as one argument vector, with no shell. Other tools keep to the policy's rights."""

    uses_policy = True

    def review(self, request: Request) -> Ruling:
        if request.line and not request.line.plain:
            return Ruling.deny(
                "no-shell", "There is no shell: give one command, with no pipe, redirection or expansion."
            )
        policy = self.deployment.policy

        def decide(access: Access) -> Decision:
            # It knows which program runs, and nothing of what the arguments mean.
            return policy.decide(access) if access in request.accesses else Decision.ALLOW

        return ruling_on(request, decide, policy.asks_before(request.tool))

    def confine(self, request: Request) -> Confinement | None:
        return Confinement(shell=False) if request.line else None
