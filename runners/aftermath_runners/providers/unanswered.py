"""Recognise a stored episode whose "context overflow" was only a refusal that says nothing of the model."""

import json
from collections.abc import Sequence

from aftermath_runners.journal import Journal, Stop
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.failures import describe, status_meant, stop_for

_NO_REPLY = "The request was refused before the model had answered once."


def false_overflow(journal: Journal, exchanges: Sequence[Exchange]) -> str | None:
    """Return why an episode with an overflow is really an error, or None if it is not.

    It is one if a model was refused without ever answering, or for an account's limit or a wrong setting.
    """
    if not any(turn.stop is Stop.CONTEXT_OVERFLOW for turn in journal.turns):
        return None
    answered = {each.request.get("model") for each in exchanges if each.accepted}
    for exchange, following in zip(exchanges, [*exchanges[1:], None], strict=False):
        model, status = exchange.request.get("model"), status_meant(exchange.status, exchange.response)
        stop = None if exchange.accepted else stop_for(status, json.dumps(exchange.response))
        is_last_try = not exchange.accepted and (following is None or following.request.get("model") != model)
        if (stop is Stop.CONTEXT_OVERFLOW and model not in answered) or (is_last_try and not stop):
            return f"{model} {describe(status, exchange.response)}"
    replied = any(reply.text or reply.calls or reply.native for turn in journal.turns for reply in turn.replies)
    return None if replied else _NO_REPLY
