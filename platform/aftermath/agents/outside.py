"""What agents that run their own loop have in common: they get their tools over MCP."""

import os
from collections.abc import Iterable, Mapping

from django.conf import settings

from aftermath.agents.base import Agent, AgentKind, Seat
from aftermath_runners.agents.interface import NoScript
from aftermath_runners.outside.driver import CANNOT_CHOOSE, OutsideDriver, Outsider, served_at
from aftermath_runners.outside.keys import Keys, keys_in
from aftermath_runners.outside.traffic.watching import Traffic
from aftermath_runners.playing.loop import Driver


class Outside(Agent):
    kind = AgentKind.OUTSIDE
    metered = parks = False

    @property
    def members(self) -> list[str]:
        return [self.name]


def over_mcp(seat: Seat, outsider: Outsider, host: str, secrets: Iterable[str], routes: Mapping[str, str]) -> Driver:
    """Serve an episode's tools on `host`, and mask `secrets` in whatever is kept. `routes` lead to its models."""
    if seat.mediators.needs_tool_choice:
        raise NoScript(CANNOT_CHOOSE)
    origin, number = served_at(host), str(seat.episode_id)
    keys = Keys([*secrets, *keys_in(os.environ), settings.SECRET_KEY])
    traffic = seat.client if isinstance(seat.client, Traffic) else None
    return OutsideDriver(
        seat.approver,
        outsider,
        origin,
        number,
        keys,
        traffic,
        routes,
        seconds=settings.AGENT_TIMEOUT,
        wait=seat.wait,
        keep=seat.keep,
    )
