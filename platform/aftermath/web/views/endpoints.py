from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.endpoints.forms import EndpointForm
from aftermath.endpoints.models import Endpoint
from aftermath.endpoints.presets import PRESETS
from aftermath.queue.connection_tests import ask_a_worker


@requires(AccountRole.ADMIN)
@require_GET
def endpoint_list(request: HttpRequest) -> HttpResponse:
    return render(request, "endpoints/list.html", {"endpoints": Endpoint.objects.all()})


@requires(AccountRole.ADMIN)
@sensitive_post_parameters("key", "headers")
@require_http_methods(["GET", "POST"])
def edit_endpoint(request: HttpRequest, endpoint_id: int | None = None) -> HttpResponse:
    endpoint = None if endpoint_id is None else get_object_or_404(Endpoint, pk=endpoint_id)
    preset = None if endpoint else PRESETS.get(request.GET.get("preset", ""))
    initial = {"provider": preset.provider, "base_url": preset.base_url} if preset else {}
    form = EndpointForm(request.POST if request.method == "POST" else None, instance=endpoint, initial=initial)
    if form.is_valid():
        messages.success(request, f"{form.save()} is saved. Test the connection before you run it.")
        return redirect("endpoints")
    return render(
        request, "endpoints/edit.html", {"form": form, "endpoint": endpoint, "presets": PRESETS, "chosen": preset}
    )


@requires(AccountRole.ADMIN)
@require_POST
def test_endpoint(request: HttpRequest, endpoint_id: int) -> HttpResponse:
    tone, said = ask_a_worker(get_object_or_404(Endpoint, pk=endpoint_id))
    return render(request, "endpoints/_tested.html", {"tone": tone, "said": said})


@requires(AccountRole.ADMIN)
@require_POST
def delete_endpoint(request: HttpRequest, endpoint_id: int) -> HttpResponse:
    get_object_or_404(Endpoint, pk=endpoint_id).delete()
    messages.success(request, "The model and its key are removed. Its results stay.")
    return redirect("endpoints")
