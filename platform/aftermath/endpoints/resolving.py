"""Resolve the name of a model or service to its endpoint."""

import json
from typing import Any

from django.conf import settings

from aftermath import sql
from aftermath.endpoints.environment import environment_url, from_environment, usable_key
from aftermath.endpoints.models import Endpoint
from aftermath_runners.outside.services import Service
from aftermath_runners.providers import dialect
from aftermath_runners.providers.exchanges import CONVERSATION
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.retrying import Patience
from aftermath_suites.problems import BadInput
from aftermath_suites.text import encodable

_OURS = {*CONVERSATION, "model", "stream", "n", "previous_response_id", "conversation", "background"}


def check_settings(model_settings: dict[str, Any]) -> None:
    try:
        written = json.dumps(model_settings, allow_nan=False)
    except (ValueError, RecursionError):
        raise BadInput("a model's settings must be plain JSON, with finite numbers") from None
    if len(written) > 500:
        raise BadInput("a model's settings are limited to 500 characters")
    if "\\u0000" in written or encodable(plain := json.dumps(model_settings, ensure_ascii=False)) != plain:
        raise BadInput("a model's settings cannot hold a NUL or half a surrogate pair")
    if ours := sorted(model_settings.keys() & _OURS):
        raise BadInput(f"{ours[0]} cannot be given as a setting")


def stored_endpoint(agent: str) -> Endpoint | None:
    provider, _, name = agent.partition("/")
    # A worker asks this for every episode, and plain SQL says no ten times faster.
    found = sql.values(Endpoint, "id", provider=provider, name=name)
    return Endpoint.objects.filter(pk=found[0][0]).first() if found else None


def served(name: str) -> tuple[str, dict[str, Any]]:
    """Return the model that a name stands for now, and its stored settings."""
    stored = stored_endpoint(name)
    return (stored.model, stored.settings) if stored else (name.partition("/")[2], {})


def _price(stored: Endpoint) -> dialect.Price | None:
    if stored.input_price is None or stored.output_price is None:
        return None
    return dialect.Price(stored.input_price, stored.output_price)


def is_priced(agent: str) -> bool:
    provider, _, model = agent.partition("/")
    if stored := stored_endpoint(agent):
        endpoint = dialect.Endpoint(provider, stored.model, base_url=stored.base_url, price=_price(stored))
    else:
        endpoint = dialect.Endpoint(provider, model, base_url=environment_url(PROVIDERS[provider]))
    return cost(endpoint, dialect.Usage(1, 1)) is not None


def check_priced(name: str) -> None:
    """Raise BadInput for a model that a cap on cost could not hold."""
    if not is_priced(name):
        raise BadInput(f"{name} has no known price; cap its tokens, or store it as a model with prices")


def connect(stored: Endpoint, model_settings: dict[str, Any]) -> dialect.Endpoint:
    # The URL is always given, or a variable in the environment could send this key to some other host.
    url = stored.base_url or PROVIDERS[stored.provider].url
    return dialect.Endpoint(
        stored.provider,
        stored.model,
        usable_key(stored.key(), stored.agent),
        url,
        model_settings,
        _price(stored),
        share_replies=not stored.keeps_state,
        headers=stored.headers(),
        signs_in=stored.signs_in,
    )


def resolve(agent: str, model_settings: dict[str, Any], must_be_stored: bool = False) -> dialect.Endpoint:
    """Return the stored endpoint of that name, or else one made from the SDK's own environment variables.

    Raises BadInput if there is neither.
    """
    if stored := stored_endpoint(agent):
        return connect(stored, model_settings)
    if must_be_stored:
        raise BadInput(f"{agent} has been removed or renamed. Add it again under Models, and then resume.")
    return from_environment(agent, model_settings)


def service_of(agent: str) -> Service:
    """Return the stored agent service of that name, or raise BadInput."""
    if (stored := stored_endpoint(agent)) is None:
        raise BadInput(f"there is no {agent}; an admin can add an agent service under Models")
    return Service(stored.base_url, usable_key(stored.key(), agent), stored.headers())


def patience() -> Patience:
    return Patience(settings.MODEL_TIMEOUT, settings.MODEL_TRIES)
