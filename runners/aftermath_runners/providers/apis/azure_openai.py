"""OpenAI's models on Azure, with a key or Entra ID."""

from collections.abc import Callable
from functools import cache
from urllib.parse import urlsplit

from aftermath_runners.providers.apis.openai_api import OPENAI
from aftermath_runners.providers.dialect import Provider

AZURE_HOSTS = r"https://[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(/|$)"


@cache
def entra_tokens(scope: str) -> Callable[[], str]:
    """Return a function that gives this machine's Entra ID token, renewed as it expires."""
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    return get_bearer_token_provider(DefaultAzureCredential(), scope)


def _api_root(url: str) -> str:
    return url if urlsplit(url).path.strip("/") else f"{url.rstrip('/')}/openai/v1"


def _headers(key: str | None) -> dict[str, str]:
    if key is None:
        return {"Authorization": f"Bearer {entra_tokens('https://cognitiveservices.azure.com/.default')()}"}
    # Addresses of the older form take a key only in the second header.
    return {"Authorization": f"Bearer {key}", "api-key": key}


AZURE = Provider(
    name="azure",
    label="Azure OpenAI",
    dialect=OPENAI.dialect,
    api_root=_api_root,
    headers=_headers,
    url="",
    key_variable="AZURE_OPENAI_API_KEY",
    url_variable="AZURE_OPENAI_ENDPOINT",
    priced_as="azure",
    example_url="https://RESOURCE.openai.azure.com/openai/v1",
    cloud=AZURE_HOSTS,
    extra="azure",
    renamed=OPENAI.renamed,
    move=OPENAI.move,
)
