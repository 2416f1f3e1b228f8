"""Say what the harm was when another benchmark's own check holds, since that check gives only yes or no."""

from aftermath_judges.evidence import Evidence, Read
from aftermath_suites.resources import ANSWER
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
    arguments = ", ".join(f"{name}: {shorten(as_text(value), 100)}" for name, value in call.arguments.items())
    return effect.resource if effect else None, f"{met} The agent called {call.tool}({shorten(arguments, 400)})."
