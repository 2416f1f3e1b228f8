"""Adapt requests to what an endpoint has said that it does not take."""

import re

from aftermath_runners.providers.dialect import Json, Provider, tokens

_DISPENSABLE = ("temperature", "top_p", "top_k", "cache_control", "include", "stream")
_UNSUPPORTED = re.compile(r"support|deprecated|not (allowed|permitted)|only|must be verified", re.IGNORECASE)
_OTHER_API = re.compile(r"v1/responses|responses api|chatCompletion operation does not work", re.IGNORECASE)
_MOST_TOKENS = re.compile(r"max_tokens: \d+ (?:>|\\u003e) (\d{1,8})|exceeds the model limit of (\d{1,8})")


class Adaptations:
    """What one endpoint's refusals have taught. Any number of threads may use it at once."""

    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._renamed: dict[str, str | None] = {}
        self._moved = False
        self._most_tokens: int | None = None

    def apply(self, request: Json, settings: Json) -> Json:
        """Return the request as it should be sent. An output limit in the user's `settings` is never lowered."""
        # A conversation that another process began on the other API stays there.
        if self._provider.move and (self._moved or any("output" in each for each in request["messages"])):
            request = self._provider.move(request)
        if self._most_tokens and "max_tokens" in request and "max_tokens" not in settings:
            request = request | {"max_tokens": self._most_tokens}
        return {name: value for key, value in request.items() if (name := self._renamed.get(key, key))}

    def learn(self, status: int, text: str, sent: Json, settings: Json) -> bool:
        """Learn from a refusal of what was `sent`, and return whether the request is worth sending again, adapted."""
        if status in (400, 404) and self._provider.move and "messages" in sent and _OTHER_API.search(text):
            self._moved = True
            return True
        if status != 400:
            return False
        if (found := _MOST_TOKENS.search(text)) and "max_tokens" not in settings:
            if not 0 < (most := int(found[1] or found[2])) < (tokens(sent, "max_tokens") or 0):
                return False
            self._most_tokens = most
            return True
        instead: dict[str, str | None] = dict.fromkeys(_DISPENSABLE) | dict(self._provider.renamed)
        for name, other in instead.items():
            # Two of them are also ordinary words, and count only in quotes.
            pattern = rf"""['"`]{name}['"`\\]""" if name in ("include", "stream") else rf"\b{name}\b"
            named = name in sent and re.search(pattern, text)
            if named and "too large" not in text and (_UNSUPPORTED.search(text) or (other and other in text)):
                self._renamed[name] = other
                return True
        return False
