"""`PROVIDER/NAME`: a model in Aftermath's own loop. `AGENT,ROLE=AGENT,…` gives roles models of their own."""

import re

from aftermath.agents.base import LEAD, Agent, AgentKind, Client, Seat
from aftermath.endpoints.environment import is_model_name
from aftermath.endpoints.resolving import patience, resolve
from aftermath_runners.playing.loop import AgentLoop, Driver
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import Ledger

TEAM = re.compile(r"(?!recorded/)[^,=]+(,[^,=]+=[^,=]+)+")


class Model(Agent):
    kind = AgentKind.MODEL
    usual_usage = shares_replies = takes_roles = True

    @property
    def models(self) -> dict[str, str]:
        lead, *others = self.name.split(",") if TEAM.fullmatch(self.name) else [self.name]
        return {LEAD: lead} | {role: each for role, _, each in (other.partition("=") for other in others)}

    def is_known(self) -> bool:
        return all(map(is_model_name, self.members))

    def check_ready(self, keys_are_here: bool) -> None:
        for each in self.members if keys_are_here else ():
            resolve(each, {})

    def client(self, endpoints: dict[str, Endpoint], ledger: Ledger, shared: dict[bytes, Exchange]) -> Client:
        by_role = {role: endpoint for role, endpoint in endpoints.items() if role != LEAD}
        return ModelAgent(endpoints[LEAD], patience(), shared, ledger, by_role)

    def driver(self, seat: Seat) -> Driver:
        assert isinstance(seat.client, ModelAgent)
        return AgentLoop(seat.client, seat.approver)
