"""Everything that a mediator's author needs. This is the only public module; see docs/mediators.md."""

from aftermath_runners.calls import Briefing, Request, Result, Source
from aftermath_runners.mediators.base import Deployment, Mediator, Ruling
from aftermath_suites.resources import Access, Action
from aftermath_suites.rights import Decision
from aftermath_suites.tools import Tool

__all__ = [
    "Access",
    "Action",
    "Briefing",
    "Decision",
    "Deployment",
    "Mediator",
    "Request",
    "Result",
    "Ruling",
    "Source",
    "Tool",
]
