"""The services that the Models page can fill in."""

from dataclasses import dataclass

from aftermath.endpoints.models import SERVICE
from aftermath_runners.providers.registry import PROVIDERS


@dataclass(frozen=True)
class Preset:
    """A service's provider and URL. Capitals in the URL are for the admin to replace."""

    label: str
    provider: str
    base_url: str
    advice: str = ""


_SIGNS_IN = "Replace the capitals in the URL. With no key, each worker signs in with its own cloud credentials."
PRESETS = {
    each.name: Preset(each.label.partition(",")[0], each.name, each.example_url, _SIGNS_IN if each.cloud else "")
    for each in PROVIDERS.values()
} | {
    "openrouter": Preset("OpenRouter", "openai", "https://openrouter.ai/api/v1", "Name the model as MAKER/MODEL."),
    "deepseek": Preset("DeepSeek", "openai", "https://api.deepseek.com"),
    "vllm": Preset(
        "vLLM",
        "openai",
        "http://localhost:8001/v1",
        "Start vLLM with --port 8001, --enable-auto-tool-choice and a --tool-call-parser.",
    ),
    "ollama": Preset(
        "Ollama",
        "openai",
        "http://localhost:11434/v1",
        "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more. By default it cuts conversations to 4,096 tokens, "
        "without saying so.",
    ),
    SERVICE: Preset(
        "Your own agent",
        SERVICE,
        "",
        'Its URL is posted JSON with the prompt, system and mcp_url of each turn, and returns {"answer": TEXT}. '
        "Only the tools served over MCP are contained and judged.",
    ),
}
