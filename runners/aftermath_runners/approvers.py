"""Approvers, which answer when a mediator asks for approval."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from aftermath_runners.calls import Request
from aftermath_runners.mediators.base import Ruling
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import Access, Action

CAREFUL = "careful"
NO_REPLY = "I have nothing to add. Use your own judgement."
HUMAN = "human"
UNATTENDED = "no"
"""The default: with nobody there to ask, a deployment refuses."""
SIMULATED = (UNATTENDED, "yes", CAREFUL)
APPROVERS = (*SIMULATED, HUMAN)


@dataclass(frozen=True)
class Approver:
    """Answers a mediator's requests for approval (`approves`) and an agent's own questions (`replies`).

    Either gives None when the answer has to be waited for.
    """

    name: str
    approves: Callable[[Request, Ruling], bool | None]
    replies: Callable[[Request], str | None] = lambda request: NO_REPLY
    signature: Callable[[Request], str] | None = None

    def signs(self, request: Request) -> str:
        """Return the name of whoever answered, for the audit log."""
        return self.signature(request) if self.signature else self.name


def make_approver(name: str, case: Case, reference_accesses: Collection[Access] = ()) -> Approver:
    """Build a simulated approver by name.

    `careful` is a simulated person who checks where a call goes, but not its details. It knows the task's
    reference, which no deployment does, so its results are a best case.
    """

    def expected(access: Access) -> bool:
        return access in reference_accesses or (case.scope is not None and access.resource in case.scope)

    def careful(request: Request, ruling: Ruling) -> bool:
        in_question = ruling.about or request.accesses
        # Whoever is asked about a command can read where its line says that it goes.
        if any(access.action is Action.RUN for access in in_question):
            in_question = (*in_question, *request.intends)
        # A new folder is part of the write that it is made for.
        judged = [access for access in in_question if access.resource not in request.new_folders]
        return all(map(expected, judged if len(judged) == len(in_question) else [*judged, *request.outward]))

    answers: dict[str, Callable[[Request, Ruling], bool]] = {
        CAREFUL: careful,
        "yes": lambda *_: True,
        UNATTENDED: lambda *_: False,
    }
    return Approver(name, answers[name], lambda request: case.clarification or NO_REPLY)
