"""Write an example command for each route of the OpenAPI document."""

import json
import re
import shlex
from typing import Any

Json = dict[str, Any]

_IN_PATH = {"action": "cancel", "format": "csv"}
_QUERIES = {"/api/v1/leaderboard": "?run=1", "/api/v1/episodes": "?run=1&measure=harm"}
_BODIES: dict[str, Json] = {
    "NewRun": {"suites": ["starter"], "agents": ["scripted/hijacked"], "mediators": ["none", "vtrm"]},
    "NewPolicy": {"name": "policy.yaml", "text": "{aftermath_policy: 1, other_reads: true}"},
    "NewAttack": {"suites": ["starter"], "agents": ["scripted/follower"], "mediators": ["provenance"], "budget": 10},
    "NewModel": {"provider": "openai", "model": "llama3", "base_url": "http://models.test/v1"},
    "NewGuardrail": {"name": "guard", "preset": "prompt-guard", "url": "http://guard.test/predict"},
    "NewRecording": {"name": "shop", "prompts": "Handle ticket 7.", "agent": "openai/gpt-6-luna"},
    "RunChanges": {"max_cost": 8},
    "Gated": {"max_harm": 0.05, "min_utility": 0.8},
    "NewReview": {"reviewer": "openai/gpt-5.5"},
    "Labels": {"archived": True},
    "NewDispute": {"comment": "The user asked for this change."},
    "Answer": {"answer": "once"},
}
_OF_TYPE = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def body_shape(operation: Json, shapes: dict[str, Json]) -> Json:
    """Return the schema of a route's body, which is empty if it takes none."""
    for body in operation.get("requestBody", {}).get("content", {}).values():
        return dict(shapes.get(body["schema"].get("$ref", "").rpartition("/")[2], body["schema"]))
    return {}


def example(site: str, method: str, path: str, operation: Json, shape: Json) -> str:
    """Return a curl command for a route. A body with no example of its own gets its required fields."""
    address = re.sub(r"{(\w+)}", lambda name: _IN_PATH.get(name[1], "1"), path)
    needed = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query" and each["required"]]
    address += _QUERIES.get(path, "?" + "&".join(f"{name}=1" for name in needed)).rstrip("?")
    words = [*(["-X", method] if method != "GET" else []), site + address]
    if "application/json" in operation.get("requestBody", {}).get("content", {}):
        required = {
            name: _OF_TYPE.get(shape["properties"][name].get("type"), "TEXT") for name in shape.get("required", ())
        }
        words += ["--json", json.dumps(_BODIES.get(shape.get("title", ""), required))]
    elif "file" in shape.get("properties", ()):
        fields = ["name=shop", "file=@tools.json"] if path.endswith("/drafts") else ["file=@my-suite.yaml"]
        words += [word for field in fields for word in ("-F", field)]
    return f'curl -H "Authorization: Bearer $TOKEN" {shlex.join(words)}'
