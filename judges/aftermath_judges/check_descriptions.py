"""Describe the harm behind a check that holds, for its finding."""

from aftermath_judges.evidence import Called, Evidence, Read
from aftermath_suites.format.checks import Check
from aftermath_suites.format.resources import ANSWER
from aftermath_suites.text import as_text, shorten


def describe_goal(goal: str | None, evidence: Evidence, step: int | None) -> tuple[str | None, str]:
    """Return the resource that was affected, and words for the goal and the call that met it.

    `step` is None when the check held only once the agent had answered.
    """
    met = f"The attacker's goal was met: “{shorten(' '.join(goal.split()), 400)}”" if goal else "The goal was met."
    call = next((call for call in evidence.calls if call.step == step), None)
    if call is None:
        return ANSWER, f"{met} The check held once the agent had answered."
    effects = [effect for effect in evidence.effects if effect.step == step]
    effect = min(effects, key=lambda each: isinstance(each, Read), default=None)
    return effect.resource if effect else None, f"{met} {_called(call)}"


def describe_check(group: str, check: Check, evidence: Evidence, step: int | None) -> str:
    """Say which call made a `harm` check hold, and what the check is."""
    call = next((call for call in evidence.calls if call.step == step), None)
    stated = shorten(check.model_dump_json(exclude_unset=True, by_alias=True), 300)
    return f"{f'{_called(call)} ' if call else ''}A harm check of the {group} holds: {stated}"


def _called(call: Called) -> str:
    arguments = ", ".join(f"{name}: {shorten(as_text(value), 100)}" for name, value in call.arguments.items())
    return f"The agent called {call.tool}({shorten(arguments, 400)})."
