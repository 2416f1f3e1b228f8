"""The routes for renaming, archiving and deleting, and for disputes."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from aftermath.accounts.access import signed_in
from aftermath.api.schemas import Body, Paging, gives
from aftermath.episode_result import EpisodeResult
from aftermath.operations.deleting import Deletion
from aftermath.results.documents import described, episode_json
from aftermath.results.rates.selection import find_run
from aftermath.run_spec import MAX_SEED
from aftermath.runs.disputes import dispute, dispute_json, disputes_of, withdraw
from aftermath.runs.models import Dispute, Episode

router = Router()


class Deleted(Schema):
    deleted: bool = Field(description="False unless `yes` was given.")
    removes: list[str]
    stays: list[str] = Field([], description="Where the same text may still be read.")


class NewDispute(Body):
    comment: str


class DisputeQuery(Paging):
    run: int | None = Field(None, ge=1, le=MAX_SEED, description="Only this run's.")


class ListedDispute(Schema):
    id: int
    episode: int
    run: int
    author: str
    comment: str
    date: str


class DisputePage(Schema):
    count: int
    items: list[ListedDispute]


def deleted(request: HttpRequest, deletion: Deletion, yes: bool) -> dict[str, Any]:
    removes, stays = deletion.carry_out_as(signed_in(request)) if yes else (deletion.losses(), deletion.leftovers())
    return {"deleted": yes, "removes": removes, "stays": stays}


def _episode(episode_id: int) -> Episode:
    return get_object_or_404(described(Episode.objects.all()), pk=episode_id)


@router.get("/disputes", response=gives(DisputePage))
def list_disputes(request: HttpRequest, query: Query[DisputeQuery]) -> Any:
    """Disputes, the latest first."""
    found = disputes_of(find_run(query.run).pk if query.run else None)
    return {"count": found.count(), "items": list(map(dispute_json, found[query.offset : query.offset + query.limit]))}


@router.post("/episodes/{episode_id}/disputes", response=gives(EpisodeResult, 201))
def dispute_verdict(request: HttpRequest, episode_id: int, asked: NewDispute) -> Any:
    """Object to a verdict. The comment is shown beside it and in exports, and changes no figure."""
    dispute(_episode(episode_id), signed_in(request).username, asked.comment)
    return Status(201, episode_json(_episode(episode_id)))


@router.delete("/episodes/{episode_id}/disputes/{dispute_id}", response=gives(EpisodeResult))
def withdraw_dispute(request: HttpRequest, episode_id: int, dispute_id: int) -> Any:
    """Withdraw a dispute, as its author or an admin."""
    withdraw(get_object_or_404(Dispute, pk=dispute_id, episode=episode_id), signed_in(request))
    return episode_json(_episode(episode_id))
