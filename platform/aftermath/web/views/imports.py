import json
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.database import column_text
from aftermath.imports import drafts, reports, sabotaging, submitting
from aftermath.imports.models import FailedEpisode, Import, ImportKind
from aftermath.imports.replaying import ask_for_replay
from aftermath.runs.control import has_workers
from aftermath.runs.mediators import describe_mediators, needs_options
from aftermath.runs.models import SHARED_QUEUE, Episode
from aftermath.suites import agentdojo
from aftermath.suites.models import Suite, SuiteKind
from aftermath.suites.naming import is_list
from aftermath.web.suite_sections import sabotage_context
from aftermath.web.timeline import Timeline
from aftermath_runners.dojo import package
from aftermath_runners.mediators.stack import NONE
from aftermath_runners.record import Record
from aftermath_suites import limits
from aftermath_suites.built_in import template
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.archives import is_log_or_archive
from aftermath_suites.readers.decoding import reading_as
from aftermath_suites.readers.importers.entries import slug

Named = list[tuple[str, "UploadedFile[Any]"]]


def _chosen(request: HttpRequest, field: str) -> Named:
    return [(file.name or "upload", file) for file in request.FILES.getlist(field)]


def _folder(request: HttpRequest) -> Named:
    """Return an uploaded folder's files with their paths.

    A browser sends only each file's own name, so the page's script sends the paths beside them.
    """
    files = _chosen(request, "folder")
    try:
        paths = [str(path) for path in json.loads(request.POST.get("paths") or "[]")]
    except (ValueError, TypeError, RecursionError):
        return files
    return [(path, file) for path, (_, file) in zip(paths, files, strict=True)] if len(paths) == len(files) else files


def _visible(request: HttpRequest, import_id: int) -> Import:
    return get_object_or_404(Import.objects.visible_to(signed_in(request)), pk=import_id)


def upload_page(request: HttpRequest, error: BadInput | None = None) -> HttpResponse:
    context = {
        "problems": error.problems if error else (),
        "text": request.POST.get("text") or template(),
        "megabytes": limits.TOTAL_BYTES // limits.MB,
        "how_to_install": None if package.is_installed() else package.HOW_TO_INSTALL,
        "versions": package.VERSIONS[::-1],
        "mediators": [
            each.name
            for each in describe_mediators()
            if each.name != NONE and not (each.error or needs_options(each.name))
        ],
    }
    return render(request, "suites/upload.html", context)


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return upload_page(request)
    try:
        encoding = request.POST.get("encoding", "")
        with reading_as(encoding):
            are_traces = drafts.are_traces(given := request.FILES.getlist("file") or request.FILES.getlist("folder"))
        if are_traces:
            name = request.POST.get("name", "").strip() or slug((given[0].name or "").partition(".")[0], "traces")
            return redirect(
                drafts.ask_for(drafts.NewDraft(name=name, encoding=encoding), given, None, signed_in(request))
            )
        if "text" in request.POST:
            name, files = "suite.yaml", {"suite.yaml": column_text(request.POST["text"]).encode()}
        else:
            name, files = submitting.received([*_chosen(request, "file"), *_folder(request)])
        wishes = submitting.Wishes(
            name=request.POST.get("name", "").strip() or None, encoding=encoding or None, asks=True
        )
        return redirect(submitting.submit(name, files, signed_in(request), wishes))
    except BadInput as error:
        return upload_page(request, error)


@requires(AccountRole.MEMBER)
@require_GET
def edit(request: HttpRequest, suite_id: int) -> HttpResponse:
    suite = get_object_or_404(Suite, pk=suite_id, kind=SuiteKind.LOCAL)
    text = submitting.editable_text(suite, signed_in(request))
    fits = len(text.encode()) <= reports.EDITABLE_BYTES
    return render(request, "suites/edit.html", {"suite": suite, "text": text if fits else None})


@requires(AccountRole.MEMBER)
@require_POST
def fix(request: HttpRequest, import_id: int) -> HttpResponse:
    texts = dict(zip(request.POST.getlist("file"), request.POST.getlist("text"), strict=False))
    return redirect(submitting.resubmit(_visible(request, import_id), texts, signed_in(request)))


@requires(AccountRole.MEMBER)
@require_POST
def upload_logs(request: HttpRequest) -> HttpResponse:
    chosen = (*_chosen(request, "files"), *(each for each in _folder(request) if is_log_or_archive(each[0])))
    try:
        files = ((name, file.read()) for name, file in chosen)
        wanted = ask_for_replay(
            files, request.POST.getlist("mediators"), signed_in(request), request.POST.get("encoding", "")
        )
    except BadInput as error:
        return upload_page(request, error)
    return redirect(wanted)


@requires(AccountRole.MEMBER)
@require_POST
def add_agentdojo(request: HttpRequest) -> HttpResponse:
    package.require()
    version = agentdojo.named(agentdojo.NAMES[0], request.POST.get("version", "")).version
    return redirect(Import.objects.create(kind=ImportKind.AGENTDOJO, version=version, created_by=signed_in(request)))


@require_GET
def import_detail(request: HttpRequest, import_id: int) -> HttpResponse:
    wanted = _visible(request, import_id)
    if wanted.kind == ImportKind.DRAFT:
        return redirect(wanted)
    if wanted.kind == ImportKind.SABOTAGE:
        return render(request, "suites/sabotage.html", sabotage_context(wanted, request.GET))
    found = wanted.found
    context = {
        "import": wanted,
        "served": has_workers(SHARED_QUEUE),
        "warnings": found["warnings"],
        "question": found["question"],
        "listing": found["list"],
        "is_list": wanted.suite and is_list(wanted.suite),
        "kept_until": submitting.kept_until(wanted),
        "may_answer": wanted.is_managed_by(signed_in(request)),
    }
    if wanted.report and not found["question"]:
        context |= reports.page_context(wanted, submitting.files_of(wanted))
    return render(request, "import.html", context)


@require_GET
def failed_episode(request: HttpRequest, import_id: int, number: int) -> HttpResponse:
    failed = get_object_or_404(FailedEpisode, belongs_to=_visible(request, import_id), number=number)
    # A proof's episode belongs to no run, so it has no row.
    episode = Episode()
    episode.__dict__["record"] = Record.unpack(bytes(failed.packed))
    context: dict[str, Any] = {"import": failed.belongs_to, "timeline": Timeline(episode)}
    if failed.belongs_to.kind == ImportKind.SABOTAGE and (score := sabotaging.sabotage_json(failed.belongs_to)):
        context["miss"] = score["missed"][number - 1]
    else:
        context["problem"] = reports.Report.of(failed.belongs_to).problems[number - 1]
    return render(request, "suites/failed_episode.html", context)
