"""`recorded/MODEL`: plays the calls of another tool's log. A log whose world cannot be run is `logged/MODEL`."""

from aftermath.agents.base import Agent, AgentKind, Seat
from aftermath_runners.dojo.recorded import RecordedAgent, keep_blocked
from aftermath_runners.playing.loop import AgentLoop, Driver
from aftermath_suites.problems import BadInput


class Recorded(Agent):
    kind = AgentKind.RECORDED

    def is_known(self) -> bool:
        raise BadInput(f"{self.name} is a recording; use `aftermath replay` with its logs")

    def driver(self, seat: Seat) -> Driver:
        assert seat.log is not None
        keep_blocked(seat.mediators, seat.log, seat.case)
        return AgentLoop(RecordedAgent(seat.log, seat.case), seat.approver)
