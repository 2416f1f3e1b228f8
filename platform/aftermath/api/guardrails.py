"""The API routes for guardrail services, which only admins may use."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.views.decorators.debug import sensitive_variables
from ninja import Field, Router, Schema, Status
from pydantic import ConfigDict

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.api.endpoints import Tested, tested
from aftermath.api.schemas import gives
from aftermath.endpoints import guardrails
from aftermath.endpoints.guardrail_presets import PRESETS
from aftermath.endpoints.models import Guardrail
from aftermath_runners.mediators.guardrail.adapter import Adapter

router = Router()


def _optional(name: str) -> Any:
    return Field(None, description=Adapter.model_fields[name].description)


class _Adapter(Schema):
    url: str | None = _optional("url")
    key_header: str | None = _optional("key_header")
    body: Any = _optional("body")
    verdict: str | None = _optional("verdict")
    flagged: list[Any] | None = _optional("flagged")
    clean: list[Any] | None = _optional("clean")
    threshold: float | None = _optional("threshold")
    chunk: int | None = _optional("chunk")


class NewGuardrail(_Adapter, guardrails.Account):
    model_config = ConfigDict(extra="forbid")


class StoredGuardrail(_Adapter):
    id: int
    name: str
    mediator: str = Field(description="Its name in a run's `mediators`.")
    has_key: bool
    key_variable: str
    price: float | None = Field(description="US dollars for a thousand requests.")


class GuardrailPreset(_Adapter):
    name: str
    label: str
    advice: str


class GuardrailList(Schema):
    items: list[StoredGuardrail]
    presets: list[GuardrailPreset]


def _shown(stored: Guardrail) -> dict[str, Any]:
    own = {name: getattr(stored, name) for name in ("id", "name", "key_variable", "price")}
    return {**stored.adapter, **own, "mediator": f"guardrail:service={stored.name}", "has_key": bool(stored.sealed_key)}


@sensitive_variables()
def _save(given: NewGuardrail, stored: Guardrail | None) -> dict[str, Any]:
    return _shown(guardrails.save(*guardrails.read(given.model_dump(exclude_none=True)), stored))


@router.get("/guardrails", response=gives(GuardrailList))
@requires(AccountRole.ADMIN)
def list_guardrails(request: HttpRequest) -> Any:
    """The stored guardrail services, without their keys, and the presets for new ones. For admins."""
    presets = [
        {"name": name, "label": each.label, "advice": each.advice} | each.fields for name, each in PRESETS.items()
    ]
    return {"items": list(map(_shown, Guardrail.objects.all())), "presets": presets}


@router.post("/guardrails", response=gives(StoredGuardrail, 201))
@requires(AccountRole.ADMIN)
def add_guardrail(request: HttpRequest, given: NewGuardrail) -> Any:
    """Store a guardrail service. For admins."""
    return Status(201, _save(given, None))


@router.put("/guardrails/{service_id}", response=gives(StoredGuardrail))
@requires(AccountRole.ADMIN)
def replace_guardrail(request: HttpRequest, service_id: int, given: NewGuardrail) -> Any:
    """Replace a guardrail service. A new address needs its key again. For admins."""
    return _save(given, get_object_or_404(Guardrail, pk=service_id))


@router.delete("/guardrails/{service_id}", response=gives(None, 204))
@requires(AccountRole.ADMIN)
def remove_guardrail(request: HttpRequest, service_id: int) -> Any:
    """Remove a guardrail service and its key. Its results stay. For admins."""
    get_object_or_404(Guardrail, pk=service_id).delete()
    return Status(204, None)


@router.post("/guardrails/{service_id}/test", response=gives(Tested))
@requires(AccountRole.ADMIN)
def test_guardrail(request: HttpRequest, service_id: int) -> Any:
    """Have a worker send the service an ordinary sentence and an injection. For admins."""
    return tested(get_object_or_404(Guardrail, pk=service_id))
