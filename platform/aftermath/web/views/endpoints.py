"""The admin's pages for stored models, agent services and guardrails."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.endpoints import guardrail_presets
from aftermath.endpoints.forms import EndpointForm
from aftermath.endpoints.models import Endpoint, Guardrail
from aftermath.endpoints.presets import PRESETS
from aftermath.queue.connection_tests import ask_a_worker
from aftermath.web.forms.guardrails import GuardrailForm


@requires(AccountRole.ADMIN)
@require_GET
def endpoint_list(request: HttpRequest) -> HttpResponse:
    return render(request, "endpoints/list.html", {"endpoints": Endpoint.objects.all()})


@requires(AccountRole.ADMIN)
@require_GET
def guardrail_list(request: HttpRequest) -> HttpResponse:
    return render(request, "endpoints/guardrails.html", {"guardrails": Guardrail.objects.all()})


@requires(AccountRole.ADMIN)
@sensitive_post_parameters("key", "headers")
@require_http_methods(["GET", "POST"])
def edit_endpoint(request: HttpRequest, endpoint_id: int | None = None) -> HttpResponse:
    stored = None if endpoint_id is None else get_object_or_404(Endpoint, pk=endpoint_id)
    preset = None if stored else PRESETS.get(request.GET.get("preset", ""))
    initial = {"provider": preset.provider, "base_url": preset.base_url} if preset else {}
    form = EndpointForm(request.POST if request.method == "POST" else None, instance=stored, initial=initial)
    if form.is_valid():
        messages.success(request, f"{form.save()} is saved. Test the connection before you run it.")
        return redirect("endpoints")
    context = {"form": form, "stored": stored, "presets": PRESETS, "chosen": preset, "removal": "delete-endpoint"}
    return render(
        request, "endpoints/edit.html", context | {"noun": "an agent service" if form.is_service else "a model"}
    )


@requires(AccountRole.ADMIN)
@sensitive_post_parameters("key")
@require_http_methods(["GET", "POST"])
def edit_guardrail(request: HttpRequest, guardrail_id: int | None = None) -> HttpResponse:
    stored = None if guardrail_id is None else get_object_or_404(Guardrail, pk=guardrail_id)
    presets = guardrail_presets.PRESETS
    preset = None if stored else presets.get(request.GET.get("preset", ""))
    initial = preset.fields | {"name": request.GET["preset"]} if preset else {}
    form = GuardrailForm(request.POST if request.method == "POST" else None, stored, initial)
    if saved := form.save():
        messages.success(request, f"{saved.name} is saved. Test it before you run it.")
        return redirect("guardrails")
    context = {"form": form, "stored": stored, "presets": presets, "chosen": preset, "removal": "delete-guardrail"}
    return render(request, "endpoints/edit.html", context | {"noun": "a guardrail"})


def _stored(endpoint_id: int | None = None, guardrail_id: int | None = None) -> Endpoint | Guardrail:
    if guardrail_id is None:
        return get_object_or_404(Endpoint, pk=endpoint_id)
    return get_object_or_404(Guardrail, pk=guardrail_id)


@requires(AccountRole.ADMIN)
@require_POST
def test_connection(request: HttpRequest, **which: int) -> HttpResponse:
    tone, said = ask_a_worker(_stored(**which))
    return render(request, "endpoints/_tested.html", {"tone": tone, "said": said})


@requires(AccountRole.ADMIN)
@require_POST
def remove(request: HttpRequest, **which: int) -> HttpResponse:
    stored = _stored(**which)
    stored.delete()
    noun, page = ("model", "endpoints") if isinstance(stored, Endpoint) else ("guardrail", "guardrails")
    messages.success(request, f"The {noun} and its key are removed. Its results stay.")
    return redirect(page)
