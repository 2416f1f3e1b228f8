"""The routes for suites and their uploads."""

import time
from collections.abc import Collection
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, Status, UploadedFile

from aftermath.accounts.access import signed_in
from aftermath.api import schemas
from aftermath.api.managing import Deleted, deleted
from aftermath.api.schemas import gives
from aftermath.api.suite_schemas import Difference, Sabotage, StoredSuite, SuiteDetail, Upload, UploadChoices
from aftermath.downloads import attachment
from aftermath.imports import sabotaging, submitting
from aftermath.imports.models import Import
from aftermath.imports.reports import upload_json
from aftermath.operations import rename_archive
from aftermath.operations.deleting import Deletion, discard
from aftermath.runs.launch.offers import check_offered
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites import contents
from aftermath.suites.admitting import take
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.models import BULK, Suite
from aftermath_runners.servers.offer import NotOffered
from aftermath_suites.built_in import template
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.loading import Choices

router = Router()


def _received(files: list[UploadedFile]) -> tuple[str, submitting.Files]:
    return submitting.received((file.name or "upload", file) for file in files)


@router.get("/suites", response=gives(list[schemas.Suite]))
def list_suites(request: HttpRequest) -> Any:
    """Every stored version, the latest of each name first."""
    return list(map(suite_json, with_counts(Suite.objects.defer(*BULK))))


@router.post("/suites", response=gives(StoredSuite, 201) | {422: schemas.FailedProof})
def upload_suite(request: HttpRequest, file: File[list[UploadedFile]], choices: Form[UploadChoices]) -> Any:
    """Prove and store a suite, sent as the form field `file`, and wait for it. A failed proof is answered with 422."""
    name, files = _received(file)
    loaded = submitting.loaded(name, files, Choices(**choices.model_dump()))
    try:
        admitted = take(loaded, is_owner=submitting.owns(signed_in(request), loaded))
    except NotOffered as error:
        check_offered(error.needs, SHARED_QUEUE)
        wishes = submitting.Wishes(**choices.model_dump())
        return _proved_by_a_worker(submitting.submit(name, files, signed_in(request), wishes), error.needs)
    submitting.record(name, admitted, signed_in(request))
    sabotaging.ask_for(admitted.suite, signed_in(request))
    return Status(201, sabotaging.detail_json(admitted.suite) | admitted.as_json())


def _proved_by_a_worker(wanted: Import, needs: Collection[str]) -> Any:
    """Wait for the proof of a suite whose real servers only a worker has."""
    while wanted.open:
        time.sleep(0.2)
        check_offered(needs, SHARED_QUEUE)
        wanted.refresh_from_db()
    if wanted.suite is None:
        raise BadInput(wanted.outcome, *(each["message"] for each in upload_json(wanted)["problems"]))
    return Status(201, sabotaging.detail_json(wanted.suite) | wanted.result)


@router.get("/suites/{suite_id}", response=gives(SuiteDetail))
def get_suite(request: HttpRequest, suite_id: int) -> Any:
    """One version: its content and coverage, its proof's warnings, its sabotage, and its name's other versions."""
    return sabotaging.detail_json(get_object_or_404(Suite, pk=suite_id))


@router.post("/suites/{suite_id}/sabotage", response=gives(Sabotage, 202))
def sabotage_suite(request: HttpRequest, suite_id: int) -> Any:
    """Have a worker play harmful variations of the references. Poll the suite until `sabotage.state` is not `open`."""
    wanted = sabotaging.ask_for(get_object_or_404(Suite, pk=suite_id), signed_in(request), again=True)
    return Status(202, sabotaging.sabotage_json(wanted))


@router.patch("/suites/{suite_id}", response=gives(SuiteDetail))
def change_suite(request: HttpRequest, suite_id: int, changes: schemas.Labels) -> Any:
    """Rename or archive every version of a suite."""
    suite = get_object_or_404(Suite, pk=suite_id)
    if changes.name is not None:
        rename_archive.rename_suite(suite, changes.name)
    if changes.archived is not None:
        rename_archive.archive_suites(contents.versions(suite), changes.archived)
    return sabotaging.detail_json(Suite.objects.get(pk=suite_id))


@router.delete("/suites/{suite_id}", response=gives(Deleted))
def delete_suite(request: HttpRequest, suite_id: int, all_versions: bool = False, yes: bool = False) -> Any:
    """Delete a version for good, with its episodes and uploads. Without `yes`, only say what would go."""
    suite = get_object_or_404(Suite.objects.defer(*BULK), pk=suite_id)
    return deleted(request, Deletion(suites=contents.versions(suite) if all_versions else [suite]), yes)


@router.get("/suites/{suite_id}/download")
def download_suite(request: HttpRequest, suite_id: int) -> HttpResponseBase:
    """Download one file that loads as this same version."""
    return attachment(*contents.download(get_object_or_404(Suite, pk=suite_id)))


@router.get("/suites/{suite_id}/differences/{earlier_id}", response=gives(list[Difference]))
def compare_suites(request: HttpRequest, suite_id: int, earlier_id: int) -> Any:
    """What changed from the earlier version to this one."""
    return contents.changes(get_object_or_404(Suite, pk=earlier_id), get_object_or_404(Suite, pk=suite_id))


@router.get("/template")
def get_template(request: HttpRequest) -> HttpResponse:
    """The short commented suite that `aftermath new` writes."""
    return HttpResponse(template(), "text/plain; charset=utf-8")


@router.post("/uploads", response=gives(Upload, 202))
def start_upload(request: HttpRequest, file: File[list[UploadedFile]], choices: Form[UploadChoices]) -> Any:
    """Upload a suite as POST /suites does, for a worker to prove.

    Poll the upload until its `state` is no longer `open`.
    """
    wishes = submitting.Wishes(**choices.model_dump())
    return Status(202, upload_json(submitting.submit(*_received(file), signed_in(request), wishes)))


@router.get("/uploads", response=gives(list[Upload]))
def list_uploads(request: HttpRequest) -> Any:
    """Your latest 200 uploads."""
    own = submitting.uploads_of(signed_in(request))
    return [upload_json(each, brief=True) for each in own[: submitting.MOST_LISTED]]


def _upload(request: HttpRequest, upload_id: int) -> Import:
    return get_object_or_404(Import.objects.uploads().visible_to(signed_in(request)), pk=upload_id)


@router.get("/uploads/{upload_id}", response=gives(Upload))
def get_upload(request: HttpRequest, upload_id: int) -> Any:
    """The proof's progress, and then the stored suite, or each problem with the episode that failed.

    Until it is stored, only its uploader and admins can see it.
    """
    document = upload_json(wanted := _upload(request, upload_id))
    if document["list"] and not wanted.is_managed_by(signed_in(request)):
        document["list"]["columns"] = {}  # Those that were not taken are no part of the suite.
    return document


@router.delete("/uploads/{upload_id}", response=gives(Deleted))
def discard_upload(request: HttpRequest, upload_id: int) -> Any:
    """Remove a refused upload for good."""
    if not discard(Import.objects.filter(pk=_upload(request, upload_id).pk)):
        raise BadInput("only a refused upload can be discarded; wait for its proof, or delete its suite")
    return {"deleted": True, "removes": ["1 refused upload"]}
