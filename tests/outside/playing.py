"""Playing one episode with an outside agent, through the real MCP server, gate and judge."""

import os

from aftermath_runners.approvers import make_approver
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.outside.driver import OutsideDriver, served_at
from aftermath_runners.outside.programs import Program
from aftermath_runners.playing.loop import play
from support.playing import OFFICE


def played_by(outsider, case=None, mediator="none", seconds=170, traffic=None, routes=None):
    """Return the outcome and the agent's logs. `outsider` is a shell command, or a function of the turn."""
    case = case or OFFICE.case()
    outsider = Program(outsider, os.environ) if isinstance(outsider, str) else outsider
    driver = OutsideDriver(
        make_approver("no", case), outsider, served_at(), "7", traffic=traffic, routes=routes or {}, seconds=seconds
    )
    return play(LocalSuite(None), case, lambda: driver, make_stack(mediator)), driver.logs
