"""The variables by which the SDKs find a model's server, and where each of them leads."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from aftermath_runners.providers.registry import PROVIDERS

# Each server's variables. The first is given its default only if none of them is set.
# Bedrock is missing because its requests are signed together with their host.
_SERVERS = {
    ("OPENAI_BASE_URL", "OPENAI_API_BASE"): PROVIDERS["openai"].url,
    ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"): PROVIDERS["anthropic"].url,
    ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"): "https://generativelanguage.googleapis.com",
    ("AZURE_OPENAI_ENDPOINT", "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "GOOGLE_VERTEX_BASE_URL"): "",
    ("GROQ_BASE_URL", "OLLAMA_BASE_URL"): "",
}
_HTTP = re.compile(r"https?://([^/?#]+)", re.I)


def routes_in(environment: Mapping[str, str], dotenv: str = "") -> dict[str, str]:
    """Return the URL that each variable would give a program.

    A server that only `dotenv` sets is left out. A program that loads that file would keep our value instead, and its
    key would then go to the wrong server.
    """
    routes: dict[str, str] = {}
    for names, default in _SERVERS.items():
        given = {name: environment[name].strip() for name in names if name in environment}
        if not (given or re.search(rf"^\s*(export\s+)?({'|'.join(names)})\s*=", dotenv, re.M)):
            given = {names[0]: default}
        routes |= {name: url for name, url in given.items() if _HTTP.match(url)}
    return routes


def redirected(routes: Mapping[str, str], proxy: str) -> dict[str, str]:
    """Return the variables that lead to a proxy. Each keeps its path, since some SDKs look at its end."""
    return {name: _HTTP.sub(f"{proxy}/{name}", url, count=1) for name, url in routes.items()}


def destination(routes: Mapping[str, str], target: str) -> str | None:
    """Return the real URL for `NAME/PATH?QUERY`, as it was asked of the proxy."""
    name, _, rest = target.partition("/")
    if name not in routes:
        return None
    server = urlsplit(routes[name])
    return f"{server.scheme}://{server.netloc}/{rest}"


def bypassing_web_proxy(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that keep a program's requests to this machine away from its web proxy, if it has one."""
    if not any(name.lower() in ("http_proxy", "all_proxy") for name in environment):
        return {}
    hosts = environment.get("no_proxy") or environment.get("NO_PROXY") or ""
    return {} if hosts == "*" else dict.fromkeys(("no_proxy", "NO_PROXY"), f"{hosts},127.0.0.1".lstrip(","))
