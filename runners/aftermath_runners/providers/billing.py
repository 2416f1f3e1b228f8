"""Send a request to a model, and count every try that was billed against the caps."""

import secrets
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from aftermath_runners.journal import Stop
from aftermath_runners.providers.dialect import Endpoint, Json, Provider
from aftermath_runners.providers.exchanges import Exchange, ExchangeLog
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.retrying import Patience
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.transport import send


class Billing:
    """Sends an episode's requests. Each try is logged and priced, and needs the ledger's permission."""

    def __init__(self, log: ExchangeLog, ledger: Ledger, patience: Patience) -> None:
        self._log, self._ledger, self._patience = log, ledger, patience
        self._is_unsettled = False

    def send(
        self,
        endpoint: Endpoint,
        request: Json,
        read: Callable[[Json], object],
        conversation: Hashable,
        has_answered: bool,
        provider: Provider | None = None,
    ) -> Stop | None:
        """Send a request as `transport.send` does. Unless this raises or gives a Stop, call `accept` next."""
        dialect = (provider or PROVIDERS[endpoint.provider]).dialect

        def note(url: str, body: Json, status: int, response: Any) -> None:
            usage = dialect.usage(response) if isinstance(response, dict) else None
            price = cost(endpoint, usage, response) if usage else None
            self._log.add(conversation, Exchange(url, body, status, response, usage=usage, cost=price))
            self._is_unsettled = usage is not None

        def before_try() -> None:
            self._settle_failure()
            self._ledger.permit()

        try:
            stop = send(endpoint, request, read, self._patience, note, has_answered, provider, before_try)
        except Exception:
            self._settle_failure()
            raise
        if stop:
            self._settle_failure()
        return stop

    def accept(self, digest: str | None = None) -> Exchange:
        """Store the last try as the reply, and return what is stored. With no digest it is never reused."""
        return self._keep(digest, accepted=True)

    def _settle_failure(self) -> None:
        if self._is_unsettled:
            self._keep(None, accepted=False)

    def _keep(self, digest: str | None, accepted: bool) -> Exchange:
        self._is_unsettled, exchanges = False, self._log.exchanges
        exchanges[-1] = replace(exchanges[-1], accepted=accepted, digest=digest or secrets.token_hex(32))
        kept = exchanges[-1].without_conversation()
        self._ledger.keep(kept)
        return kept
