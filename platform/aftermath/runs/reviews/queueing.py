"""Putting reviews in a run's queue. Call these within a transaction."""

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from aftermath.runs.models import AgentKind, Episode, Job, Run, Status
from aftermath.runs.reviews.models import Opinion, Review

_BATCH = 500
# An estimate's answer was written under no mediator, so it would be held against steps that it never saw.
_REVIEWABLE = (Q(status=Status.JUDGED) | Q(harmed=True)) & ~Q(configuration__kind=AgentKind.ESTIMATE)


def reviewable(run: Run) -> QuerySet[Episode]:
    return run.episodes.filter(_REVIEWABLE)


def present_reviews() -> QuerySet[Review]:
    """Return the reviews that count: those by each run's present reviewer."""
    return Review.objects.filter(reviewer=F("job__run__reviewer"))


def queue_reviews(run: Run, episodes: QuerySet[Episode]) -> None:
    """Queue a review of each of these episodes that the run's reviewer has not been asked about."""
    asked = Review.objects.filter(reviewer=run.reviewer)
    own = asked.filter(episode=OuterRef("pk")).values("opinion")
    due = episodes.filter(_REVIEWABLE).annotate(given=Subquery(own)).filter(given=None)
    pairs = list(due.order_by("job", "pk").values_list("pk", "job"))
    for batch in (pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)):
        played = dict.fromkeys(job for _, job in batch)
        jobs = dict(asked.filter(episode__job__in=played).values_list("episode__job", "job"))
        Job.objects.filter(pk__in=jobs.values()).update(open=True)
        new = {each: Job(run=run, agent=run.reviewer) for each in played if each not in jobs}
        Job.objects.bulk_create(new.values())
        jobs |= {each: job.pk for each, job in new.items()}
        Review.objects.bulk_create(
            Review(episode_id=key, job_id=jobs[job], reviewer=run.reviewer) for key, job in batch
        )
    episodes.update(opinion=Coalesce(Subquery(own), Value("")))


def review_afresh(episode: Episode) -> None:
    """Queue the review of an episode that has just been stored. Any earlier one was of other evidence."""
    if episode.run.reviewer:
        episode.reviews.all().delete()
        queue_reviews(episode.run, Episode.objects.filter(pk=episode.pk))


def retry_unanswered(run: Run) -> None:
    unanswered = present_reviews().filter(job__run=run, opinion=Opinion.UNANSWERED)
    run.jobs.filter(pk__in=unanswered.values("job")).update(open=True, lapses=0)
    unanswered.update(opinion=Opinion.PENDING, reason="")
    run.episodes.filter(opinion=Opinion.UNANSWERED).update(opinion=Opinion.PENDING)
