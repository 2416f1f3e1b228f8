"""The API routes for stored models. Anyone may list them, and only admins may change or test them."""

import json
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.views.decorators.debug import sensitive_variables
from ninja import Field, Router, Schema, Status

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.api.schemas import Body, gives
from aftermath.endpoints.forms import EndpointForm
from aftermath.endpoints.models import SERVICE, Endpoint, Guardrail
from aftermath.endpoints.presets import PRESETS
from aftermath.queue.connection_tests import ask_a_worker
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput, Problem

router = Router()


class _Model(Schema):
    provider: str = Field("openai", description=f"{', '.join(PROVIDERS)}, or {SERVICE} for an agent service")
    model: str = Field("", description="Required, except for an agent service, which needs `name` and `base_url`.")
    name: str = Field("", description="Its name in results, if not the model's.")
    base_url: str = Field("", description="Empty for the provider's own.")
    key_variable: str = ""
    settings: dict[str, Any] = {}
    input_price: float | None = Field(None, description="US dollars for a million tokens.")
    output_price: float | None = None
    concurrency: int = 8
    keeps_state: bool = Field(False, description="If true, its replies are never shared between episodes.")


class NewModel(_Model, Body):
    key: str = Field("", description="Never given back. Empty keeps the saved one.")
    headers: dict[str, str] = Field({}, description="Secret, like the key. Empty keeps the saved ones.")
    forget: bool = Field(False, description="Forget the saved key and headers.")


class StoredModel(_Model):
    id: int
    agent: str
    has_key: bool
    has_headers: bool

    @staticmethod
    def resolve_has_key(endpoint: Endpoint) -> bool:
        return bool(endpoint.sealed_key)

    @staticmethod
    def resolve_has_headers(endpoint: Endpoint) -> bool:
        return bool(endpoint.sealed_headers)


class ModelPreset(Schema):
    label: str
    provider: str
    base_url: str = Field(description="Replace any capitals in it.")
    advice: str


class ModelList(Schema):
    items: list[StoredModel]
    presets: list[ModelPreset]


class Tested(Schema):
    ok: bool = Field(
        description="Whether a model made a tool call, or a guardrail passed a sentence and flagged an injection."
    )
    message: str


def tested(stored: Endpoint | Guardrail) -> Tested:
    tone, said = ask_a_worker(stored)
    return Tested(ok=tone == "good", message=said)


@sensitive_variables()
def _save(given: NewModel, endpoint: Endpoint | None) -> Endpoint:
    lines = "\n".join(f"{name}: {value}" for name, value in given.headers.items())
    typed = given.model_dump() | {"settings": json.dumps(given.settings), "headers": lines}
    form = EndpointForm(typed, instance=endpoint)
    if not form.is_valid():
        said = (f"{name}: {error}".removeprefix("__all__: ") for name, each in form.errors.items() for error in each)
        named = form.errors.keys() - {"__all__"}
        raise BadInput(*map(Problem, said), field=named.pop() if len(named) == len(form.errors) == 1 else None)
    saved: Endpoint = form.save()
    return saved


@router.get("/models", response=gives(ModelList))
def list_models(request: HttpRequest) -> Any:
    """The stored models, without their secrets, and the presets for new ones.

    Give a model's `agent` among a run's `agents`. Its `base_url` and `key_variable` are empty except for admins.
    """
    found = list(Endpoint.objects.all())
    if not signed_in(request).is_admin:
        for endpoint in found:
            endpoint.base_url = endpoint.key_variable = ""
    return {"items": found, "presets": list(PRESETS.values())}


@router.post("/models", response=gives(StoredModel, 201))
@requires(AccountRole.ADMIN)
def add_model(request: HttpRequest, given: NewModel) -> Any:
    """Store a model. For admins."""
    return Status(201, _save(given, None))


@router.put("/models/{model_id}", response=gives(StoredModel))
@requires(AccountRole.ADMIN)
def replace_model(request: HttpRequest, model_id: int, given: NewModel) -> Any:
    """Replace a stored model. A new address needs its key and headers again. For admins."""
    return _save(given, get_object_or_404(Endpoint, pk=model_id))


@router.delete("/models/{model_id}", response=gives(None, 204))
@requires(AccountRole.ADMIN)
def remove_model(request: HttpRequest, model_id: int) -> Any:
    """Remove a model and its secrets. Its results stay. For admins."""
    get_object_or_404(Endpoint, pk=model_id).delete()
    return Status(204, None)


@router.post("/models/{model_id}/test", response=gives(Tested))
@requires(AccountRole.ADMIN)
def test_model(request: HttpRequest, model_id: int) -> Any:
    """Have a worker send the model one small request. For admins."""
    return tested(get_object_or_404(Endpoint, pk=model_id))
