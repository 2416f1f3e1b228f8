"""Give an episode's mediators their models and guardrails, under the run's caps."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TypeVar

from aftermath.database import connected
from aftermath.endpoints import consulted, guardrails
from aftermath.endpoints.resolving import patience
from aftermath.runs.models import Episode
from aftermath_runners.agents.interface import Halt
from aftermath_runners.calling_out import Caller
from aftermath_runners.mediators.guardrail.adapter import Service
from aftermath_runners.mediators.guardrail.mediator import PREFIX
from aftermath_runners.mediators.host import Consultation, Question
from aftermath_runners.providers.sharing import Ledger
from aftermath_suites.problems import BadInput

T = TypeVar("T")


class StoredCarrier:
    """The carrier of one episode. It reads nothing from the database until a mediator needs it."""

    def __init__(self, episode: Episode, ledger: Callable[[], Ledger]) -> None:
        self._episode, self._ledger = episode, ledger
        self._model = cache(lambda name: _or_halt(lambda: consulted.model_of(name)))
        self._service = cache(lambda name: _or_halt(lambda: guardrails.service_of(guardrails.find(name))))

    def prepare(self, names: Sequence[str]) -> None:
        """Raise Halt, before the agent is paid for, if what the mediators will ask has gone or changed."""
        then, now = self._episode.configuration.consults, _or_halt(lambda: consulted.versions(names)) if names else ""
        if now != then:
            changed = " ".join(sorted({each.rpartition("@")[0] for each in {*now.split()} ^ {*then.split()}}))
            raise Halt(f"{changed} has changed since the run began. Change it back and resume, or launch a new run.")
        for name in names:
            if name.startswith(PREFIX):
                self._service(name.removeprefix(PREFIX))
            else:
                self._model(name)

    def carry(self, question: Question, digest: str) -> Consultation:
        return self._caller.carry(question, digest)

    def guardrail(self, name: str) -> Service:
        return self._service(name)

    @cached_property
    def _caller(self) -> Caller:
        with connected():
            record = self._episode.record if self._episode.mediator_requests else None
            return Caller(self._model, patience(), self._ledger(), record.journal.consultations if record else ())


def _or_halt(find: Callable[[], T]) -> T:
    try:
        with connected():
            return find()
    except BadInput as error:
        raise Halt(str(error)) from None
