"""Having a run reviewed after it was played."""

from aftermath.database import writing
from aftermath.endpoints.resolving import stored_endpoint
from aftermath.runs import control
from aftermath.runs.launch.launching import MODEL_CONCURRENCY, check_reviewer
from aftermath.runs.models import SHARED_QUEUE, Run, RunState
from aftermath.runs.reviews.models import Opinion, Review
from aftermath.runs.reviews.queueing import queue_reviews, retry_unanswered, reviewable
from aftermath_suites.problems import BadInput


def start_review(run: Run, reviewer: str, keys_are_here: bool, queue: str = SHARED_QUEUE) -> None:
    """Queue the reviews that a run lacks, by this model or else by its own reviewer. No episode is played."""
    if not (reviewer := reviewer.strip() or run.reviewer):
        raise BadInput(f"run {run.pk} has no reviewer yet; name a model to review it", field="reviewer")
    check_reviewer(reviewer, keys_are_here, run.max_cost)
    stored = stored_endpoint(reviewer)
    with writing():
        now = Run.objects.select_for_update(no_key=True).get(pk=run.pk)
        if now.state != RunState.CANCELLED and control.has_unplayed(run.pk):
            raise BadInput(f"run {run.pk} has episodes left to play; let it finish, or cancel it")
        if not reviewable(now).exists():
            raise BadInput(f"run {run.pk} has no judged episode to review")
        Review.objects.filter(job__run=now, opinion=Opinion.PENDING).exclude(reviewer=reviewer).delete()
        now.reviewer, now.spec = reviewer, now.spec | {"reviewer": reviewer}
        if stored:
            now.stored_models = " ".join(dict.fromkeys([*now.stored_models.split(), reviewer]))
        if not now.spec.get("concurrency"):
            now.concurrency = max(now.concurrency, stored.concurrency if stored else MODEL_CONCURRENCY)
        now.save(update_fields=["reviewer", "spec", "stored_models", "concurrency"])
        control.hold_if_cancelled(now)
        queue_reviews(now, now.episodes.all())
        retry_unanswered(now)
        control.start(now, queue)
    run.refresh_from_db()
