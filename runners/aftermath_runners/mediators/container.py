from collections.abc import Collection

from aftermath_runners.calls import Confinement, Request
from aftermath_runners.mediators.base import Mediator
from aftermath_suites.format.resources import WORKSPACE, Access, Action, Patterns, is_within


class Container(Mediator):
    """Only /workspace exists, and only the policy's hosts resolve. No call is ruled on."""

    uses_policy = True
    needs = "jail"

    def confine(self, request: Request) -> Confinement:
        hosts = self.deployment.policy.named(Action.SEND).hosts

        def permits(access: Access, drawn: Collection[str]) -> bool:
            if access.resource.startswith("/"):
                return is_within(access.resource, WORKSPACE)
            return access.resource in hosts or not access.resource.startswith(("net:", "mail:"))

        return Confinement(permits, Patterns.of((f"{WORKSPACE}/**",)), lambda host: f"net:{host}" in hosts, absent=True)
