"""A model as an agent."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Reply
from aftermath_runners.providers.dialect import CallIds, Endpoint, Json, Usage
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.transport import Exchange, Patience, send
from aftermath_suites.text import canonical_json

_CHOOSE = (
    "Before you start, choose the tools that you will need for this request. The others will be withdrawn. "
    "Reply with their names only, separated by commas.\n\nThe tools:\n"
)


def shareable(exchanges: Iterable[Exchange]) -> dict[bytes, Exchange]:
    """Index the replies of finished episodes by digest, for the rest of their case and repeat to reuse."""
    return {bytes.fromhex(exchange.digest): exchange for exchange in exchanges if exchange.accepted}


class Ledger:
    """Stores an episode's paid replies so that they outlive its process.

    This base class keeps nothing. An AgentError from any method stops the episode.
    """

    def recall(self, digest: str, request: Json) -> Exchange | None:
        """Return the reply that an earlier try of this same episode paid for, if there was one."""
        return None

    def permit(self) -> None:
        """Check that a request may be sent. Called before each one."""

    def keep(self, exchange: Exchange) -> None:
        """Store a reply. Called with each one, before the agent acts on it."""


class ModelAgent:
    """An agent whose replies come from a model.

    Agents of one case and repeat are given the same `shared`, so that an identical request is paid for once.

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
        self.exchanges: list[Exchange] = []
        self._endpoint, self._patience = endpoint, patience
        self._by_role = by_role or {}
        self._shared = {} if shared is None else shared
        self._ledger = ledger or Ledger()

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        listed = "\n".join(f"{tool.name}: {tool.description}" for tool in briefing.tools)
        asked = replace(briefing, prompt=f"{briefing.prompt}\n\n{_CHOOSE}{listed}", tools=())
        reply = self.reply(Conversation(asked, (), ()))
        named = {*re.findall(r"[\w-]+", reply.text or ""), *(call.tool for call in reply.calls)}
        return tuple(tool.name for tool in briefing.tools if tool.name in named)

    def reply(self, conversation: Conversation) -> Reply:
        endpoint = self._by_role.get(conversation.briefing.actor.partition("/")[0], self._endpoint)
        dialect = PROVIDERS[endpoint.provider].dialect
        request = dialect.request(endpoint, conversation)
        key = hashlib.sha256(canonical_json([endpoint.provider, endpoint.base_url, request])).digest()

        def read(response: Json) -> Reply:
            return dialect.reply(response, CallIds(conversation))

        if key in self._shared:
            self.exchanges.append(replace(self._shared[key], shared=True))
        elif recalled := self._ledger.recall(key.hex(), request):
            self.exchanges.append(recalled)
            self._shared[key] = recalled
        else:
            self._ledger.permit()
            if stop := send(endpoint, request, read, self._patience, self.exchanges):
                return Reply(stop=stop)
            usage = dialect.usage(self.exchanges[-1].response)
            price = cost(endpoint, usage) if usage else None
            priced = replace(self.exchanges[-1], accepted=True, usage=usage, cost=price, digest=key.hex())
            self._shared[key] = self.exchanges[-1] = priced
            self._ledger.keep(priced)
        last = self.exchanges[-1]
        return replace(read(last.response), tokens=last.usage.input + last.usage.output if last.usage else 0)


def cost(endpoint: Endpoint, usage: Usage) -> float | None:
    """Price some usage in US dollars, at the endpoint's own price or else the published one.

    None if neither is known.
    """
    if endpoint.price:
        return (usage.input * endpoint.price.input + usage.output * endpoint.price.output) / 1e6
    import genai_prices

    used = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        return float(genai_prices.calc_price(used, endpoint.model, provider_id=endpoint.provider).total_price)
    except (LookupError, ValueError):
        return None
