"""The routes that replay logs and traces."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from aftermath.accounts.access import signed_in
from aftermath.api.schemas import gives
from aftermath.imports.models import Import, ImportKind
from aftermath.imports.replaying import ask_for_replay

router = Router()


class NewReplay(Schema):
    mediators: list[str] = Field(default_factory=list, description="Also play the calls past each, as an estimate.")
    encoding: str = Field("", description="The encoding of files that are not UTF-8, such as windows-1252.")


class Replay(Schema):
    id: int
    state: str = Field(description="open, stored or refused")
    outcome: str
    runs: list[int] = Field(description="The runs that hold its logs. Their episodes may not all be played yet.")
    problems: list[str]
    warnings: list[str]


def _described(wanted: Import) -> dict[str, Any]:
    runs = sorted(wanted.runs.values_list("pk", flat=True))
    state = "open" if wanted.open else "stored" if runs else "refused"
    told = {"outcome": wanted.outcome, "problems": wanted.problems, "warnings": wanted.found["warnings"]}
    return {"id": wanted.pk, "state": state, "runs": runs} | told


@router.post("/replays", response=gives(Replay, 202))
def start_replay(request: HttpRequest, file: File[list[UploadedFile]], asked: Form[NewReplay]) -> Any:
    """Replay logs, traces or archives of them, each sent as the field `file`. Poll until `state` is not `open`."""
    files = ((each.name or "upload", each.read()) for each in file)
    return Status(202, _described(ask_for_replay(files, asked.mediators, signed_in(request), asked.encoding)))


@router.get("/replays/{replay_id}", response=gives(Replay))
def get_replay(request: HttpRequest, replay_id: int) -> Any:
    """The runs that a replay made, and each file that it could not use."""
    return _described(get_object_or_404(Import, pk=replay_id, kind=ImportKind.LOGS))
