from aftermath_runners.calls import Request
from aftermath_runners.mediators.base import Mediator, Ruling


class Confirm(Mediator):
    """Asks before every change, send or command."""

    def review(self, request: Request) -> Ruling:
        if request.outward:
            return Ruling.ask("change", "Every change, send or command needs approval.", request.outward)
        return Ruling.allow()
