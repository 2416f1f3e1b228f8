"""Gemini, through the OpenAI-compatible API that Google serves for it."""

from aftermath_runners.providers.apis.openai_api import OPENAI
from aftermath_runners.providers.apis.openai_chat import OpenAiChat
from aftermath_runners.providers.dialect import Provider

GEMINI = Provider(
    name="gemini",
    label="Gemini",
    dialect=OpenAiChat(),
    headers=OPENAI.headers,
    url="https://generativelanguage.googleapis.com/v1beta/openai",
    key_variable="GEMINI_API_KEY",
    url_variable="GEMINI_BASE_URL",
    priced_as="google",
)
