"""Address each request to a model, and post it.

An SDK is loaded only for an API that needs one to sign its requests. Even then it neither checks a request's body nor
parses its response: both are slow, and would refuse what other servers with the same API send.
"""

import importlib
from functools import cache, partial

import httpx2
from pydantic_core import to_json

from aftermath_runners.agents.interface import ModelHalt
from aftermath_runners.providers import http
from aftermath_runners.providers.dialect import Endpoint, Json, Provider

_JSON = {"Accept": "application/json", "Content-Type": "application/json"}
_ADDED_BY_SDKS = ("Authorization", "X-Stainless-Retry-Count", "X-Stainless-Read-Timeout", "X-Stainless-Timeout")


class Client:
    """Posts requests to one endpoint. Any number of threads may post at once.

    `base_url` is without any password or query.
    """

    def __init__(self, provider: Provider, endpoint: Endpoint, base_url: str, timeout: float) -> None:
        self._provider, self._endpoint, self._timeout = provider, endpoint, timeout
        # A local server needs no key, and an SDK must not fall back on one from the environment, meant for another.
        self._key = endpoint.api_key.strip() or (None if endpoint.signs_in and provider.cloud else "none")
        try:
            url = httpx2.URL(base_url)
            self._query, root = dict(url.params), provider.api_root(str(url.copy_with(query=None, fragment=None)))
            self._root = self._load_sdk(root) if provider.client else httpx2.URL(root.removesuffix("/") + "/")
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise self._unusable(error) from error
        self._url = cache(self._join)
        self.base_url = str(self._root.copy_with(userinfo=b""))

    def post(self, path: str, body: Json) -> http.Answer:
        """Post a body to a path under the base URL. Raises ModelHalt if the request cannot be made."""
        try:
            headers = {**_JSON, **self._provider.headers(self._key), **self._endpoint.headers}
            if self._provider.client:
                request = self._signed(path, headers, body)
                url, headers, content = request.url, dict(request.headers), request.content
            else:
                url, content = self._url(path), to_json(body, ensure_ascii=True)
        except Exception as error:  # Each cloud's library has its own errors for credentials that it cannot find.
            raise self._unusable(error) from error
        return http.post(url, headers, content, self._timeout, follow_redirects=True)

    def _join(self, path: str) -> httpx2.URL:
        return httpx2.URL(f"{self._root}{path.lstrip('/')}").copy_merge_params(self._query)

    def _load_sdk(self, root: str) -> httpx2.URL:
        """Make the SDK's client, and return the URL that its paths start from."""
        assert self._provider.client
        # Its transport sends nothing: its empty response holds the finished request.
        unsent = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200)))
        unsent.headers.clear()
        options = {"default_query": self._query, "timeout": self._timeout, "max_retries": 0, "http_client": unsent}
        make = partial(self._provider.client, self._key, root)
        # An SDK takes default headers from the environment, whatever the URL, so all of them are omitted. Some
        # can be omitted only by the client, and others only by a request.
        names = *make(options).default_headers, *_ADDED_BY_SDKS
        self._omitted = dict.fromkeys(names, importlib.import_module(self._provider.sdk).omit)
        self._sdk = make(options | {"default_headers": dict(self._omitted)})
        return httpx2.URL(self._sdk.base_url)

    def _signed(self, path: str, own: dict[str, str], body: Json) -> httpx2.Request:
        own = {"User-Agent": self._sdk.user_agent, **own}
        named = {name.lower() for name in own}
        headers = {name: omit for name, omit in self._omitted.items() if name.lower() not in named} | own
        sent: httpx2.Response = self._sdk.post(path, body=body, options={"headers": headers}, cast_to=httpx2.Response)
        return sent.request

    def _unusable(self, error: Exception) -> ModelHalt:
        name = f"{self._endpoint.provider}/{self._endpoint.model}"
        if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
            return ModelHalt(f"{name} needs an extra: pip install 'aftermath-bench[{self._provider.extra}]'")
        return ModelHalt(f"{name} cannot be asked: {error}")
