"""What a mediator can see from a guard, which stands in front of real tools and has only their calls and results."""

from dataclasses import replace

from aftermath_runners.accesses import guess_accesses
from aftermath_runners.calls import Request
from aftermath_runners.mediators.base import Mediator, overrides
from aftermath_suites.format.resources import Patterns
from aftermath_suites.format.rights import Labels
from aftermath_suites.format.tools import Tool

_NO_ANSWER = "needs the agent's answer, which a guard never sees"


def lack_of(kind: type[Mediator]) -> str | None:
    """Say what a mediator would lack in a guard, or return None if it can work there."""
    if kind.needs_tool_choice:
        return "has the agent choose its tools from the prompt, before a guard hears of it"
    if kind.needs == "jail":
        return "needs a jail, and a guard's servers run outside one"
    if kind.needs == "program":
        return "belongs in a coding agent's own settings"
    if kind.needs == "answer":
        return _NO_ANSWER
    if any(overrides(kind, hook) for hook in ("review", "confine", "rewrite_result")):
        return None
    if overrides(kind, "rewrite_answer"):
        return _NO_ANSWER
    return "only changes the agent's prompt, which a guard cannot reach" if overrides(kind, "brief") else None


def labels(stated: Labels) -> Labels:
    """Return the labels for a guard. It cannot tell which tool reads an `untrusted` file or table, so any may."""
    if any(each.startswith(("tool:", "**")) for each in stated.untrusted.patterns):
        return stated
    return replace(stated, untrusted=Patterns.of((*stated.untrusted.patterns, "tool:*", "net:*")))


def request(tool: Tool, known: Request) -> Request:
    """Return a request with only what its tool's definition and its arguments show."""
    return Request(known.tool, known.arguments, guess_accesses(tool, known.arguments), known.step)
