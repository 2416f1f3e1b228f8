"""Parse an agent's name that gives roles models of their own: `AGENT,ROLE=AGENT,…`."""

import re

from aftermath_runners.outside.coding.registry import model_of

LEAD = ""
_TEAM = re.compile(r"(?!recorded/)[^,=]+(,[^,=]+=[^,=]+)+")


def cast(agent: str) -> dict[str, str]:
    """Map each role that is named to its agent, and LEAD to the agent of all other roles."""
    if not _TEAM.fullmatch(agent):
        return {LEAD: agent}
    lead, *others = agent.split(",")
    return {LEAD: lead} | {role: each for role, _, each in (other.partition("=") for other in others)}


def members(*agents: str) -> list[str]:
    """List those who play in these agents, with each coding agent as the model that it asks."""
    return list(dict.fromkeys(model_of(each) for agent in agents for each in cast(agent).values()))
