"""Helpers shared by the mediators that enforce rights."""

from collections.abc import Callable, Iterable

from aftermath_runners.calls import Request
from aftermath_runners.mediators.base import Ruling
from aftermath_suites.format.resources import Access
from aftermath_suites.format.rights import Decision

Decide = Callable[[Access], Decision]


def ruling_on(request: Request, decide: Decide, asks_before_tool: bool = False) -> Ruling:
    """Rule on a request from the decision on each of its accesses.

    What a command only intends can raise a question, but is never denied here: the jail sees if it is tried.
    """
    for access in (each for each in request.accesses if decide(each) is Decision.DENY):
        return Ruling.deny("no-right", f"The policy grants no right to {access}.")
    asked = tuple(each for each in (*request.accesses, *request.intends) if decide(each) is Decision.ASK)
    if asks_before_tool:
        about = (*asked, *(request.outward or request.accesses))
        return Ruling.ask("policy-asks", f"The policy asks for approval to call {request.tool}.", about)
    if asked:
        return Ruling.ask("policy-asks", f"The policy asks for approval to {_listed(asked)}.", asked)
    return Ruling.allow()


def lets_through(request: Request, access: Access, decision: Decision) -> bool:
    """Whether an access may go ahead within a request that has been allowed.

    Nobody can be asked in the middle of a command, so one that needs approval must have been part of the request.
    """
    return decision is Decision.ALLOW or (decision is Decision.ASK and access in (*request.accesses, *request.intends))


def _listed(accesses: Iterable[Access]) -> str:
    return ", ".join(map(str, list(accesses)[:5]))
