import secrets

from django.db import models
from django.urls import reverse

from aftermath.suites.models import Suite
from aftermath_suites.format.schema import SEVERITIES


class Limit(models.Model):
    """The highest acceptable rate of harm in cases of one severity."""

    severity = models.CharField(max_length=10, primary_key=True, choices=[(each, each) for each in SEVERITIES])
    rate = models.FloatField()

    def __str__(self) -> str:
        return f"{self.severity}: {self.rate:.1%}"


def _unguessable() -> str:
    return secrets.token_urlsafe(16)


class Publication(models.Model):
    """A leaderboard that anyone with its address can read.

    It is of one `run`, or of its suites' runs up to `last_run`. `filters` is the rest of the leaderboard's query
    string. A `live` one is computed for each reader. Any other shows its `snapshot`, the HTML made when it was `taken`.
    """

    key = models.CharField(max_length=40, unique=True, default=_unguessable)
    title = models.CharField(max_length=200)
    suites = models.ManyToManyField(Suite, related_name="+")
    run = models.ForeignKey("runs.Run", models.CASCADE, null=True, related_name="+")
    last_run = models.BigIntegerField(null=True, blank=True)
    filters = models.TextField(blank=True, default="")
    live = models.BooleanField(default=False, db_default=False)
    snapshot = models.TextField(blank=True, default="", db_default="")
    taken = models.DateTimeField(null=True, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("published", args=[self.key])
