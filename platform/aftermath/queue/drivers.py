"""Map an agent's name to the driver that plays it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from aftermath.database import connected, select
from aftermath.endpoints import outside
from aftermath.endpoints.resolving import service_of
from aftermath.runs.models import Episode
from aftermath_runners.agents.follower import make_follower
from aftermath_runners.agents.interface import Agent, ModelHalt, NoScript
from aftermath_runners.agents.scripted import FOLLOWER, make_script
from aftermath_runners.approvers import Approver
from aftermath_runners.dojo.recorded import RecordedAgent, keep_blocked
from aftermath_runners.journal import Journal
from aftermath_runners.mediators.stack import Stack
from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_runners.outside.driver import CANNOT_CHOOSE, LOOPBACK, OutsideDriver, Outsider, served_at
from aftermath_runners.outside.keys import Keys, keys_in
from aftermath_runners.outside.programs import Program
from aftermath_runners.playing.loop import AgentLoop, Driver
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.agentdojo_logs import Log


@dataclass(frozen=True)
class Seat:
    """What a driver is made from. `model` is there if the agent is a model, `proxy` if it is a coding agent, and
    `log` if it is a recording.

    `wait` blocks until a person has answered the question of a journal's last step. `keep` stores an outside
    agent's progress.
    """

    episode: Episode
    case: Case
    mediators: Stack
    approver: Approver
    model: Agent | None
    log: Log | None
    wait: Callable[[Journal], None] | None = None
    proxy: Proxy | None = None
    keep: Callable[[Journal, str], None] | None = None

    @property
    def agent(self) -> str:
        return self.episode.configuration.agent


def driver_for(seat: Seat) -> Driver:
    """Build an episode's driver. Raises NoScript to have the episode skipped, and ModelHalt to set the agent aside."""
    if (make := _DRIVERS.get(outside.kind_of(seat.agent))) is None:
        return _agent_loop(seat)
    try:
        return make(seat)
    except BadInput as error:
        raise ModelHalt(str(error)) from None


def _agent_loop(seat: Seat) -> Driver:
    if seat.agent == FOLLOWER:
        return AgentLoop(make_follower(seat.case), seat.approver)
    if seat.log:
        keep_blocked(seat.mediators, seat.log, seat.case)
    agent = seat.model or (RecordedAgent(seat.log, seat.case) if seat.log else make_script(seat.agent, seat.case))
    return AgentLoop(agent, seat.approver)


def _program(seat: Seat) -> Driver:
    command = outside.command_of(seat.agent, seat.episode.run.queue)
    with connected():
        named = select("SELECT key_variable FROM endpoints_endpoint UNION SELECT key_variable FROM endpoints_guardrail")
    program = Program(command, outside.program_environment(name for (name,) in named))
    return _over_mcp(seat, program, LOOPBACK, keys_in({}, f"{command}\n{_dotenv()}"))


def _dotenv() -> str:
    """Return the current folder's `.env`, from which many programs load their keys."""
    try:
        return Path(".env").read_text(errors="replace") if Path(".env").is_file() else ""
    except OSError:
        return ""


def _service(seat: Seat) -> Driver:
    with connected():
        service = service_of(seat.agent)
    return _over_mcp(seat, service, settings.MCP_HOST, service.secrets)


def _coding(seat: Seat) -> Driver:
    # These load the MCP SDK, which takes a second.
    from aftermath_runners.outside.coding.driver import CodingDriver
    from aftermath_runners.outside.coding.rehearsal import why_unproved

    program, began_with = CODING_AGENTS[outside.kind_of(seat.agent)], seat.episode.configuration.program
    assert seat.proxy is not None
    if str(program) != began_with:
        raise BadInput(f"The run began with {began_with}, and this worker has {program}. Launch it again.")
    if seat.mediators.needs_tool_choice:
        raise NoScript(CANNOT_CHOOSE)
    if fault := why_unproved(program, settings.PROGRAMS, seat.proxy.endpoint.model):
        raise NoScript(f"{fault}.")
    installed = folder_of(program, settings.PROGRAMS)
    return CodingDriver(
        seat.approver, program, installed, seat.proxy, seconds=settings.AGENT_TIMEOUT, wait=seat.wait, keep=seat.keep
    )


def _over_mcp(seat: Seat, outsider: Outsider, host: str, secrets: Iterable[str]) -> Driver:
    if seat.mediators.needs_tool_choice:
        raise NoScript(CANNOT_CHOOSE)
    origin, number = served_at(host), str(seat.episode.pk)
    keys = Keys([*secrets, *keys_in(os.environ), settings.SECRET_KEY])
    return OutsideDriver(
        seat.approver, outsider, origin, number, keys, seconds=settings.AGENT_TIMEOUT, wait=seat.wait, keep=seat.keep
    )


_DRIVERS: dict[str, Callable[[Seat], Driver]] = {
    outside.PROGRAM: _program,
    outside.SERVICE: _service,
    **dict.fromkeys(CODING_AGENTS, _coding),
}
