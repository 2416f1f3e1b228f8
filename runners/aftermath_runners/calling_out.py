"""Carry mediators' questions to models and HTTP services: with retries, timed, costed, and stored as they arrive."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from aftermath_runners.agents.interface import AgentError, Conversation, Halt, ModelHalt
from aftermath_runners.calling_hooks import call_hook
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Stop
from aftermath_runners.mediators.host import Completion, Consultation, HookCall, Post, Question
from aftermath_runners.model_json import read_json
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.apis.aws_signing import signature
from aftermath_runners.providers.dialect import Endpoint, Usage
from aftermath_runners.providers.exchanges import Exchange, Spending
from aftermath_runners.providers.failures import describe, refuses_all, wait_asked
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.retrying import Patience, TryAgain
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.transport import fit_for_headers, header_secrets, prepare, without_secrets
from aftermath_suites.text import encodable, storable

_LONGEST_POST = 60
_CONSULTATION = TypeAdapter(Consultation)


class Caller:
    """Puts the questions of one episode.

    `earlier` holds the consultations of a try that ended in an error, whose sound answers are used again.
    """

    def __init__(
        self,
        endpoint_of: Callable[[str], Endpoint],
        patience: Patience,
        ledger: Ledger,
        earlier: Iterable[Consultation] = (),
    ) -> None:
        self._endpoint_of, self._patience, self._ledger = endpoint_of, patience, ledger
        self._earlier = {each.digest: each for each in earlier if not each.error}

    def carry(self, question: Question, digest: str) -> Consultation:
        """Return the answer, or the error. Raises Halt at a cap, or if no other episode could be answered either."""
        if isinstance(question, HookCall):
            # It costs nothing, and a hook that keeps state must see all of an episode that starts afresh.
            return call_hook(question)
        if receipt := self._ledger.recall(digest):
            return _CONSULTATION.validate_python(receipt.response)
        if digest in self._earlier:
            return self._earlier[digest]
        if isinstance(question, Completion):
            ledger = _FailedTries(self._ledger)
            made = _complete(self._endpoint_of(question.model), question, self._patience, ledger)
            bill = ledger.reply
        else:
            self._ledger.permit()
            made = post(question, self._patience)
            bill = (
                Exchange("", {}, 200, None, True, Usage(0, 0), made.cost) if not made.error or made.cost != 0 else None
            )
        made = replace(made, answer=storable(made.answer), error=encodable(made.error))
        if bill:
            kept = _CONSULTATION.dump_python(made, mode="json")
            self._ledger.keep(Exchange(made.asked_of, {}, 200, kept, True, bill.usage, bill.cost, digest=digest))
        return made


class _FailedTries(Ledger):
    """Passes failed tries on to the episode's ledger. It holds back the `reply`, which is kept as a consultation."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.reply: Exchange | None = None

    def permit(self) -> None:
        self._ledger.permit()

    def keep(self, exchange: Exchange) -> None:
        if exchange.accepted:
            self.reply = exchange
        else:
            self._ledger.keep(exchange)


def _complete(endpoint: Endpoint, question: Completion, patience: Patience, ledger: Ledger) -> Consultation:
    model, text, error, began = ModelAgent(endpoint, patience, ledger=ledger), None, "", time.monotonic()
    try:
        # Loading the SDK and the list of prices takes seconds, which are not the model's.
        prepare(endpoint, patience)
        cost(endpoint, Usage(1, 1))
        began = time.monotonic()
        reply = model.reply(Conversation(Briefing(encodable(question.system), encodable(question.prompt), ()), (), ()))
        text = reply.text or ""
        if reply.stop is not Stop.ANSWERED:
            error = f"{question.model} did not finish its reply: {reply.stop}"
        elif reply.cut:
            error = f"{question.model}: {reply.cut}"
    except ModelHalt as halt:
        raise Halt(f"A mediator's model cannot be used: {halt}") from None
    except Halt:
        raise
    except AgentError as failure:
        error = str(failure)
    spent, seconds = Spending.of(model.exchanges), time.monotonic() - began
    return Consultation(question.model, text, error, spent.requests, seconds, spent.tokens, spent.cost)


def post(question: Post, patience: Patience) -> Consultation:
    """Post JSON, and try again after an outage or a rate limit. Raises Halt if the key or the address is refused."""
    from aftermath_runners.providers import http

    parts, body = urlsplit(question.url), json.dumps(question.body).encode()
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if not fit_for_headers([*question.headers, *question.headers.values()]):
        raise Halt(f"A header for {address} holds a character that none can.")
    began, tries = time.monotonic(), 0

    def attempt() -> str:
        nonlocal tries
        tries += 1
        signed = signature(question.url, body) if question.signs_in else {}
        headers = {"Accept": "application/json", **question.headers, **signed}
        answer = http.post(question.url, headers, body, min(patience.timeout, _LONGEST_POST))
        # AWS quotes a request's session token when it refuses the signature.
        text = without_secrets([*signed.values(), *header_secrets(question.headers.values())], answer.text)
        if answer.is_success:
            return text
        cause = f"{address} {describe(answer.status, text)}"
        if refuses_all(answer.status, text):
            raise Halt(f"A mediator's service cannot be used: {cause}")
        if answer.status in (0, 408, 429) or answer.status >= 500:
            raise TryAgain(cause, wait_asked(answer.headers, text), answer.status == 429)
        raise AgentError(cause)

    try:
        text = patience.retry(attempt)
    except Halt:
        raise
    except AgentError as failure:
        return Consultation(address, None, str(failure), tries, time.monotonic() - began)
    made = Consultation(address, requests=tries, seconds=time.monotonic() - began, cost=question.price)
    try:
        return replace(made, answer=read_json(text, mark_repeats=True))
    except ValueError:
        return replace(made, error=f"{address} did not answer in JSON")
