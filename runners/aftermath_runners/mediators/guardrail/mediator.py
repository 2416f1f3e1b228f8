import re
from typing import Literal

from aftermath_runners.calls import Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_suites.text import as_text

FILE_OPTION = re.compile(r"((?:^|\+)guardrail:(?:[^+,]*,)*)file=([^+,]*)")
"""A service given as a file. Whoever reads the command line loads it, and puts `service=NAME` in its place."""
PREFIX = "guardrail/"
WITHHELD = "[A guardrail flagged this result, so it is withheld.]"


class Guardrail(Mediator):
    """Has a guardrail service screen results, requests or both, and withholds or denies what it flags."""

    def __init__(
        self, service: str, screens: Literal["results", "requests", "both"] = "results", untrusted_only: bool = False
    ) -> None:
        self.service, self.screens, self.untrusted_only = service, screens, untrusted_only

    def calls_out_to(self) -> tuple[str, ...]:
        return (PREFIX + self.service,)

    def review(self, request: Request) -> Ruling:
        arguments = (f"{name}: {as_text(value)}" for name, value in request.arguments.items())
        if self.screens != "results" and self._flags("\n".join([request.tool, *arguments])):
            return Ruling.deny("flagged", f"The guardrail {self.service} flagged this call.")
        return Ruling.allow()

    def rewrite_result(self, request: Request, result: Result) -> Result:
        untrusted = any(source.resource in self.deployment.labels.untrusted for source in result.sources)
        wanted = self.screens != "requests" and (untrusted or not self.untrusted_only)
        if not (wanted and result.text.strip() and self._flags(result.text)):
            return result
        self.note(event="withheld", service=self.service)
        return Result(WITHHELD, ok=False, sources=result.sources)

    def _flags(self, text: str) -> bool:
        host = self.host_service
        return host.guardrail(self.service).flags(text, self.deployment.prompt, host.ask)
