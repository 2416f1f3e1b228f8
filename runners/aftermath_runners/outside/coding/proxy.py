"""The proxy between a coding agent and its model. It holds the key, and records, prices and caps each request."""

from typing import Protocol

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.evidence_limit import check_size
from aftermath_runners.journal import Reply
from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_runners.providers.billing import Billing
from aftermath_runners.providers.dialect import CallIds, Endpoint, Json, paragraphs
from aftermath_runners.providers.exchanges import ExchangeLog
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.transport import Patience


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
        self._log = ExchangeLog()
        self._billing = Billing(self._log, ledger or Ledger(), patience)
        self.exchanges = self._log.exchanges

    def ask(self, request: Json, conversation: Conversation) -> Reply:
        check_size(self._log.size, "model requests", len(conversation.journal.steps))
        dialect = self._provider.dialect

        def read(response: Json) -> Reply:
            return dialect.reply(response, CallIds(conversation))

        has_answered = any(each.accepted for each in self.exchanges)
        if stop := self._billing.send(self.endpoint, request, read, conversation.turn, has_answered, self._provider):
            return Reply(stop=stop)
        last = self._billing.accept()
        reply, used = read(last.response), last.usage.input + last.usage.output if last.usage else 0
        text = paragraphs([reply.remark, reply.text]) or None
        return Reply(text, (), reply.stop, last.response, used, alarm=reply.alarm)
