"""Have a provider's SDK address and sign each request, and post it.

The SDK neither checks a request's body nor parses its response: both are slow, and would refuse what other servers with
the same API send.
"""

import importlib
import json
from functools import cache, partial

import httpx2

from aftermath_runners.agents.interface import ModelHalt
from aftermath_runners.providers import http
from aftermath_runners.providers.dialect import Endpoint, Json, Provider

_JSON = {"Accept": "application/json", "Content-Type": "application/json"}
_ADDED_BY_SDKS = ("Authorization", "X-Stainless-Retry-Count", "X-Stainless-Read-Timeout", "X-Stainless-Timeout")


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
        unsent.headers.clear()
        try:
            url = httpx2.URL(base_url)
            options = {"default_query": dict(url.params), "timeout": timeout, "max_retries": 0, "http_client": unsent}
            make = partial(provider.client, self._key, str(url.copy_with(query=None, fragment=None)))
            # An SDK takes default headers from the environment, whatever the URL, so all of them are omitted. Some
            # can be omitted only by the client, and others only by a request.
            names = *make(options).default_headers, *_ADDED_BY_SDKS
            self._omitted = dict.fromkeys(names, importlib.import_module(provider.sdk).omit)
            self._sdk = make(options | {"default_headers": dict(self._omitted)})
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise self._unusable(error) from error
        self._address = cache(self._build_address) if self._key else self._build_address
        self.base_url = str(self._sdk.base_url.copy_with(userinfo=b""))

    def post(self, path: str, body: Json) -> http.Answer:
        """Post a body to a path under the base URL. Raises ModelHalt if the SDK cannot make the request."""
        if self._provider.edits_body:
            request = self._build(path, body)
            url, headers, content = request.url, dict(request.headers), request.content
        else:
            (url, headers), content = self._address(path), json.dumps(body, separators=(",", ":")).encode()
        return http.post(url, headers, content, self._timeout, follow_redirects=True)

    def _build_address(self, path: str) -> tuple[httpx2.URL, dict[str, str]]:
        """Return the URL and headers for a path. With a key they never change, and are built once."""
        request = self._build(path, {})
        written = ((name.decode(), value.decode()) for name, value in request.headers.raw)
        return request.url, {name: value for name, value in written if name != "Content-Length"}

    def _build(self, path: str, body: Json) -> httpx2.Request:
        try:
            own = {**_JSON, "User-Agent": self._sdk.user_agent, **self._provider.headers(self._key)}
            own |= self._endpoint.headers
            named = {name.lower() for name in own}
            headers = {name: omit for name, omit in self._omitted.items() if name.lower() not in named} | own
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
