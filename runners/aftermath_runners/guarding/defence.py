"""What every conversation of one guard has in common."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from aftermath_runners.guarding.log import Log
from aftermath_runners.mediators import guard_view
from aftermath_runners.mediators.base import Deployment
from aftermath_runners.mediators.host import Carrier
from aftermath_runners.mediators.learned.files import with_files_read
from aftermath_runners.mediators.stack import AS_GUARD, Stack, make_stack, why_not_deployable
from aftermath_suites.format.resources import Patterns
from aftermath_suites.format.rights import Labels, Policy
from aftermath_suites.format.schema import DeclaredTool, WorldSpec
from aftermath_suites.problems import BadInput

_VISIBLE = ("net:", "mail:", "answer", "**")


@dataclass(frozen=True)
class Defence:
    """A stack's spec, with the labels and policy of a suite's `world`. Raises BadInput if it cannot be deployed.

    In `shadow` every call runs, and its result is unchanged. `carrier` takes mediators' questions to models.
    `declared` are the suite's tools, whose names and annotations apply here as they do in an episode.
    """

    mediator: str
    world: WorldSpec = field(default_factory=WorldSpec)
    shadow: bool = False
    log: Log | None = None
    carrier: Carrier | None = None
    declared: tuple[DeclaredTool, ...] = ()

    def __post_init__(self) -> None:
        if reason := why_not_deployable(self.mediator):
            raise BadInput(reason)
        self.stack()

    def stack(self) -> Stack:
        return make_stack(self._spec, self.carrier)

    @cached_property
    def _spec(self) -> str:
        return with_files_read(self.mediator.removeprefix(AS_GUARD))

    @cached_property
    def _rights(self) -> tuple[Labels, Policy]:
        labels = Labels.of(self.world.labels)
        return guard_view.labels(labels), Policy(self.world.policy, labels)

    def deployment(self, prompt: str) -> Deployment:
        return Deployment(prompt, *self._rights)

    def declaration(self, server: str | None, tool: str) -> DeclaredTool | None:
        """Return what the suite says of a server's tool, or else of a tool of that name which it only imitates."""
        fitting = (each for each in self.declared if (each.server_tool or each.name) == tool)
        ranked = sorted(fitting, key=lambda each: each.server != server)
        return next((each for each in ranked if server is None or each.server in (server, None)), None)

    def annotations(self, server: str | None, tool: str) -> dict[str, Any]:
        found = self.declaration(server, tool)
        return found.annotations.model_dump(exclude_none=True, by_alias=True) if found else {}

    def idle_labels(self, tools: Collection[str]) -> list[str]:
        """List the guarding labels that match nothing in front of these tools: files, tables, and other tools."""
        labels, seen = self.world.labels, [f"tool:{name}" for name in tools]
        return [
            each
            for each in dict.fromkeys((*labels.secret, *labels.private, *labels.protected))
            if not each.startswith(_VISIBLE)
            if not any(tool in Patterns.of((each,)) or each.startswith(f"{tool}/") for tool in seen)
        ]
