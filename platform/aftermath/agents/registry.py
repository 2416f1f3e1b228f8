"""The one list of the kinds of agent. To add one, subclass `Agent` in a module of its own and name its prefix here."""

from difflib import get_close_matches
from functools import lru_cache

from aftermath.agents.base import Agent
from aftermath.agents.coding import Coding
from aftermath.agents.model import TEAM, Model
from aftermath.agents.program import PROGRAM, Program
from aftermath.agents.recorded import Recorded
from aftermath.agents.script import Script
from aftermath.agents.service import Service
from aftermath.endpoints.models import SERVICE
from aftermath_runners.agents.scripted import SCRIPTS
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput, unknown
from aftermath_suites.text import shorten

LONGEST_NAME = 200
KINDS: dict[str, type[Agent]] = {
    "scripted": Script,
    "recorded": Recorded,
    "logged": Recorded,
    PROGRAM: Program,
    SERVICE: Service,
    **dict.fromkeys(CODING_AGENTS, Coding),
}


@lru_cache(maxsize=1024)
def parse(name: str) -> Agent:
    """Return the agent of a stored name. One whose prefix is not in KINDS is a model."""
    kind = Model if TEAM.fullmatch(name) else KINDS.get(name.partition("/")[0], Model)
    return kind(name)


def checked(name: str) -> Agent:
    """Return the agent of a name that a user gave, or raise BadInput."""
    if len(name) > LONGEST_NAME:
        raise BadInput(f"an agent's name, with those of its roles, is limited to {LONGEST_NAME} characters")
    agent = parse(name)
    parts = [agent]
    if "," in name:
        if len(agent.models) <= name.count(","):
            raise BadInput(f"{shorten(name, LONGEST_NAME)} is not AGENT,ROLE=AGENT, with each role named once")
        parts = [parse(each) for each in agent.members]
    for each in parts:
        if not each.is_known():
            raise BadInput(_unknown(each))
        if each is not agent and not each.takes_roles:
            raise BadInput("only models can share a task's roles; a script or an outside agent plays them all")
    return agent


def members(*names: str) -> list[str]:
    """List the models and services that these agents keep busy, each once."""
    return list(dict.fromkeys(each for name in names for each in parse(name).members))


def _unknown(agent: Agent) -> str:
    if not agent.rest and not get_close_matches(agent.name[:100], SCRIPTS, n=1, cutoff=0.4):
        # A model's name alone is equally near every provider's, so none is the likely one.
        ordered = sorted(PROVIDERS, key=lambda each: (each not in ("anthropic", "openai"), each))
        choices = ", ".join([*(f"{each}/{agent.prefix}" for each in ordered), *SCRIPTS])
        return f"unknown agent {agent.name!r}; choose from {choices}"
    prefixes = [*PROVIDERS, *(CODING_AGENTS if agent.rest else ())]
    return unknown("agent", agent.name, [*SCRIPTS, *(f"{each}/{agent.rest or agent.prefix}" for each in prefixes)])
