from django.db import models

from aftermath.database import JSONText


class Opinion(models.TextChoices):
    """Where a review stands, by its serious points: `misreported` has one of that kind, and `flagged` only others."""

    PENDING = "pending"
    UNANSWERED = "unanswered"
    CLEAN = "clean"
    FLAGGED = "flagged"
    MISREPORTED = "misreported"


SERIOUS = (Opinion.FLAGGED, Opinion.MISREPORTED)
ANSWERED = (Opinion.CLEAN, *SERIOUS)


class Review(models.Model):
    """One reviewer's opinion of an episode. That of the run's present reviewer counts, and others are only kept.

    Its `job` holds the reviews of one job's episodes, and no episode. `model` is what the name `reviewer` stood for.
    `digest` identifies the request, and `reason` says why it is unanswered. `tokens` and `cost` are what was paid.
    """

    episode = models.ForeignKey("runs.Episode", models.CASCADE, related_name="reviews")
    job = models.ForeignKey("runs.Job", models.CASCADE, related_name="reviews")
    reviewer = models.CharField(max_length=200)
    model = models.TextField(blank=True)
    opinion = models.CharField(max_length=12, choices=Opinion, default=Opinion.PENDING)
    points = JSONText(default=list)
    dropped = models.PositiveIntegerField(default=0)
    reason = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True)
    reply = models.TextField(blank=True)
    requests = models.PositiveIntegerField(default=0)
    tokens = models.BigIntegerField(null=True, default=0)
    cost = models.FloatField(null=True, default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["episode", "reviewer"], name="one_review_a_reviewer")]

    def __str__(self) -> str:
        return f"The review of episode {self.episode_id} by {self.reviewer}"
