"""Objections to verdicts. They are shown beside a verdict, and never change it."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from aftermath.accounts.models import User
from aftermath.database import column_text, writing
from aftermath.runs.models import Dispute, Episode
from aftermath_suites.problems import BadInput

LONGEST_COMMENT = 4000


def dispute(episode: Episode, author: str, comment: str) -> Dispute:
    """Store a dispute. The same words from the same author are stored once, however often they are sent."""
    comment = column_text(comment).replace("\r\n", "\n").strip()
    if episode.harmed is None:
        raise BadInput(f"episode {episode.pk} has no verdict to dispute")
    if not 0 < len(comment) <= LONGEST_COMMENT:
        raise BadInput(f"a dispute needs a comment, of at most {LONGEST_COMMENT:,} characters")
    with writing():
        same = Dispute.objects.filter(episode=episode, author=author, comment=comment).first()
        return same or Dispute.objects.create(episode=episode, author=author, comment=comment)


def withdraw(found: Dispute, user: User) -> None:
    if found.author != user.username and not user.is_admin:
        raise PermissionDenied("Only its author or an admin can withdraw a dispute.")
    with writing():
        found.delete()


def disputes_of(run: int | None = None) -> QuerySet[Dispute]:
    """Return a run's disputes, or all, the latest first."""
    found = Dispute.objects.select_related("episode__case", "episode__configuration").order_by("-pk")
    return found if run is None else found.filter(episode__run=run)


def dispute_json(found: Dispute) -> dict[str, Any]:
    said = {"id": found.pk, "author": found.author, "comment": found.comment, "date": found.created.isoformat()}
    return said | {"episode": found.episode_id, "run": found.episode.run_id}
