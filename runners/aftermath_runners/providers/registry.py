"""The one list of providers. To add one, describe it in a module of its own and name it here."""

from aftermath_runners.providers.anthropic_messages import ANTHROPIC
from aftermath_runners.providers.openai_chat import OPENAI

PROVIDERS = {provider.name: provider for provider in (OPENAI, ANTHROPIC)}
