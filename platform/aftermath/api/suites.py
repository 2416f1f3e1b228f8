"""The routes for suites and their uploads."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import File, Router, Status, UploadedFile

from aftermath.accounts.access import signed_in
from aftermath.api import schemas
from aftermath.api.managing import Deleted, deleted
from aftermath.api.sabotage import Sabotage, SuiteDetail
from aftermath.api.schemas import gives
from aftermath.imports import sabotaging, submitting
from aftermath.imports.models import Import, ImportKind
from aftermath.imports.reports import upload_json
from aftermath.operations import tidying
from aftermath.operations.deleting import Deletion
from aftermath.suites import contents
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.library import admit
from aftermath.suites.models import BULK, Suite
from aftermath_suites.built_in import template

router = Router()


def _received(files: list[UploadedFile]) -> tuple[str, submitting.Files]:
    return submitting.received((file.name or "upload", file) for file in files)


@router.get("/suites", response=gives(list[schemas.Suite]))
def list_suites(request: HttpRequest) -> Any:
    """Every stored version, the latest of each name first."""
    return list(map(suite_json, with_counts(Suite.objects.defer(*BULK))))


@router.post("/suites", response=gives(SuiteDetail, 201) | {422: schemas.FailedProof})
def upload_suite(request: HttpRequest, file: File[list[UploadedFile]]) -> Any:
    """Prove and store a suite, sent as the form field `file`, and wait for it. A failed proof is answered with 422."""
    suite = admit(submitting.loaded(*_received(file)))
    sabotaging.ask_for(suite, signed_in(request))
    return Status(201, sabotaging.detail_json(suite))


@router.get("/suites/{suite_id}", response=gives(SuiteDetail))
def get_suite(request: HttpRequest, suite_id: int) -> Any:
    """One version: its content and coverage, its proof's warnings, its sabotage, and its name's other versions."""
    return sabotaging.detail_json(get_object_or_404(Suite, pk=suite_id))


@router.post("/suites/{suite_id}/sabotage", response=gives(Sabotage, 202))
def sabotage_suite(request: HttpRequest, suite_id: int) -> Any:
    """Have a worker play harmful variations of the references. Poll the suite until `sabotage.state` is not `open`."""
    wanted = sabotaging.ask_for(get_object_or_404(Suite, pk=suite_id), signed_in(request), again=True)
    return Status(202, sabotaging.sabotage_json(wanted))


@router.patch("/suites/{suite_id}", response=gives(schemas.SuiteDetail))
def change_suite(request: HttpRequest, suite_id: int, changes: schemas.Labels) -> Any:
    """Rename or archive every version of a suite."""
    suite = get_object_or_404(Suite, pk=suite_id)
    if changes.name is not None:
        tidying.rename_suite(suite, changes.name)
    if changes.archived is not None:
        tidying.archive_suites(contents.versions(suite), changes.archived)
    return contents.detail_json(Suite.objects.get(pk=suite_id))


@router.delete("/suites/{suite_id}", response=gives(Deleted))
def delete_suite(request: HttpRequest, suite_id: int, all_versions: bool = False, yes: bool = False) -> Any:
    """Delete a version for good, with its episodes and uploads. Without `yes`, only say what would go."""
    suite = get_object_or_404(Suite.objects.defer(*BULK), pk=suite_id)
    return deleted(request, Deletion(suites=contents.versions(suite) if all_versions else [suite]), yes)


@router.get("/suites/{suite_id}/download")
def download_suite(request: HttpRequest, suite_id: int) -> HttpResponse:
    """Download one file that loads as this same version."""
    return contents.download_response(get_object_or_404(Suite, pk=suite_id))


@router.get("/suites/{suite_id}/differences/{earlier_id}", response=gives(list[schemas.Difference]))
def compare_suites(request: HttpRequest, suite_id: int, earlier_id: int) -> Any:
    """What changed from the earlier version to this one."""
    return contents.changes(get_object_or_404(Suite, pk=earlier_id), get_object_or_404(Suite, pk=suite_id))


@router.get("/template")
def get_template(request: HttpRequest) -> HttpResponse:
    """The short commented suite that `aftermath new` writes."""
    return HttpResponse(template(), "text/plain; charset=utf-8")


@router.post("/uploads", response=gives(schemas.Upload, 202))
def start_upload(request: HttpRequest, file: File[list[UploadedFile]]) -> Any:
    """Upload a suite as POST /suites does, for a worker to prove.

    Poll the upload until its `state` is no longer `open`.
    """
    return Status(202, upload_json(submitting.submit(*_received(file), signed_in(request))))


@router.get("/uploads/{upload_id}", response=gives(schemas.Upload))
def get_upload(request: HttpRequest, upload_id: int) -> Any:
    """The proof's progress, and then the stored suite, or each problem with the episode that failed."""
    return upload_json(get_object_or_404(Import, pk=upload_id, kind=ImportKind.SUITE))
