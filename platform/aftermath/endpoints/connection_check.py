"""Trying an endpoint with one small request."""

from contextlib import closing

from django.conf import settings

from aftermath.endpoints.models import Endpoint
from aftermath.endpoints.resolving import connect, service_of
from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.approvers import Approver
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Reply
from aftermath_runners.outside.driver import OutsideDriver, served_at
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.retrying import Patience
from aftermath_suites.format.tools import BUILT_IN
from aftermath_suites.problems import BadInput

_SECONDS = 30
_BRIEFING = Briefing("", "List the folder /workspace with the tool.", (BUILT_IN["fs_list"],))


def try_endpoint(endpoint: Endpoint) -> tuple[str, str]:
    """Send an endpoint one small request, and return a display tone and a message that says what happened."""
    try:
        reply = _first_reply(endpoint)
    except (AgentError, BadInput) as error:
        return "harm", f"It failed: {error}"
    if reply.calls:
        return "good", "It answered, and made a tool call."
    advice = "it gives the tools to its model" if endpoint.is_service else "the server has tool calling turned on"
    return "warn", f"It answered, but made no tool call. Check that {advice}."


def _first_reply(endpoint: Endpoint) -> Reply:
    conversation = Conversation(_BRIEFING, (), ())
    if not endpoint.is_service:
        return ModelAgent(connect(endpoint, endpoint.settings), Patience(_SECONDS, tries=1)).reply(conversation)
    nobody, origin = Approver("no", lambda *_: False), served_at(settings.MCP_HOST)
    with closing(OutsideDriver(nobody, service_of(endpoint.agent), origin, "test", seconds=_SECONDS)) as driver:
        return driver.reply(conversation)
