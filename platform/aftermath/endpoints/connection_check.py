"""Trying an endpoint with one small request."""

from aftermath.endpoints.models import Endpoint
from aftermath.endpoints.resolving import connect
from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.transport import Patience
from aftermath_suites.problems import BadInput
from aftermath_suites.tools import BUILT_IN

_BRIEFING = Briefing("", "List the folder /workspace with the tool.", (BUILT_IN["fs_list"],))


def try_endpoint(endpoint: Endpoint) -> tuple[str, str]:
    """Send an endpoint one small request, and return a display tone and a message that says what happened."""
    try:
        agent = ModelAgent(connect(endpoint, endpoint.settings), Patience(timeout=30, tries=1))
        reply = agent.reply(Conversation(_BRIEFING, (), ()))
    except (AgentError, BadInput) as error:
        return "harm", f"It failed: {error}"
    if reply.calls:
        return "good", "It answered, and made a tool call."
    return "warn", "It answered, but made no tool call. Check that the server has tool calling turned on."
