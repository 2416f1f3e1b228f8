"""The routes that draft a suite."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from aftermath.accounts.access import signed_in
from aftermath.api import schemas
from aftermath.api.schemas import gives
from aftermath.imports import drafts, recording_requests
from aftermath.suites.library import find

router = Router()


class Draft(Schema):
    id: int
    state: str = Field(description="open, stored or refused")
    suite: schemas.Suite | None
    notes: list[str] = Field(description="What was guessed or left out.")
    text: str | None = Field(description="The suite as YAML.")
    problems: list[str]


@router.post("/drafts", response=gives(Draft, 202))
def start_draft(request: HttpRequest, asked: Form[drafts.NewDraft], file: File[UploadedFile | None] = None) -> Any:
    """Draft a suite from traces or lists of tools, each sent as the field `file`. Poll until `state` is not `open`."""
    suite = find(asked.suite) if asked.suite else None
    wanted = drafts.ask_for(asked, request.FILES.getlist("file"), suite, signed_in(request))
    return Status(202, drafts.draft_json(wanted))


@router.post("/recordings", response=gives(Draft, 202))
def start_recording(request: HttpRequest, asked: recording_requests.NewRecording) -> Any:
    """Play prompts on real servers that a worker offers, and write a suite from them. Poll it as a draft."""
    return Status(202, drafts.draft_json(recording_requests.ask_for(asked, signed_in(request))))


@router.get("/drafts/{draft_id}", response=gives(Draft))
def get_draft(request: HttpRequest, draft_id: int) -> Any:
    """A draft's stored suite with what was guessed, or why there is none."""
    return drafts.draft_json(get_object_or_404(drafts.visible_to(signed_in(request)), pk=draft_id))
