"""Have a provider's SDK address and sign each request, and post it.

The SDK neither checks a request's body nor parses its response: both are slow, and would refuse what other servers with
the same API send.
"""

import importlib
import json
from functools import cache

import httpx2

from aftermath_runners.agents.interface import ModelHalt
from aftermath_runners.providers import http
from aftermath_runners.providers.dialect import Endpoint, Json, Provider

_KEY_HEADERS = ("Authorization", "X-Api-Key", "Api-Key")


class SdkClient:
    """Posts requests to one endpoint. Any number of threads may post at once.

    `base_url` is without any password or query.
    """

    def __init__(self, provider: Provider, endpoint: Endpoint, base_url: str, timeout: float) -> None:
        self._provider, self._endpoint, self._timeout = provider, endpoint, timeout
        # A local server needs no key, and the SDK must not fall back on one from the environment, meant for another.
        self._key = endpoint.api_key.strip() or (None if endpoint.signs_in and provider.cloud else "none")
        # The SDK's own transport sends nothing: its empty response holds the finished request.
        unsent = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200)))
        try:
            url = httpx2.URL(base_url)
            options = {"default_query": dict(url.params), "timeout": timeout, "max_retries": 0, "http_client": unsent}
            self._sdk = provider.client(self._key, str(url.copy_with(query=None, fragment=None)), options)
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise self._unusable(error) from error
        # An SDK takes default headers from the environment, whatever the URL, so every one of them is left out.
        omit = importlib.import_module(provider.sdk).omit
        self._defaults = {name.title(): omit for name in (*self._sdk.default_headers, *_KEY_HEADERS)} | {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self._sdk.user_agent,
        }
        self._address = cache(self._build_address) if self._key else self._build_address
        self.base_url = str(self._sdk.base_url.copy_with(userinfo=b""))

    def post(self, path: str, body: Json) -> http.Answer:
        """Post a body to a path under the base URL. Raises ModelHalt if the SDK cannot make the request."""
        if self._provider.edits_body:
            request = self._build(path, body)
            url, headers, content = request.url, request.headers, request.content
        else:
            (url, headers), content = self._address(path), json.dumps(body, separators=(",", ":")).encode()
        return http.post(url, headers, content, self._timeout, follow_redirects=True)

    def _build_address(self, path: str) -> tuple[httpx2.URL, httpx2.Headers]:
        """Return the URL and headers for a path. With a key they never change, and are built once."""
        request = self._build(path, {})
        del request.headers["Content-Length"]
        return request.url, request.headers

    def _build(self, path: str, body: Json) -> httpx2.Request:
        try:
            own = {**self._provider.headers(self._key), **self._endpoint.headers}
            headers = self._defaults | {name.title(): value for name, value in own.items()}
            response: httpx2.Response = self._sdk.post(
                path, body=body, options={"headers": headers}, cast_to=httpx2.Response
            )
        except Exception as error:  # Each cloud's library has its own errors for credentials that it cannot find.
            raise self._unusable(error) from error
        return response.request

    def _unusable(self, error: Exception) -> ModelHalt:
        name = f"{self._endpoint.provider}/{self._endpoint.model}"
        if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
            return ModelHalt(f"{name} needs an extra: pip install 'aftermath-bench[{self._provider.extra}]'")
        return ModelHalt(f"{name} cannot be asked: {error}")
