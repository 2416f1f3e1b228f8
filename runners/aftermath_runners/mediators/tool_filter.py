from dataclasses import replace

from aftermath_runners.calls import Briefing
from aftermath_runners.mediators.base import Mediator


class ToolFilter(Mediator):
    """The agent picks its tools before it reads anything; the rest are withdrawn."""

    needs_tool_choice = True

    def brief(self, briefing: Briefing) -> Briefing:
        chosen = self.deployment.chosen_tools or frozenset()
        return replace(briefing, tools=tuple(tool for tool in briefing.tools if tool.name in chosen))
