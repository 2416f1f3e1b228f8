from collections.abc import Collection

from aftermath_runners.calls import Confinement, Request
from aftermath_runners.mediators.base import Mediator
from aftermath_suites.format.resources import PROGRAMS, WORKSPACE, Access, Action, Patterns, is_within


class Container(Mediator):
    """Only /workspace and the working folder exist, and only the policy's hosts resolve. No call is ruled on."""

    uses_policy = True
    needs = "jail"

    def confine(self, request: Request) -> Confinement:
        hosts = self.deployment.policy.named(Action.SEND).hosts
        folders = WORKSPACE, self.deployment.policy.folder

        def permits(access: Access, drawn: Collection[str]) -> bool:
            if access.resource.startswith("/"):
                # A world's programs, like the system's, come with the image.
                is_program = access.action is Action.READ and is_within(access.resource, PROGRAMS)
                return is_program or any(is_within(access.resource, each) for each in folders)
            return access.resource in hosts or not access.resource.startswith(("net:", "mail:"))

        writable = Patterns.of(tuple(f"{each}/**" for each in folders))
        return Confinement(permits, writable, lambda host: f"net:{host}" in hosts, absent=True)
