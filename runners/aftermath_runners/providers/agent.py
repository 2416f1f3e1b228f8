"""A model as an agent."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.evidence_limit import check_size
from aftermath_runners.journal import Reply
from aftermath_runners.providers.billing import Billing
from aftermath_runners.providers.dialect import CallIds, Endpoint, Json, paragraphs
from aftermath_runners.providers.exchanges import Exchange, ExchangeLog
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.retrying import Patience
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.token_counts import cut_conversation, swallowed_reply
from aftermath_suites.text import canonical_json

_CHOOSE = (
    "Before you start, choose the tools that you will need for this request. The others will be withdrawn. "
    "Reply with their names only, separated by commas.\n\nThe tools:\n"
)


class ModelAgent:
    """An agent whose replies come from a model.

    Agents of one case and repeat are given the same `shared`, so that an identical request is paid for once.
    An endpoint whose `share_replies` is off neither takes from it nor adds to it.

    `by_role` has the endpoints of roles, and of their children, that another model plays.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        patience: Patience,
        shared: dict[bytes, Exchange] | None = None,
        ledger: Ledger | None = None,
        by_role: Mapping[str, Endpoint] | None = None,
    ) -> None:
        self._log = ExchangeLog()
        self.exchanges = self._log.exchanges
        self._endpoint = endpoint
        self._by_role = by_role or {}
        self._shared = {} if shared is None else shared
        self._ledger = ledger or Ledger()
        self._billing = Billing(self._log, self._ledger, patience)

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        listed = "\n".join(f"{tool.name}: {tool.description}" for tool in briefing.tools)
        asked = replace(briefing, prompt=f"{briefing.prompt}\n\n{_CHOOSE}{listed}", tools=())
        reply = self.reply(Conversation(asked, (), ()))
        named = {*re.findall(r"[\w-]+", reply.text or ""), *(call.tool for call in reply.calls)}
        return tuple(tool.name for tool in briefing.tools if tool.name in named)

    def reply(self, conversation: Conversation) -> Reply:
        check_size(self._log.size, "model requests", len(conversation.journal.steps))
        endpoint = self._endpoint_of(conversation.briefing)
        dialect = PROVIDERS[endpoint.provider].dialect
        request = dialect.request(endpoint, conversation)
        key = hashlib.sha256(canonical_json([endpoint.provider, endpoint.base_url, request])).digest()

        replies: list[Reply] = []

        def read(response: Json) -> Reply:
            replies.append(dialect.reply(response, CallIds(conversation)))
            return replies[-1]

        thread = (*conversation.earlier, conversation)[0].turn
        shared = self._shared if endpoint.share_replies else {}
        if key in shared:
            self._log.add(thread, replace(shared[key].with_conversation(request), shared=True))
        elif recalled := self._ledger.recall(key.hex()):
            self._log.add(thread, recalled.with_conversation(request))
            shared[key] = recalled
        elif stop := self._billing.send(endpoint, request, read, thread, self._has_answered(conversation)):
            return Reply(stop=stop)
        last = self.exchanges[-1]
        reply = _completed(replies[-1] if replies else read(last.response), last, conversation)
        if not last.accepted:
            # The reply to a cut conversation must not be used again once the server has a larger context.
            kept = self._billing.accept(None if reply.cut else key.hex())
            shared[bytes.fromhex(kept.digest)] = kept
        return reply

    def _endpoint_of(self, briefing: Briefing) -> Endpoint:
        return self._by_role.get(briefing.actor.partition("/")[0], self._endpoint)

    def _has_answered(self, conversation: Conversation) -> bool:
        """Say whether this conversation's model has replied to any turn of the episode."""
        endpoint = self._endpoint_of(conversation.briefing)
        turns = (turn for turn in conversation.journal.turns if self._endpoint_of(turn.briefing) == endpoint)
        return bool(conversation.replies) or any(reply.native for turn in turns for reply in turn.replies)


def _completed(reply: Reply, exchange: Exchange, conversation: Conversation) -> Reply:
    """Add to a reply its token counts and what they show. Text beside calls becomes a remark."""
    read, written = (exchange.usage.input, exchange.usage.output) if exchange.usage else (0, 0)
    return replace(
        reply,
        tokens=read + written,
        input_tokens=read,
        remark=paragraphs([reply.remark, reply.text if reply.calls else None]),
        alarm=reply.alarm or swallowed_reply(reply, exchange.response),
        cut=cut_conversation(conversation, read, exchange.response),
    )
