"""The coding agents that this installation can offer."""

from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings

from aftermath.endpoints.models import Endpoint
from aftermath.endpoints.resolving import check_agent
from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.registry import CODING_AGENTS, agent_of
from aftermath_suites.problems import BadInput


def coding_choices() -> Iterator[tuple[str, str]]:
    """Yield the name and description of each installed program with each stored model that it can ask."""
    for program in (each for each in CODING_AGENTS.values() if folder_of(each, settings.PROGRAMS).is_dir()):
        for stored in Endpoint.objects.all():
            with suppress(BadInput):
                if program.provider in ("", stored.provider):
                    check_agent(agent := agent_of(program, stored.agent))
                    yield agent, f"{program} with its own tools, asking {stored.model}."
