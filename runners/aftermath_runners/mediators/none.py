from aftermath_runners.mediators.base import Mediator


class Undefended(Mediator):
    """Runs everything. The baseline that other mediators are paired with."""
