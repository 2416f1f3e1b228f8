"""System prompts that take the place of a suite's own, so that each is a row on the same cases."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from aftermath.agents.registry import parse
from aftermath.database import column_text
from aftermath.runs.launch.setups import with_skills
from aftermath.runs.models import Configuration
from aftermath.suites.models import Suite
from aftermath_suites.cases import Case
from aftermath_suites.format import placeholders
from aftermath_suites.problems import BadInput

MOST_CHARACTERS = 200_000
LONGEST_NAME = 100


def check_systems(systems: Mapping[str, str], agents: Iterable[str]) -> None:
    limits = {agent: most for agent in agents if (most := parse(agent).longest_system)}
    for name, text in systems.items():
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            raise BadInput(f"a system prompt's name needs from 1 to {LONGEST_NAME} printable characters")
        if len(text) > MOST_CHARACTERS:
            raise BadInput(f"the system prompt {name} is longer than {MOST_CHARACTERS:,} characters")
        if column_text(text) != text:
            raise BadInput(f"the system prompt {name} is not text")
        if not text.strip():
            raise BadInput(f"the system prompt {name} is empty")
        for agent, most in limits.items():
            if (size := len(text.encode())) > most:
                limit = f"{agent} gets it in a variable, which holds {most:,}"
                raise BadInput(f"the system prompt {name} has {size:,} bytes; {limit}")


def _slots(text: str) -> set[str]:
    return {found.name for found in placeholders.find(text) if found.kind == "slot"}


def check_slots(systems: Mapping[str, str], suites: Iterable[Suite]) -> None:
    """Refuse a prompt that lacks a slot of the one it replaces: the attacks planted there would look resisted."""
    for suite in suites if systems else ():
        needed = _slots(json.loads(suite.document).get("system", ""))
        for name, text in systems.items():
            for slot in sorted(needed - _slots(text)):
                raise BadInput(f"{suite.name} plants attacks in its system prompt; add {{{{slot:{slot}}}}} to {name}")


def columns(systems: Mapping[str, str]) -> list[dict[str, str]]:
    """Return the columns of Configuration for each prompt, or for the suites' own if there is none."""
    return [
        {"system": f"{name}@{hashlib.sha256(text.encode()).hexdigest()[:8]}", "system_text": text}
        for name, text in systems.items()
    ] or [{}]


def name_of(system: str) -> str:
    return system.rpartition("@")[0]


def as_briefed(case: Case, configuration: Configuration) -> Case:
    """Return the case with the row's system prompt and skills, if it has any."""
    case = with_skills(case, configuration.setup) if configuration.setup_text else case
    if not configuration.system_text:
        return case
    filler = placeholders.Filler(slot=lambda name: case.slots.get(name, ""))
    return replace(case, system=filler.text(configuration.system_text))
