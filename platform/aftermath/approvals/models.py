from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db import models

from aftermath.database import JSONText
from aftermath.runs.models import Episode


class Answer(models.TextChoices):
    ONCE = "once", "Allowed once"
    EPISODE = "episode", "Allowed for the episode"
    DENY = "deny", "Denied"
    REPLY = "reply", "Replied"
    EXPIRED = "expired", "Expired"


class Question(models.Model):
    """A question that an episode is waiting on.

    `request` has the `actor`, `tool`, `arguments`, `accesses` and `reason` of the call that is asked about.
    `checkpoint` is what its episode resumes from, and is dropped once it has.

    `expires` is in seconds since 1970. With `wants_reply` the agent asked in words; otherwise a mediator asks.
    """

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="questions")
    step = models.PositiveIntegerField()
    wants_reply = models.BooleanField(default=False)
    request = JSONText(db_column="content")
    checkpoint = models.BinaryField(null=True)
    asked = models.DateTimeField(auto_now_add=True)
    expires = models.FloatField()
    answer = models.CharField(max_length=10, choices=Answer, blank=True)
    reply = models.TextField(blank=True)
    answered_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    answered = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["answer", "expires"])]

    def __str__(self) -> str:
        return f"Question {self.pk}"

    @classmethod
    def unanswered(cls) -> "models.QuerySet[Question, Any]":
        """Return a subquery for the episodes with a question that expired."""
        return cls.objects.filter(answer=Answer.EXPIRED).values("episode")

    @property
    def deadline(self) -> datetime:
        return datetime.fromtimestamp(self.expires, UTC)
