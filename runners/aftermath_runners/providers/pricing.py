"""What a model's tokens cost."""

from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from aftermath_runners.providers.dialect import Endpoint, Json, Usage
from aftermath_runners.providers.registry import PROVIDERS

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_PER_TOKEN = {"input_mtok", "output_mtok", "cache_read_mtok"}


def cost(endpoint: Endpoint, usage: Usage, response: Json | None = None) -> float | None:
    """Price some usage in US dollars, at the endpoint's own price or else the published one.

    None if neither is known. No price is published for a faster tier, which `response` or the settings may name.
    """
    if endpoint.price:
        return (usage.input * endpoint.price.input + usage.output * endpoint.price.output) / 1e6
    if _is_premium(endpoint.settings, response or {}):
        return None
    if not (model := _listed(endpoint.provider, endpoint.model, endpoint.base_url)):
        return None
    return published_cost(model.get_prices(datetime.now(UTC)), usage)


def _is_premium(settings: Json, response: Json) -> bool:
    """Whether a request ran on a dearer tier. The response overrules the settings, as a busy server falls back."""
    usage = response.get("usage")
    stated = settings | response | (usage if isinstance(usage, dict) else {})
    return any(stated.get(name) in ("priority", "fast", "ultrafast") for name in ("service_tier", "speed"))


def published_cost(prices: "ModelPrice", usage: Usage) -> float | None:
    """Price usage from a published list. Flat prices are multiplied here, since the library takes 50 times as long."""
    rates = {name: rate for name, rate in vars(prices).items() if rate is not None}
    flat = all(name.endswith(("_mtok", "searches_kcount")) and type(rate) is Decimal for name, rate in rates.items())
    if flat and rates.keys() >= _PER_TOKEN and usage.cache_read <= usage.input and not usage.cache_write:
        fresh = (usage.input - usage.cache_read) * rates["input_mtok"] + usage.output * rates["output_mtok"]
        return float((fresh + usage.cache_read * rates["cache_read_mtok"]) / 1_000_000)
    import genai_prices

    used = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_1h,
    )
    try:
        return float(prices.calc_price(used)["total_price"])
    except ValueError:
        return None


@lru_cache(maxsize=256)
def _listed(provider: str, model: str, url: str | None) -> "ModelInfo | None":
    """Find a model in the published list: that of the service at the URL, or else the provider's."""
    import genai_prices

    nothing = genai_prices.Usage()
    with suppress(LookupError):
        return genai_prices.calc_price(nothing, model, provider_api_url=url or "").model
    with suppress(LookupError):
        return genai_prices.calc_price(nothing, model, provider_id=PROVIDERS[provider].priced_as).model
    return None
