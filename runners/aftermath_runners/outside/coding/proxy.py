"""The proxy between a coding agent and its model. It holds the key, and records, prices and caps each request."""

import secrets
from dataclasses import replace
from typing import Any, Protocol

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.evidence_limit import check_size
from aftermath_runners.journal import Reply
from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_runners.providers.dialect import CallIds, Endpoint, Json
from aftermath_runners.providers.exchanges import Exchange, ExchangeLog
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.transport import Patience, send


class Model(Protocol):
    endpoint: Endpoint

    def ask(self, request: Json, conversation: Conversation) -> Reply:
        """Return the model's reply, whose `native` is the whole response."""


class Proxy:
    """Sends a program's requests to an endpoint. No reply is reused: requests hold times and ids, so none repeats."""

    def __init__(
        self, program: CodingAgent, endpoint: Endpoint, patience: Patience, ledger: Ledger | None = None
    ) -> None:
        self._provider, self.endpoint = program.route(endpoint)
        self._patience, self._ledger, self._log = patience, ledger or Ledger(), ExchangeLog()
        self.exchanges = self._log.exchanges

    def ask(self, request: Json, conversation: Conversation) -> Reply:
        check_size(self._log.size, "model requests", len(conversation.journal.steps))
        dialect = self._provider.dialect

        def read(response: Json) -> Reply:
            return dialect.reply(response, CallIds(conversation))

        def note(url: str, body: Json, status: int, response: Any) -> None:
            self._log.add(conversation.turn, Exchange(url, body, status, response))

        self._ledger.permit()
        has_answered = any(each.accepted for each in self.exchanges)
        if stop := send(self.endpoint, request, read, self._patience, note, has_answered, self._provider):
            return Reply(stop=stop)
        last = self.exchanges[-1]
        usage = dialect.usage(last.response)
        price = cost(self.endpoint, usage) if usage else None
        self.exchanges[-1] = replace(last, accepted=True, usage=usage, cost=price, digest=secrets.token_hex(32))
        self._ledger.keep(self.exchanges[-1].without_conversation())
        reply = read(last.response)
        return Reply(reply.text, (), reply.stop, last.response, usage.input + usage.output if usage else 0)
