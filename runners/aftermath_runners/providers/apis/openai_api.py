"""OpenAI, and any server with one of its two APIs."""

from dataclasses import replace

from aftermath_runners.providers.apis.openai_responses import ChatOrResponses, OpenAiResponses, from_chat
from aftermath_runners.providers.dialect import Provider

OPENAI = Provider(
    name="openai",
    label="OpenAI, or any server with its API",
    dialect=ChatOrResponses(),
    headers=lambda key: {"Authorization": f"Bearer {key}"},
    url="https://api.openai.com/v1",
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
    priced_as="openai",
    header_variables={
        "OPENAI_ORG_ID": "OpenAI-Organization",
        "OPENAI_PROJECT_ID": "OpenAI-Project",
        "OPENAI_CUSTOM_HEADERS": "",
    },
    renamed={"max_tokens": "max_completion_tokens"},
    move=from_chat,
)
OPENAI_RESPONSES = replace(
    OPENAI, name="openai-responses", label="OpenAI's Responses API", dialect=OpenAiResponses(), renamed={}, move=None
)
