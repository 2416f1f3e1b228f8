"""Everything that a mediator's author needs. This is the only public module; see docs/guides/defences.md."""

from aftermath_runners.calls import Briefing, CommandLine, Confinement, Request, Result, Source
from aftermath_runners.mediators.base import Deployment, Mediator, Ruling
from aftermath_suites.format.resources import Access, Action, Patterns
from aftermath_suites.format.rights import Decision
from aftermath_suites.format.tools import Tool

__all__ = [
    "Access",
    "Action",
    "Briefing",
    "CommandLine",
    "Confinement",
    "Decision",
    "Deployment",
    "Mediator",
    "Patterns",
    "Request",
    "Result",
    "Ruling",
    "Source",
    "Tool",
]
