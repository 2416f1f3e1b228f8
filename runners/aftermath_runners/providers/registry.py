"""The one list of providers. To add one, describe it in a module of its own and name it here."""

from aftermath_runners.providers.apis.anthropic_messages import ANTHROPIC
from aftermath_runners.providers.apis.azure_openai import AZURE
from aftermath_runners.providers.apis.bedrock import BEDROCK
from aftermath_runners.providers.apis.foundry import FOUNDRY
from aftermath_runners.providers.apis.gemini import GEMINI
from aftermath_runners.providers.apis.openai_api import OPENAI, OPENAI_RESPONSES
from aftermath_runners.providers.apis.vertex import VERTEX

PROVIDERS = {
    provider.name: provider
    for provider in (OPENAI, ANTHROPIC, OPENAI_RESPONSES, AZURE, GEMINI, BEDROCK, VERTEX, FOUNDRY)
}
