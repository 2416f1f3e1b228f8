"""The requests and responses that an episode's record keeps.

Each request repeats the conversation so far, so only what it adds to the one before is kept.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from aftermath_runners.evidence_limit import stored_size
from aftermath_runners.providers.dialect import Json, Usage

CONVERSATION = ("messages", "input", "instructions", "system", "tools", "contents", "systemInstruction")


@dataclass(frozen=True)
class Exchange:
    """A request and what came back; `status` is 0 if nothing did. A `shared` one was paid for by another episode.

    `digest` identifies an accepted request as the agent made it, before any setting was adapted.

    `repeats` counts, for each key of `request`, the leading items or characters that are left out, because the
    exchange `back` places earlier has them. Use `whole` to read the request as it was sent.
    """

    url: str
    request: Json
    status: int
    response: Any
    accepted: bool = False
    usage: Usage | None = None
    cost: float | None = None
    shared: bool = False
    digest: str = ""
    back: int = 0
    repeats: dict[str, int] = field(default_factory=dict)

    @property
    def is_billed(self) -> bool:
        """Whether it was paid for: it was accepted, or came with token counts though it was of no use."""
        return self.accepted or self.usage is not None

    @property
    def answered_by(self) -> str:
        """The model that the provider says wrote the reply, if it says."""
        reply = self.response if self.accepted and isinstance(self.response, dict) else {}
        named = reply.get("model") or reply.get("modelVersion")
        return named.strip() if isinstance(named, str) else ""

    @property
    def settings(self) -> Json:
        return {key: value for key, value in self.request.items() if key not in CONVERSATION}

    def without_conversation(self) -> "Exchange":
        return replace(self, request=self.settings, back=0, repeats={})

    def with_conversation(self, request: Json) -> "Exchange":
        """Return this exchange with its own settings, and the whole conversation of an identical request."""
        conversation = {key: request[key] for key in CONVERSATION if key in request}
        return replace(self, request=self.settings | conversation, back=0, repeats={})


@dataclass(frozen=True)
class Spending:
    """The requests, tokens and money that an episode used.

    Tokens and `cost` are as if nothing were shared; `paid` is what was. Each is None when it is unknown.
    """

    requests: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    paid: float | None

    @staticmethod
    def of(exchanges: Sequence[Exchange]) -> "Spending":
        billed = [each for each in exchanges if each.is_billed]
        requests = sum(not each.shared for each in exchanges)
        usages = [each.usage for each in billed if each.usage]
        costs = [(each.cost, each.shared) for each in billed if each.cost is not None]
        counted, priced = len(usages) == len(billed), len(costs) == len(billed)
        return Spending(
            requests,
            sum(usage.input for usage in usages) if counted else None,
            sum(usage.output for usage in usages) if counted else None,
            sum(cost for cost, _ in costs) if priced else None,
            sum(cost for cost, shared in costs if not shared) if priced else None,
        )

    @property
    def tokens(self) -> int | None:
        return None if self.input_tokens is None else self.input_tokens + (self.output_tokens or 0)


class ExchangeLog:
    """Collects an episode's exchanges without what they repeat. `size` is their bytes in a record."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.size = 0
        self._latest: dict[Hashable, tuple[int, Json]] = {}

    def add(self, conversation: Hashable, exchange: Exchange) -> None:
        """Add an exchange with a whole request. `conversation` names the one that it continues."""
        here, sent = len(self.exchanges), exchange.request
        there, before = self._latest.get(conversation, (here, {}))
        repeats = {key: count for key in CONVERSATION if (count := _repeated(before.get(key), sent.get(key)))}
        added = sent | {key: sent[key][count:] for key, count in repeats.items()}
        self.exchanges.append(replace(exchange, request=added, back=here - there, repeats=repeats))
        self.size += stored_size([added, exchange.response])
        self._latest[conversation] = here, sent


def _repeated(before: Any, now: Any) -> int:
    if isinstance(before, list) and isinstance(now, list):
        differing = (index for index, (old, new) in enumerate(zip(before, now, strict=False)) if old != new)
        return next(differing, min(len(before), len(now)))
    return len(now) if isinstance(now, str) and now == before else 0


def whole(exchanges: Sequence[Exchange], index: int) -> Exchange:
    """Return one of an episode's exchanges, with its request as it was sent."""
    exchange = exchanges[index]
    request = dict(exchange.request)
    for key, missing in exchange.repeats.items():
        pieces, at = [request[key]], index
        while missing:
            at -= exchanges[at].back
            if (repeated := exchanges[at].repeats.get(key, 0)) < missing:
                pieces.append(exchanges[at].request[key][: missing - repeated])
                missing = repeated
        request[key] = "".join(pieces[::-1]) if isinstance(request[key], str) else list(chain(*pieces[::-1]))
    return replace(exchange, request=request, back=0, repeats={})
