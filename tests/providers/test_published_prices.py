from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from aftermath_runners.providers.dialect import Usage
from aftermath_runners.providers.pricing import published_cost


@pytest.mark.parametrize("usage", [Usage(1234, 56), Usage(300_000, 7, cache_read=250_000), Usage(900, 8, 100, 500)])
def test_every_listed_model_costs_what_the_price_library_says(usage):
    used = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    listed = [model.get_prices(datetime.now(UTC)) for provider in providers for model in provider.models]

    assert len(listed) > 100
    assert [published_cost(each, usage) for each in listed] == pytest.approx(
        [float(each.calc_price(used)["total_price"]) for each in listed]
    )
