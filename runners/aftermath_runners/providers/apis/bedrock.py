"""Claude on Amazon Bedrock, with an API key or signed requests."""

import base64
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from aftermath_runners.providers.apis.anthropic_messages import AnthropicMessages
from aftermath_runners.providers.dialect import Json, Provider, Unreadable

_REGION = re.compile(r"bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.")


def _region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION", "")


def _complete_url(url: str) -> str:
    return url or (_region() and f"https://bedrock-runtime.{_region()}.amazonaws.com")


def _client(key: str | None, url: str, options: Json) -> Any:
    import anthropic
    import botocore.eventstream  # noqa: F401  Without it a reply could be paid for and not read.

    named = _REGION.search(url)
    region = named[1] if named else _region() or "us-east-1"
    client = anthropic.AnthropicBedrock(api_key=key, aws_region=region, base_url=url, **options)
    client.api_key = key  # Or it would prefer the environment's key to signing.
    return client


def _events(stream: bytes) -> Iterator[str]:
    """Yield the JSON text of each event in AWS's binary framing."""
    from botocore.eventstream import EventStreamBuffer, ParserError

    frames = EventStreamBuffer()
    try:
        # The buffer copies what is left of it after each frame, so it is fed a little at a time.
        for start in range(0, len(stream), 16_384):
            frames.add_data(stream[start : start + 16_384])
            for frame in frames:
                payload = json.loads(frame.payload)
                if kind := frame.headers.get(":exception-type"):
                    yield json.dumps({"type": "error", "error": {"type": kind, **payload}})
                else:
                    yield base64.b64decode(payload["bytes"]).decode()
    except ParserError as error:
        raise Unreadable("its stream is damaged") from error


BEDROCK = Provider(
    name="bedrock",
    label="Claude on Amazon Bedrock",
    dialect=AnthropicMessages(),
    sdk="anthropic",
    client=_client,
    url="",
    key_variable="AWS_BEARER_TOKEN_BEDROCK",
    url_variable="ANTHROPIC_BEDROCK_BASE_URL",
    priced_as="aws",
    example_url="https://bedrock-runtime.REGION.amazonaws.com",
    complete_url=_complete_url,
    account_variable="AWS_REGION",
    cloud=r"https://bedrock-runtime(-fips)?\.[a-z]+(-[a-z]+)+-\d\.amazonaws\.com(/|$)",
    extra="bedrock",
    events=_events,
)
