"""What a model's tokens cost."""

from aftermath_runners.providers.dialect import Endpoint, Usage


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
