import json

from django.conf import settings
from django.db import models
from django.urls import reverse

from aftermath.runs.models import Run


class Import(models.Model):
    """Work that the dashboard leaves to a worker: uploaded logs, or else a `version` of AgentDojo's suites."""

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
