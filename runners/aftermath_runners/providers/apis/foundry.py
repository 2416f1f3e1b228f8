"""Claude on Microsoft Foundry, with a key or Entra ID."""

import os
from typing import Any

from aftermath_runners.providers.apis.anthropic_messages import AnthropicMessages
from aftermath_runners.providers.apis.azure_openai import AZURE_HOSTS, entra_tokens
from aftermath_runners.providers.dialect import Json, Provider


def _complete_url(url: str) -> str:
    resource = os.environ.get("ANTHROPIC_FOUNDRY_RESOURCE", "")
    return url or (resource and f"https://{resource}.services.ai.azure.com/anthropic")


def _client(key: str | None, url: str, options: Json) -> Any:
    import anthropic

    tokens = None if key else entra_tokens("https://ai.azure.com/.default")
    return anthropic.AnthropicFoundry(api_key=key, azure_ad_token_provider=tokens, base_url=url, **options)


FOUNDRY = Provider(
    name="foundry",
    label="Claude on Microsoft Foundry",
    dialect=AnthropicMessages(),
    sdk="anthropic",
    client=_client,
    url="",
    key_variable="ANTHROPIC_FOUNDRY_API_KEY",
    url_variable="ANTHROPIC_FOUNDRY_BASE_URL",
    priced_as="azure",
    example_url="https://RESOURCE.services.ai.azure.com/anthropic",
    complete_url=_complete_url,
    cloud=AZURE_HOSTS,
    extra="azure",
)
