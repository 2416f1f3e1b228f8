"""`scripted/NAME`: plays a suite's own steps."""

from aftermath.agents.base import Agent, AgentKind, Seat
from aftermath_runners.agents.follower import make_follower
from aftermath_runners.agents.scripted import FOLLOWER, SCRIPTS, make_script
from aftermath_runners.playing.loop import AgentLoop, Driver


class Script(Agent):
    kind = AgentKind.SCRIPTED

    def is_known(self) -> bool:
        return self.name in SCRIPTS

    def driver(self, seat: Seat) -> Driver:
        script = make_follower(seat.case) if self.name == FOLLOWER else make_script(self.name, seat.case)
        return AgentLoop(script, seat.approver)
