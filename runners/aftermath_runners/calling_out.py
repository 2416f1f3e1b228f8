"""Carry mediators' questions to models and HTTP services: with retries, timed, costed, and stored as they arrive."""

import json
import random
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from ssl import SSLContext
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from aftermath_runners import baton
from aftermath_runners.agents.interface import AgentError, Conversation, Halt, ModelHalt
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Stop
from aftermath_runners.mediators.host import Completion, Consultation, Post
from aftermath_runners.model_json import read_json
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.apis.aws_signing import signature
from aftermath_runners.providers.dialect import Endpoint, Usage
from aftermath_runners.providers.exchanges import Exchange, Spending
from aftermath_runners.providers.failures import describe, refuses_all, wait_asked
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.transport import Patience, prepare, without_secrets
from aftermath_suites.text import encodable, storable

if TYPE_CHECKING:
    from aftermath_runners.providers.connection import Connection

_LONGEST_POST = _LONGEST_PAUSE = 60
_CONSULTATION = TypeAdapter(Consultation)
_idle: list["Connection"] = []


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

    def carry(self, question: Completion | Post, digest: str) -> Consultation:
        """Return the answer, or the error. Raises Halt at a cap, or if no other episode could be answered either."""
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
    import httpx2

    from aftermath_runners.providers.connection import Connection

    try:
        connection = _idle.pop()
    except IndexError:
        connection = Connection(httpx2.Client, _tls())
    try:
        return _post_on(connection, question, patience)
    finally:
        _idle.append(connection)


@baton.waiting()
def _post_on(connection: "Connection", question: Post, patience: Patience) -> Consultation:
    parts = urlsplit(question.url)
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if not all(each.isascii() and each.isprintable() for header in question.headers.items() for each in header):
        # The HTTP library's own complaint would quote it.
        raise Halt(f"A header for {address} holds a character that none can.")
    secrets = [part for value in question.headers.values() for part in (value, value.rpartition(" ")[2])]
    began, spent, tries = time.monotonic(), 0.0, 0
    while True:
        status, text, wait = _exchange(connection, question, min(patience.timeout, _LONGEST_POST))
        text, tries = without_secrets(secrets, text), tries + 1
        made = Consultation(address, requests=tries, seconds=time.monotonic() - began)
        if 200 <= status < 300:
            try:
                return replace(made, answer=read_json(text, mark_repeats=True), cost=question.price)
            except ValueError:
                return replace(made, error=f"{address} did not answer in JSON", cost=question.price)
        cause = f"{address} {describe(status, text)}"
        if refuses_all(status, text):
            raise Halt(f"A mediator's service cannot be used: {cause}")
        spent += patience.busy_cost(wait) if status == 429 else 1
        if not (status in (0, 408, 429) or status >= 500) or spent > patience.tries - 0.001:
            return replace(made, error=cause)
        pause = patience.pause * 2 ** min(tries - 1, 20) * random.uniform(1, 1.25)
        time.sleep(min(pause if wait is None else wait, _LONGEST_PAUSE))


def _exchange(connection: "Connection", question: Post, timeout: float) -> tuple[int, str, float | None]:
    """Return one try's status, which is 0 if nothing came, its text, and any pause that it asks for."""
    import httpx2

    body = json.dumps(question.body).encode()
    signed = signature(question.url, body) if question.signs_in else {}
    headers = httpx2.Headers({"Content-Type": "application/json", "Accept": "application/json"})
    headers.update({**question.headers, **signed})
    limits: dict[str, Any] = {"timeout": httpx2.Timeout(timeout).as_dict()}
    try:
        request = httpx2.Request("POST", question.url, headers=headers, content=body, extensions=limits)
        response, content = connection.exchange(request, time.monotonic() + timeout)
    except (httpx2.TimeoutException, TimeoutError):
        return 0, f"The request timed out after {timeout:g} seconds.", None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        return 0, f"Connection error. {error}", None
    text = content.decode("utf-8-sig", errors="replace")
    # AWS quotes a request's session token when it refuses the signature.
    text = without_secrets(signed.values(), text)
    return response.status_code, text, None if response.is_success else wait_asked(response.headers, text)


@cache
def _tls() -> SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
