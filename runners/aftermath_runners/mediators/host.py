"""The host service through which mediators ask models and HTTP services, and the record of what they asked."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from aftermath_suites.text import as_text, canonical_json, encodable, shorten, storable

FRAMING_HEADERS = ("host", "content-length", "content-type", "content-encoding", "transfer-encoding", "connection")
"""The headers that frame a request to a model or a service, which no user may set."""

_KEPT_OF_A_QUESTION = 4000


class NoAnswer(Exception):
    """Raised when a model or a service gave a mediator nothing that it can use."""


@dataclass(frozen=True)
class Completion:
    """A question for a model, which is named as an agent is."""

    model: str
    system: str
    prompt: str


@dataclass(frozen=True)
class Post:
    """A POST of JSON. `headers` are secret, and are never stored. `price` is in US dollars, or None if unknown.

    With `signs_in`, one that goes to Amazon Bedrock is signed with this machine's credentials.
    """

    url: str
    body: Any
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    price: float | None = None
    signs_in: bool = False


@dataclass(frozen=True)
class HookCall:
    """An event for a coding agent's hook, which is a lent command, named by its label, or else a URL."""

    command: str
    url: str
    body: dict[str, Any]
    session: str
    seconds: float


Question = Completion | Post | HookCall


@dataclass(frozen=True)
class Consultation:
    """One question that a mediator put to a model or a service, with the answer and what it took.

    `requests` and `seconds` include failed tries. Unknown `tokens` and `cost` are None. With an `error`, the episode
    ended here. `question` may be shortened; `digest` identifies the whole of it. `failed` marks a hook's failure,
    after which the episode goes on.
    """

    asked_of: str
    answer: Any = None
    error: str = ""
    requests: int = 0
    seconds: float = 0
    tokens: int | None = 0
    cost: float | None = 0
    mediator: str = ""
    step: int = 0
    question: str = ""
    digest: str = ""
    failed: bool = False


class Screen(Protocol):
    def flags(self, text: str, prompt: str, ask: Callable[[Post], Any]) -> bool:
        """Say whether a guardrail service, which is reached through `ask`, flags a text."""


class Carrier(Protocol):
    """Takes questions out of the process. What it raises, such as a reached cap, stops the episode as it is."""

    def carry(self, question: Question, digest: str) -> Consultation: ...

    def guardrail(self, name: str) -> Screen: ...


class Host:
    """Answers the questions of one episode's mediators: from its journal if they were asked before, or else anew.

    `failure` is what first went wrong. It ends the episode even if the mediator catches it, so that an outage can
    never become an allow. `asker` is the mediator whose hook is running, and the step that it was given.
    """

    def __init__(self, carrier: Carrier | None = None) -> None:
        self.consultations: list[Consultation] = []
        self.failure: Exception | None = None
        self.asker = ("", 0)
        self._carrier = carrier
        self._times: Counter[bytes] = Counter()
        self._journalled: dict[str, Consultation] = {}

    def keep_in(self, consultations: list[Consultation]) -> None:
        """Add to a journal's list from now on, and answer from what it holds already."""
        self.consultations = consultations
        self._journalled = {each.digest: each for each in consultations}

    def ask(self, question: Question) -> Any:
        try:
            consultation = self._consult(question)
            if consultation.error:
                raise NoAnswer(consultation.error)
        except Exception as error:
            self.failure = self.failure or error
            raise
        # A copy, so that the mediator cannot alter the record.
        return storable(consultation.answer)

    def guardrail(self, name: str) -> Screen:
        try:
            return self._usable_carrier().guardrail(name)
        except Exception as error:
            self.failure = self.failure or error
            raise

    def reject(self, since: int, cause: str) -> None:
        """Mark the latest answer, if it came after the first `since`, as unusable, so that a retry asks again."""
        if len(self.consultations) > since and not self.consultations[-1].error:
            self.consultations[-1] = replace(self.consultations[-1], error=cause)

    def _consult(self, question: Question) -> Consultation:
        (mediator, step), text = self.asker, question.prompt if isinstance(question, Completion) else question.body
        identity = [question.model, question.system] if isinstance(question, Completion) else [question.url]
        key = hashlib.sha256(canonical_json([mediator, *identity, text])).digest()
        # A question that is repeated is put again, as it would be in service. Only a resumed episode recalls it.
        self._times[key] += 1
        digest = hashlib.sha256(b"%b%d" % (key, self._times[key])).hexdigest()
        if digest in self._journalled:
            return self._journalled[digest]
        kept = encodable(shorten(as_text(text), _KEPT_OF_A_QUESTION))
        carried = self._usable_carrier().carry(question, digest)
        self.consultations.append(replace(carried, mediator=mediator, step=step, question=kept, digest=digest))
        return self.consultations[-1]

    def _usable_carrier(self) -> Carrier:
        if self.failure:
            raise self.failure
        if self._carrier is None:
            raise NoAnswer("models and services can be asked only in a run")
        return self._carrier
