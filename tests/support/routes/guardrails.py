from aftermath.endpoints import guardrails

ROUTES = {
    "api/v1/guardrails": "GET admin",
    "api/v1/guardrails/<guardrail_id>/test": "POST admin",
    "api/v1/guardrails/<guardrail_id>": "PUT admin",
    "settings/guardrails/": "GET admin",
    "settings/guardrails/new/": "GET admin",
    "settings/guardrails/<guardrail_id>/": "GET admin",
    "settings/guardrails/<guardrail_id>/test/": "POST admin",
    "settings/guardrails/<guardrail_id>/delete/": "POST admin",
}


def values(model):
    given = {"name": "g", "preset": "lakera", "url": model.base_url("openai")}
    return {"guardrail_id": guardrails.save(*guardrails.read(given)).pk}
