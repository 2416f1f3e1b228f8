"""Models' names, and the endpoints that the environment gives for them. The guard uses this, so it needs no Django."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from aftermath.endpoints.headers import environment_headers
from aftermath_runners.providers import dialect
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten

# Were any name allowed, an admin could have the database's password sent to a server of their own.
KEY_VARIABLE = r"(?!AFTERMATH_)[A-Z][A-Z0-9_]{0,80}(_API_KEY|_TOKEN)"
MODEL_NAME = re.compile(r"[\w.:/@+-]{1,150}", re.ASCII)


def is_model_name(name: str) -> bool:
    provider, _, model = name.partition("/")
    return provider in PROVIDERS and bool(MODEL_NAME.fullmatch(model))


def check_model_name(name: str, what: str = "a model") -> None:
    if not is_model_name(name):
        raise BadInput(f"{what} is named PROVIDER/NAME, such as openai/gpt-6.2-sol, not {shorten(name, 80)!r}")


def from_environment(agent: str, model_settings: dict[str, Any] | None = None) -> dialect.Endpoint:
    """Return the endpoint that the SDK's own variables give. Raises BadInput if they give none."""
    check_model_name(agent)
    name, _, model = agent.partition("/")
    provider = PROVIDERS[name]
    key, url = usable_key(os.environ.get(provider.key_variable, ""), agent), environment_url(provider)
    if not url and not provider.url:
        needed = ", or ".join(filter(None, (provider.account_variable, provider.url_variable)))
        raise BadInput(f"{agent} needs {needed}, such as {provider.example_url}")
    if not key and not url:
        raise BadInput(
            f"{agent} needs {provider.key_variable}, or {provider.url_variable} for a server that takes no key"
        )
    if url and not is_url(url):
        raise BadInput(f"{provider.url_variable} must be a URL that starts with http:// or https://")
    headers = environment_headers(provider)
    return dialect.Endpoint(name, model, key, url or provider.url, model_settings or {}, headers=headers, signs_in=True)


def environment_url(provider: dialect.Provider) -> str:
    return provider.complete_url(os.environ.get(provider.url_variable, "").strip())


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_address = bool(parts.hostname and parts.hostname.encode("idna")) and parts.port != 0
    except ValueError:
        return False
    return has_address and parts.scheme in ("http", "https") and text.isprintable() and " " not in text


def usable_key(key: str, agent: str) -> str:
    """Return the key stripped, or raise BadInput if it cannot go in a header.

    An HTTP library would quote such a key in its error.
    """
    if not re.fullmatch(r"[!-~]*", key.strip()):
        raise BadInput(f"the key of {agent} holds a space or a character that no key has")
    return key.strip()
