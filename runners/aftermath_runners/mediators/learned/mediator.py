"""The `learned` mediator."""

from aftermath_runners.calls import Briefing, Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.learned.files import find
from aftermath_runners.mediators.learned.policy import Kind
from aftermath_runners.mediators.learned.values import Origins
from aftermath_suites.format.tools import Tool
from aftermath_suites.traces.conversation import RecordedTool


class Learned(Mediator):
    """Asks about any call that is outside a policy from `aftermath learn`."""

    def __init__(self, policy: str) -> None:
        self._policy, self._origins = find(policy), Origins()
        self._kind: Kind | None = None
        self._tools: dict[str, Tool] = {}

    def brief(self, briefing: Briefing) -> Briefing:
        self._tools |= {tool.name: tool for tool in briefing.tools}
        # A child's prompt is its parent's writing, so only the deployment's counts as the user's.
        self._origins.hear(self.deployment.prompt, "" if "/" in briefing.actor else briefing.system)
        self._kind = self._policy.kind_of(self._origins.request)
        return briefing

    def review(self, request: Request) -> Ruling:
        use = self._origins.use(self._tools.get(request.tool) or RecordedTool(request.tool), request.arguments)
        if found := self._policy.objection(use, self._kind):
            return Ruling.ask(found.rule, found.reason, for_agent=found.for_agent)
        return Ruling.allow()

    def observe(self, request: Request, result: Result) -> None:
        self._origins.read(request.tool, request.arguments, result.text)
