"""What a model's tokens cost."""

from contextlib import suppress
from functools import lru_cache

from aftermath_runners.providers.dialect import Endpoint, Usage
from aftermath_runners.providers.registry import PROVIDERS


def cost(endpoint: Endpoint, usage: Usage) -> float | None:
    """Price some usage in US dollars, at the endpoint's own price or else the published one.

    None if neither is known.
    """
    if endpoint.price:
        return (usage.input * endpoint.price.input + usage.output * endpoint.price.output) / 1e6
    if not (seller := _seller(endpoint.provider, endpoint.model, endpoint.base_url)):
        return None
    import genai_prices

    used = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_1h,
    )
    try:
        return float(genai_prices.calc_price(used, endpoint.model, provider_id=seller).total_price)
    except ValueError:
        return None


@lru_cache(maxsize=256)
def _seller(provider: str, model: str, url: str | None) -> str | None:
    """Return whose published price applies: that of the service at the URL, or else the provider's."""
    import genai_prices

    nothing = genai_prices.Usage()
    with suppress(LookupError):
        return genai_prices.calc_price(nothing, model, provider_api_url=url or "").provider.id
    with suppress(LookupError):
        return genai_prices.calc_price(nothing, model, provider_id=PROVIDERS[provider].priced_as).provider.id
    return None
