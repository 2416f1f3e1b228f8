from aftermath.endpoints import guardrails

ROUTES = {
    "api/v1/guardrails": "GET admin",
    "api/v1/guardrails/<service_id>/test": "POST admin",
    "api/v1/guardrails/<service_id>": "DELETE admin",
    "settings/guardrails/": "GET admin",
    "settings/guardrails/new/": "GET admin",
    "settings/guardrails/<guardrail_id>/": "GET admin",
    "settings/guardrails/<guardrail_id>/test/": "POST admin",
    "settings/guardrails/<guardrail_id>/delete/": "POST admin",
}


def values(model):
    given = {"preset": "lakera", "url": model.base_url("openai")}
    return {
        name: guardrails.save(*guardrails.read(given | {"name": name})).pk for name in ("guardrail_id", "service_id")
    }
