import json

from django.conf import settings
from django.db import models
from django.urls import reverse

from aftermath.runs.models import Run
from aftermath.suites.models import Suite


class ImportKind(models.TextChoices):
    LOGS = "logs"
    AGENTDOJO = "agentdojo"
    SUITE = "suite"
    BUILT_IN = "built-in"
    SABOTAGE = "sabotage"


class Import(models.Model):
    """Work that is left to a worker: logs, a suite, the built-in suites, a `version` of AgentDojo's, or sabotage."""

    kind = models.CharField(max_length=20, choices=ImportKind, default=ImportKind.LOGS)
    name = models.TextField(blank=True)
    version = models.CharField(max_length=20, blank=True)
    mediators = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    open = models.BooleanField(default=True)
    lease = models.FloatField(default=0)
    attempt = models.PositiveIntegerField(default=0)
    hinted = models.FloatField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)

    outcome = models.TextField(blank=True)
    problems = models.TextField(default="[]")
    runs = models.ManyToManyField(Run, related_name="+")
    suite = models.ForeignKey(Suite, models.SET_NULL, null=True, related_name="+")
    # Why an uploaded suite was not stored, as `imports.reports` writes it, or the score of a sabotage.
    report = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def problem_list(self) -> list[str]:
        return list(json.loads(self.problems))


class Upload(models.Model):
    """A file that waits in the database for its import, since a worker may share no disk with the dashboard."""

    belongs_to = models.ForeignKey(Import, models.CASCADE, related_name="uploads")
    name = models.TextField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name


class FailedEpisode(models.Model):
    """The episode that shows a problem of a proof, or a miss of a sabotage. `number` is that one's, from 1."""

    belongs_to = models.ForeignKey(Import, models.CASCADE, related_name="episodes")
    number = models.PositiveIntegerField()
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Problem {self.number} of import {self.belongs_to_id}"
