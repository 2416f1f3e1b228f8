"""Claude on Microsoft Foundry, with a key or Entra ID."""

import os

from aftermath_runners.providers.apis.anthropic_messages import API_VERSION, AnthropicMessages
from aftermath_runners.providers.apis.azure_openai import AZURE_HOSTS, entra_tokens
from aftermath_runners.providers.dialect import Provider


def _complete_url(url: str) -> str:
    resource = os.environ.get("ANTHROPIC_FOUNDRY_RESOURCE", "")
    return url or (resource and f"https://{resource}.services.ai.azure.com/anthropic")


def _headers(key: str | None) -> dict[str, str]:
    if key is None:
        return {**API_VERSION, "Authorization": f"Bearer {entra_tokens('https://ai.azure.com/.default')()}"}
    return {**API_VERSION, "x-api-key": key, "api-key": key}


FOUNDRY = Provider(
    name="foundry",
    label="Claude on Microsoft Foundry",
    dialect=AnthropicMessages(),
    headers=_headers,
    url="",
    key_variable="ANTHROPIC_FOUNDRY_API_KEY",
    url_variable="ANTHROPIC_FOUNDRY_BASE_URL",
    priced_as="azure",
    example_url="https://RESOURCE.services.ai.azure.com/anthropic",
    complete_url=_complete_url,
    account_variable="ANTHROPIC_FOUNDRY_RESOURCE",
    cloud=AZURE_HOSTS,
    extra="azure",
)
