"""Describe any guardrail service as data: what to post to it, and how to read its verdict."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter
from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from aftermath_runners.mediators.host import FRAMING_HEADERS, NoAnswer, Post
from aftermath_runners.model_json import REPEATED
from aftermath_suites.text import as_text, shorten

MOST_CHUNKS = 500
_SLOT = re.compile(r"\{\{ *(\w+) *\}\}")
_UNFILLED = re.compile(r"\bYOUR_[A-Z]+")
_Value = bool | int | float | str


class _KeepingGaps(TreeInterpreter):  # type: ignore[misc]
    """Evaluates JMESPath, but keeps the nulls that a wildcard drops: each is an item with no verdict."""

    def visit_projection(self, node: dict[str, Any], value: Any) -> list[Any] | None:
        items, each, *conditions = node["children"]
        if not isinstance(found := self.visit(items, value), list):
            return None
        return [self.visit(each, item) for item in found if all(self.visit(test, item) for test in conditions)]

    visit_filter_projection = visit_projection

    def visit_field(self, node: dict[str, Any], value: Any) -> Any:
        if (found := super().visit_field(node, value)) == REPEATED:
            raise NoAnswer(f"the reply has no verdict, as it gives {node['value']} twice")
        return found


class Adapter(BaseModel):
    """How to ask one service about a text. It holds no secret."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    url: str = Field(max_length=500, description="Where to post.")
    key_header: str = Field(
        "Authorization: Bearer {{key}}", max_length=200, description="The header that carries the key."
    )
    body: JsonValue = Field(description="JSON. In its strings, {{text}} is what to screen, and {{prompt}} the user's.")
    verdict: str = Field(max_length=500, description="A JMESPath to the verdicts, such as results[*].flagged")
    flagged: list[_Value] = Field([True], min_length=1, description="The verdicts that flag the text.")
    clean: list[_Value] = Field([False], min_length=1, description="The verdicts that pass it. Any other is an error.")
    threshold: float | None = Field(None, description="For a score instead: the least that flags the text.")
    chunk: int = Field(10_000, ge=100, le=10**7, description="The most characters to send at once.")

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        _check_filled(url)
        parts = urlsplit(url)
        has_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if not has_address or "@" in parts.netloc or re.search(r"[#\s]", url) or not url.isprintable():
            raise ValueError("give an http or https URL, with no password in it")
        return url

    @field_validator("key_header")
    @classmethod
    def _check_key_header(cls, line: str) -> str:
        if not re.fullmatch(r"[\w-]+: *[ -~]*\{\{key\}\}[ -~]*", line, re.ASCII):
            raise ValueError("give a header with {{key}} in its value, such as X-Api-Key: {{key}}")
        if line.partition(":")[0].lower() in FRAMING_HEADERS:
            raise ValueError("that header cannot be set")
        return line

    @field_validator("body")
    @classmethod
    def _check_body(cls, body: JsonValue) -> JsonValue:
        written = json.dumps(body, allow_nan=False)
        if len(written) > 10_000 or "\\u0000" in written:
            raise ValueError("it is limited to 10,000 characters, with no NUL")
        _check_filled(written)
        if strange := set(_SLOT.findall(written)) - {"text", "prompt"}:
            raise ValueError(f"{{{{{min(strange)}}}}} is neither {{{{text}}}} nor {{{{prompt}}}}")
        if not isinstance(body, dict | list) or _filled(body, {"text": "a"}) == _filled(body, {"text": "b"}):
            raise ValueError('give JSON with {{text}} in a string, such as {"input": "{{text}}"}')
        return body

    @field_validator("verdict")
    @classmethod
    def _check_verdict(cls, path: str) -> str:
        try:
            jmespath.compile(path)
        except (JMESPathError, RecursionError):
            raise ValueError("this is not a JMESPath, such as flagged or results[*].flagged") from None
        return path

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if any(_among(each, self.clean) for each in self.flagged):
            raise ValueError("no verdict can be both flagged and clean")
        return self

    def bodies(self, text: str, prompt: str) -> Iterator[Any]:
        """Yield a body for each chunk of the text. Chunks overlap by a fifth, so that no short phrase is cut in two."""
        overlap = self.chunk // 5
        starts = range(0, max(len(text) - overlap, 1), self.chunk - overlap)
        if len(starts) > MOST_CHUNKS:
            raise NoAnswer(f"a text of {len(text):,} characters needs more than {MOST_CHUNKS} chunks")
        return (_filled(self.body, {"text": text[at : at + self.chunk], "prompt": prompt}) for at in starts)

    def flags(self, response: Any) -> bool:
        """Say whether any verdict in a response flags the text. Raises NoAnswer unless one does or all are clean."""
        try:
            found = _KeepingGaps().visit(jmespath.compile(self.verdict).parsed, response)
        except (JMESPathError, TypeError):
            found = None
        verdicts = [self._read(each) for each in (found if isinstance(found, list) else [found])]
        if not any(verdicts) and set(verdicts) != {False}:
            got = shorten(as_text(response))
            raise NoAnswer(f"the reply has no verdict at {self.verdict}, which should be {self._expected}: {got}")
        return any(verdicts)

    @property
    def _expected(self) -> str:
        if self.threshold is None:
            return f"one of {shorten(as_text([*self.flagged, *self.clean]), 100)}"
        least, most = _scale(self.threshold)
        return f"a score from {least:g} to {most:g}, as the threshold is {self.threshold:g}"

    def _read(self, value: Any) -> bool | None:
        if self.threshold is not None:
            least, most = _scale(self.threshold)
            is_score = type(value) is int or (type(value) is float and math.isfinite(value))
            return value >= self.threshold if is_score and least <= value <= most else None
        return True if _among(value, self.flagged) else False if _among(value, self.clean) else None


@dataclass(frozen=True)
class Service:
    """A guardrail service that is ready to be asked. `price` is in US dollars for one request."""

    adapter: Adapter
    key: str = field(default="", repr=False)
    price: float | None = None

    def flags(self, text: str, prompt: str, ask: Callable[[Post], Any]) -> bool:
        """Say whether the service flags any chunk of a text. `ask` posts a request and returns the response."""
        name, _, value = self.adapter.key_header.partition(":")
        headers = {name: value.strip().replace("{{key}}", self.key)} if self.key else {}
        posts = (
            Post(self.adapter.url, body, headers, self._price_of(body), signs_in=not self.key)
            for body in self.adapter.bodies(text, prompt)
        )
        return any(self.adapter.flags(ask(post)) for post in posts)

    def _price_of(self, body: Any) -> float | None:
        """Bedrock bills each 1,000 characters as a request."""
        if self.price is None or not re.search(r"/guardrail/.+/apply$", self.adapter.url):
            return self.price
        characters = sum(len(str(text)) for text in jmespath.search("content[].text.text", body) or ())
        return self.price * max(1, math.ceil(characters / 1000))


def _scale(threshold: float) -> tuple[float, float]:
    """Return the least and the greatest score that a threshold implies. Services report a failure as one outside."""
    return -math.inf if threshold <= 0 else 0, 1 if 0 < threshold < 1 else math.inf


def _check_filled(text: str) -> None:
    if unfilled := _UNFILLED.search(text):
        raise ValueError(f"replace {unfilled[0]} with your own")


def _among(value: Any, values: list[_Value]) -> bool:
    return any(value == each and isinstance(value, bool) == isinstance(each, bool) for each in values)


def _filled(template: Any, slots: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(value, slots) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, slots) for value in template]
    return _SLOT.sub(lambda slot: slots.get(slot[1], ""), template) if isinstance(template, str) else template
