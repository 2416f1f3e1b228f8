"""What every conversation of one guard has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from aftermath_runners.guarding.log import Log
from aftermath_runners.mediators import guard_view
from aftermath_runners.mediators.base import Deployment
from aftermath_runners.mediators.host import Carrier
from aftermath_runners.mediators.stack import AS_GUARD, Stack, make_stack, why_not_deployable
from aftermath_suites.format.rights import Labels, Policy
from aftermath_suites.format.schema import WorldSpec
from aftermath_suites.problems import BadInput

_VISIBLE = ("tool:", "net:", "mail:", "answer", "**")


@dataclass(frozen=True)
class Defence:
    """A stack's spec, with the labels and policy of a suite's `world`. Raises BadInput if it cannot be deployed.

    In `shadow` every call runs, and its result is unchanged. `carrier` makes what takes mediators' questions to models.
    """

    mediator: str
    world: WorldSpec = field(default_factory=WorldSpec)
    shadow: bool = False
    log: Log | None = None
    carrier: Callable[[], Carrier | None] = lambda: None

    def __post_init__(self) -> None:
        if reason := why_not_deployable(self.mediator):
            raise BadInput(reason)
        self.stack()

    def stack(self) -> Stack:
        return make_stack(self.mediator.removeprefix(AS_GUARD), self.carrier())

    @cached_property
    def _rights(self) -> tuple[Labels, Policy]:
        labels = Labels.of(self.world.labels)
        return guard_view.labels(labels), Policy(self.world.policy, labels)

    def deployment(self, prompt: str) -> Deployment:
        return Deployment(prompt, *self._rights)

    @property
    def unseen_labels(self) -> list[str]:
        """The guarded files and tables. They match nothing, since a guard cannot see inside a server."""
        labels = self.world.labels
        return [each for each in (*labels.secret, *labels.private, *labels.protected) if not each.startswith(_VISIBLE)]
