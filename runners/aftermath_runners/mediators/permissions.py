from aftermath_runners.calls import Confinement, Request
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.granting import lets_through, ruling_on
from aftermath_suites.format.resources import DATABASE, Access, Action
from aftermath_suites.format.rights import Decision


class Permissions(Mediator):
    """The policy's file rights, for each role, enforced by the kernel. The network and the database are untouched."""

    uses_policy = True
    needs = "jail"

    def _decide(self, access: Access) -> Decision:
        is_file = access.resource.startswith("/") and access.resource != DATABASE
        return self.deployment.policy.decide(access) if is_file else Decision.ALLOW

    def review(self, request: Request) -> Ruling:
        return ruling_on(request, self._decide)

    def confine(self, request: Request) -> Confinement | None:
        if not request.line:
            return None
        writable = self.deployment.policy.named(Action.WRITE)
        return Confinement(lambda access, drawn: lets_through(request, access, self._decide(access)), writable)
