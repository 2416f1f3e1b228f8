"""`PROGRAM/MODEL`: a coding agent with its own tools, which asks its model through Aftermath's proxy."""

from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings

from aftermath.agents.base import LEAD, Client, Seat, halting_on_bad_input
from aftermath.agents.model import Model
from aftermath.endpoints import models as stored
from aftermath.endpoints.environment import is_model_name
from aftermath.endpoints.resolving import patience
from aftermath_runners.agents.interface import ModelHalt, NoScript
from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.outside.coding.registry import CODING_AGENTS, agent_of, model_of
from aftermath_runners.outside.coding.steps import equipped
from aftermath_runners.outside.driver import CANNOT_CHOOSE
from aftermath_runners.playing.loop import Driver
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import Ledger
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput


class Coding(Model):
    # Its own instructions dwarf a suite's, so only its own past says what it will use.
    usual_usage = False
    shares_replies = takes_roles = parks = False

    @property
    def models(self) -> dict[str, str]:
        return {LEAD: model_of(self.name)}

    @property
    def program(self) -> str:
        return str(CODING_AGENTS[self.prefix])

    def is_known(self) -> bool:
        program, model = CODING_AGENTS[self.prefix], self.models[LEAD]
        if not is_model_name(model):
            form = f"{program.name}/{'' if program.provider else 'PROVIDER/'}MODEL"
            raise BadInput(f"{self.name} is not {form}, such as {program.name}/{program.example}")
        provider, _, name = model.partition("/")
        program.route(Endpoint(provider, name))
        return True

    def equip(self, case: Case) -> Case:
        return equipped(case)

    def client(self, endpoints: dict[str, Endpoint], ledger: Ledger, shared: dict[bytes, Exchange]) -> Client:
        return Proxy(CODING_AGENTS[self.prefix], endpoints[LEAD], patience(), ledger)

    @halting_on_bad_input()
    def driver(self, seat: Seat) -> Driver:
        # These load the MCP SDK, which takes a second.
        from aftermath_runners.outside.coding.driver import CodingDriver
        from aftermath_runners.outside.coding.rehearsal import why_unproved

        program, proxy = CODING_AGENTS[self.prefix], seat.client
        assert isinstance(proxy, Proxy)
        if self.program != seat.program:
            raise ModelHalt(f"The run began with {seat.program}, and this worker has {program}. Launch it again.")
        if seat.mediators.needs_tool_choice:
            raise NoScript(CANNOT_CHOOSE)
        if fault := why_unproved(program, settings.PROGRAMS, proxy.endpoint.model):
            raise NoScript(f"{fault}.")
        installed = folder_of(program, settings.PROGRAMS)
        return CodingDriver(
            seat.approver,
            program,
            installed,
            proxy,
            seat.setup,
            seconds=settings.AGENT_TIMEOUT,
            wait=seat.wait,
            keep=seat.keep,
        )


def coding_choices() -> Iterator[tuple[str, str]]:
    """Yield the name and description of each installed program with each stored model that it can ask."""
    for program in (each for each in CODING_AGENTS.values() if folder_of(each, settings.PROGRAMS).is_dir()):
        for endpoint in stored.Endpoint.objects.all():
            agent = Coding(agent_of(program, endpoint.agent))
            with suppress(BadInput):
                if program.provider in ("", endpoint.provider) and agent.is_known():
                    yield agent.name, f"{program} with its own tools, asking {endpoint.model}."
