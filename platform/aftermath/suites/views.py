from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from aftermath.accounts.access import requires
from aftermath.accounts.models import Role
from aftermath.runs.mediators import describe_mediators
from aftermath.suites.documents import with_counts
from aftermath.suites.library import ProofFailed, admit, latest_versions
from aftermath.suites.models import BULK, Suite
from aftermath_runners.dojo import package
from aftermath_runners.mediators.stack import NONE
from aftermath_suites import limits
from aftermath_suites.bundles import from_bytes
from aftermath_suites.loading import load
from aftermath_suites.problems import BadInput, Problem


def admit_upload(file: "UploadedFile[Any] | None") -> Suite:
    if file is None:
        raise BadInput("Choose a file.")
    if (file.size or 0) > limits.TOTAL_BYTES:
        raise BadInput(Problem(f"a suite is limited to {limits.TOTAL_BYTES // limits.MB} MB", file.name))
    return admit(load(from_bytes(file.name or "upload", file.read())))


@require_GET
def suite_list(request: HttpRequest) -> HttpResponse:
    return render(request, "suites/list.html", {"suites": with_counts(latest_versions())})


@require_GET
def suite_detail(request: HttpRequest, suite_id: int) -> HttpResponse:
    suite = get_object_or_404(Suite.objects.defer("document"), pk=suite_id)
    cases = suite.cases.filter(own=True).order_by("pk")
    context = {
        "suite": suite,
        "counts": with_counts([suite])[0][1],
        "page": Paginator(cases.exclude(doubt="") if request.GET.get("unproven") else cases, 50).get_page(
            request.GET.get("page")
        ),
        "versions": Suite.objects.filter(name=suite.name).exclude(pk=suite.pk).defer(*BULK),
    }
    return render(request, "suites/detail.html", context)


def upload_page(request: HttpRequest, error: BadInput | ProofFailed | None = None) -> HttpResponse:
    context = {
        "problems": error.problems if error else (),
        "proof_failed": isinstance(error, ProofFailed),
        "how_to_install": None if package.is_installed() else package.HOW_TO_INSTALL,
        "versions": package.VERSIONS[::-1],
        "mediators": [each.name for each in describe_mediators() if each.name != NONE and not each.error],
    }
    return render(request, "suites/upload.html", context)


@requires(Role.MEMBER)
@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return upload_page(request)
    try:
        suite = admit_upload(request.FILES.get("file"))
    except (BadInput, ProofFailed) as error:
        return upload_page(request, error)
    messages.success(request, f"{suite.name} passed its proof, and is stored.")
    return redirect(suite)
