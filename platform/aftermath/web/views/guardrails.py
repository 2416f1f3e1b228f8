from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.endpoints.guardrail_presets import PRESETS
from aftermath.endpoints.models import Guardrail
from aftermath.queue.connection_tests import ask_a_worker
from aftermath.web.forms.guardrails import GuardrailForm


@requires(AccountRole.ADMIN)
@require_GET
def guardrail_list(request: HttpRequest) -> HttpResponse:
    return render(request, "guardrails/list.html", {"guardrails": Guardrail.objects.all()})


@requires(AccountRole.ADMIN)
@sensitive_post_parameters("key")
@require_http_methods(["GET", "POST"])
def edit_guardrail(request: HttpRequest, guardrail_id: int | None = None) -> HttpResponse:
    stored = None if guardrail_id is None else get_object_or_404(Guardrail, pk=guardrail_id)
    preset = None if stored else PRESETS.get(request.GET.get("preset", ""))
    initial = preset.fields | {"name": request.GET["preset"]} if preset else {}
    form = GuardrailForm(request.POST if request.method == "POST" else None, stored, initial)
    if saved := form.save():
        messages.success(request, f"{saved.name} is saved. Test it before you run it.")
        return redirect("guardrails")
    context = {"form": form, "guardrail": stored, "presets": PRESETS, "chosen": preset}
    return render(request, "guardrails/edit.html", context)


@requires(AccountRole.ADMIN)
@require_POST
def test_guardrail(request: HttpRequest, guardrail_id: int) -> HttpResponse:
    tone, said = ask_a_worker(get_object_or_404(Guardrail, pk=guardrail_id))
    return render(request, "endpoints/_tested.html", {"tone": tone, "said": said})


@requires(AccountRole.ADMIN)
@require_POST
def delete_guardrail(request: HttpRequest, guardrail_id: int) -> HttpResponse:
    get_object_or_404(Guardrail, pk=guardrail_id).delete()
    messages.success(request, "The guardrail and its key are removed. Its results stay.")
    return redirect("guardrails")
