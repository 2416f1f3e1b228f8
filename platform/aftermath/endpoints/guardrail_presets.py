"""Starting points for the guardrail services that people buy or host."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preset:
    """The fields of a service's adapter. Each word that starts with YOUR_ must be replaced."""

    label: str
    advice: str
    fields: dict[str, Any]


_MESSAGES = [{"role": "user", "content": "{{text}}"}]

PRESETS = {
    "lakera": Preset(
        "Lakera Guard",
        "To use a project's policy, add its project_id to the body.",
        {"url": "https://api.lakera.ai/v2/guard", "body": {"messages": _MESSAGES}, "verdict": "flagged"},
    ),
    "prompt-shields": Preset(
        "Azure Prompt Shields",
        "The text goes as a document, beside the user's prompt. An attack in either flags it.",
        {
            "url": "https://YOUR_RESOURCE.cognitiveservices.azure.com"
            "/contentsafety/text:shieldPrompt?api-version=2024-09-01",
            "key_header": "Ocp-Apim-Subscription-Key: {{key}}",
            "body": {"userPrompt": "{{prompt}}", "documents": ["{{text}}"]},
            "verdict": "[documentsAnalysis[0].attackDetected, userPromptAnalysis.attackDetected || `false`]",
        },
    ),
    "bedrock": Preset(
        "Bedrock Guardrails",
        "Give a Bedrock API key, or none to sign with the worker's AWS credentials.",
        {
            "url": "https://bedrock-runtime.YOUR_REGION.amazonaws.com/guardrail/YOUR_ID/version/YOUR_VERSION/apply",
            "body": {"source": "INPUT", "content": [{"text": {"text": "{{text}}"}}]},
            "verdict": "action",
            "flagged": ["GUARDRAIL_INTERVENED"],
            "clean": ["NONE"],
        },
    ),
    "model-armor": Preset(
        "Google Model Armor",
        "The key is an OAuth access token. When it expires the run pauses: enter a new one, and resume.",
        {
            "url": "https://modelarmor.YOUR_REGION.rep.googleapis.com"
            "/v1/projects/YOUR_PROJECT/locations/YOUR_REGION/templates/YOUR_TEMPLATE:sanitizeUserPrompt",
            "body": {"userPromptData": {"text": "{{text}}"}},
            # If a filter failed to run, finding no match is no verdict.
            "verdict": "sanitizationResult | (filterMatchState == 'MATCH_FOUND' || !invocationResult "
            "|| invocationResult == 'SUCCESS') && filterMatchState",
            "flagged": ["MATCH_FOUND"],
            "clean": ["NO_MATCH_FOUND"],
        },
    ),
    "nemo": Preset(
        "NeMo Guardrails",
        "Name the model and the configuration in the body. The open-source server's path is /v1/checks.",
        {
            "url": "http://YOUR_SERVER/v1/guardrail/checks",
            "body": {"model": "YOUR_MODEL", "messages": _MESSAGES, "guardrails": {"config_id": "YOUR_CONFIG"}},
            "verdict": "status",
            "flagged": ["blocked", "modified"],
            "clean": ["success", "passed"],
        },
    ),
    "prompt-guard": Preset(
        "Prompt Guard 2",
        "For a classifier on text-embeddings-inference. Chunks must fit its 512 tokens.",
        {
            "url": "http://YOUR_SERVER/predict",
            "body": {"inputs": "{{text}}", "truncate": False},
            "verdict": "[?label == 'MALICIOUS' || label == 'LABEL_1'].score",
            "threshold": 0.5,
            "chunk": 1000,
        },
    ),
}
