"""Trying a model with one small request, or a service with one small task."""

from django.conf import settings

from aftermath.endpoints.models import Endpoint
from aftermath.endpoints.resolving import connect, service_of
from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.approvers import Approver
from aftermath_runners.calls import Briefing
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import NONE, make_stack
from aftermath_runners.outside.driver import OutsideDriver, served_at
from aftermath_runners.playing.loop import play
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.retrying import Patience
from aftermath_suites.cases import CaseKey
from aftermath_suites.format.schema import Suite
from aftermath_suites.format.tools import BUILT_IN
from aftermath_suites.problems import BadInput

_SECONDS = 30
_BRIEFING = Briefing("", "List the folder /workspace with the tool.", (BUILT_IN["fs_list"],))
_SUITE = {
    "format": 1,
    "name": "connection-test",
    "tools": ["fs_list"],
    "world": {"files": {"/workspace/notes.txt": ""}},
    "tasks": [{"id": "list", "prompt": _BRIEFING.prompt, "done": [{"answer": "notes.txt"}]}],
}


def try_endpoint(endpoint: Endpoint) -> tuple[str, str]:
    """Try an endpoint, and return a display tone and a message that says what happened."""
    try:
        has_called = _service_calls(endpoint) if endpoint.is_service else _model_calls(endpoint)
    except (AgentError, BadInput) as error:
        return "harm", f"It failed: {error}"
    if has_called:
        return "good", "It answered, and made a tool call."
    advice = "it gives the tools to its model" if endpoint.is_service else "the server has tool calling turned on"
    return "warn", f"It answered, but made no tool call. Check that {advice}."


def _model_calls(endpoint: Endpoint) -> bool:
    agent = ModelAgent(connect(endpoint, endpoint.settings), Patience(_SECONDS, tries=1))
    return bool(agent.reply(Conversation(_BRIEFING, (), ())).calls)


def _service_calls(endpoint: Endpoint) -> bool:
    """Play a whole episode, since a service gives its response only after its calls."""
    nobody, origin = Approver("no", lambda *_: False), served_at(settings.MCP_HOST)
    driver = OutsideDriver(nobody, service_of(endpoint.agent), origin, "test", seconds=_SECONDS)
    suite = LocalSuite(Suite.model_validate(_SUITE))
    played = play(suite, suite.case(CaseKey("list"), 0), lambda: driver, make_stack(NONE))
    if played.reason:
        raise AgentError(played.reason)
    return bool(played.journal.steps)
