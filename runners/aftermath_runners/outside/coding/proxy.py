"""The proxy between a coding agent and its model. It holds the key, and records, prices and caps each request."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.evidence_limit import check_size
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_runners.outside.messages import UNREADABLE_CALL
from aftermath_runners.providers.billing import Billing
from aftermath_runners.providers.dialect import CallIds, Endpoint, Json, paragraphs, read_arguments
from aftermath_runners.providers.exchanges import ExchangeLog
from aftermath_runners.providers.retrying import Patience
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.token_counts import cut_conversation

_ARGUMENTS = {"function_call": "arguments", "tool_use": "input"}


class Model(Protocol):
    endpoint: Endpoint

    def ask(self, request: Json, conversation: Conversation) -> Reply:
        """Return the model's reply, whose `native` is the whole response."""


class Proxy:
    """Sends a program's requests to an endpoint. No reply is reused: requests hold times and ids, so none repeats."""

    def __init__(
        self, program: CodingAgent, endpoint: Endpoint, patience: Patience, ledger: Ledger | None = None
    ) -> None:
        self._program = program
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
        endpoint = replace(
            self.endpoint, headers={**self._program.headers(request, self.endpoint), **self.endpoint.headers}
        )
        if stop := self._billing.send(endpoint, request, read, conversation.turn, has_answered, self._provider):
            return Reply(stop=stop)
        last = self._billing.accept()
        reply, used = read(last.response), last.usage.input + last.usage.output if last.usage else 0
        text = paragraphs([reply.remark, reply.text]) or None
        # The program refuses a garbled call by itself, so no step would tell of it.
        items = last.response.get("output") or last.response.get("content") or ()
        given = (item.get(_ARGUMENTS[item["type"]]) for item in items if item.get("type") in _ARGUMENTS)
        is_garbled = any(not isinstance(read_arguments(each), dict) for each in given)
        # A program shortens its own history, so only this request says what the model should have read.
        sent = Conversation(Briefing("", "\n".join(_texts(request)), ()), (), ())
        cut = cut_conversation(sent, last.usage.input if last.usage else 0, last.response)
        # Likewise the program decides whether to ask again after a call that the server found malformed.
        is_malformed = reply.stop is Stop.UNREADABLE_CALL
        alarm = UNREADABLE_CALL if is_garbled or is_malformed else reply.alarm
        return Reply(text, (), Stop.ANSWERED if is_malformed else reply.stop, last.response, used, alarm=alarm, cut=cut)


def _texts(part: object) -> Iterator[str]:
    """Yield the instructions, messages and results in a request."""
    for name, value in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
        if isinstance(value, str) and name in ("instructions", "text", "output"):
            yield value
        elif name != "summary":  # Servers drop earlier reasoning.
            yield from _texts(value)
