"""Claude on Google's Vertex AI, with an access token or the application's default credentials."""

import os
import re
from typing import Any

from aftermath_runners.providers.apis.anthropic_messages import AnthropicMessages
from aftermath_runners.providers.dialect import Json, Provider

_PLACE = re.compile(r"(.+)/projects/([^/]+)/locations/([^/]+)/?")
_EXAMPLE = "https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global"
_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


def _complete_url(url: str) -> str:
    project, region = os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID"), os.environ.get("CLOUD_ML_REGION") or "global"
    if not project or "/projects/" in url:
        return url
    server = url.rstrip("/") or f"https://{_HOSTS.get(region, f'{region}-aiplatform')}.googleapis.com/v1"
    return f"{server}/projects/{project}/locations/{region}"


def _client(key: str | None, url: str, options: Json) -> Any:
    import anthropic

    if not (place := _PLACE.fullmatch(url)):
        raise ValueError(f"its URL must name a project and a location, as in {_EXAMPLE}")
    return anthropic.AnthropicVertex(
        access_token=key, base_url=place[1], project_id=place[2], region=place[3], **options
    )


VERTEX = Provider(
    name="vertex",
    label="Claude on Google Vertex AI",
    dialect=AnthropicMessages(),
    sdk="anthropic",
    client=_client,
    url="",
    key_variable="VERTEX_ACCESS_TOKEN",
    url_variable="ANTHROPIC_VERTEX_BASE_URL",
    priced_as="google",
    example_url=_EXAMPLE,
    complete_url=_complete_url,
    account_variable="ANTHROPIC_VERTEX_PROJECT_ID",
    cloud=r"https://([a-z0-9-]+-)?aiplatform(\.(us|eu)\.rep)?\.googleapis\.com/",
    extra="vertex",
)
