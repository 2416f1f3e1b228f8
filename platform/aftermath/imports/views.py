import json
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import Role
from aftermath.database import column_text, writing
from aftermath.imports.models import Import, ImportKind, Upload
from aftermath.runs.control import has_workers
from aftermath.runs.launching import check_mediators
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites import agentdojo
from aftermath.suites.views import upload_page
from aftermath_runners.approvers import CAREFUL
from aftermath_runners.dojo import package
from aftermath_suites.archives import is_log_or_archive
from aftermath_suites.problems import BadInput


def _uploads(request: HttpRequest, belongs_to: Import) -> Iterator[Upload]:
    folder = request.FILES.getlist("folder")
    try:
        paths = [str(path) for path in json.loads(request.POST.get("paths") or "[]")]
    except (ValueError, TypeError, RecursionError):
        paths = []
    named = zip(paths if len(paths) == len(folder) else [file.name or "" for file in folder], folder, strict=True)
    chosen = [(file.name or "upload", file) for file in request.FILES.getlist("files")]
    for name, file in (*chosen, *(each for each in named if is_log_or_archive(each[0]))):
        yield Upload(belongs_to=belongs_to, name=column_text(name), data=file.read())


@requires(Role.MEMBER)
@require_POST
def upload_logs(request: HttpRequest) -> HttpResponse:
    mediators = request.POST.getlist("mediators")
    try:
        package.require()
        check_mediators(mediators, CAREFUL)
        with writing():
            wanted = Import.objects.create(mediators="\n".join(mediators), created_by=signed_in(request))
            if not Upload.objects.bulk_create(_uploads(request, wanted), batch_size=100):
                raise BadInput("Choose some logs: JSON files, an archive, or a folder that holds them.")
    except BadInput as error:
        return upload_page(request, error)
    return redirect(wanted)


@requires(Role.MEMBER)
@require_POST
def add_agentdojo(request: HttpRequest) -> HttpResponse:
    package.require()
    version = agentdojo.named(agentdojo.NAMES[0], request.POST.get("version", "")).version
    return redirect(Import.objects.create(kind=ImportKind.AGENTDOJO, version=version, created_by=signed_in(request)))


@require_GET
def import_detail(request: HttpRequest, import_id: int) -> HttpResponse:
    return render(
        request, "import.html", {"import": get_object_or_404(Import, pk=import_id), "served": has_workers(SHARED_QUEUE)}
    )
