from enum import StrEnum
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from aftermath.accounts.models import User
from aftermath.database import JSONText
from aftermath.leasing import Leased
from aftermath.runs.models import Run
from aftermath.suites.models import Suite


class ImportKind(StrEnum):
    LOGS = "logs"
    AGENTDOJO = "agentdojo"
    SUITE = "suite"
    BUILT_IN = "built-in"
    SABOTAGE = "sabotage"
    DRAFT = "draft"


class Imports(models.QuerySet["Import"]):
    def uploads(self) -> "Imports":
        return self.filter(kind__in=_UPLOADS)

    def refused(self) -> "Imports":
        """The uploads that have ended without a stored suite."""
        return self.uploads().filter(suite=None, open=False)

    def visible_to(self, user: User) -> "Imports":
        """Leave out other people's uploads that are not stored, unless the user is an admin."""
        if user.is_admin:
            return self
        return self.filter(~models.Q(kind__in=_UPLOADS, suite=None) | models.Q(created_by=user))


_UPLOADS = (ImportKind.SUITE, ImportKind.DRAFT)


class Import(Leased):
    """Work that is left to a worker. `imports.kinds` says what each `kind` does."""

    kind = models.CharField(max_length=20, default=ImportKind.LOGS.value)
    name = models.TextField(blank=True)
    version = models.CharField(max_length=20, blank=True)
    mediators = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    hinted = models.FloatField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)

    outcome = models.TextField(blank=True)
    problems = JSONText(default=list)
    runs = models.ManyToManyField(Run, related_name="+")
    suite = models.ForeignKey(Suite, models.SET_NULL, null=True, related_name="+")
    # Why an uploaded suite was not stored, as `imports.reports` writes it, or the score of a sabotage.
    report = JSONText(default=dict)
    # Of an uploaded suite: what the user chose; how it changed the library; and its warnings, preview or question.
    choices = JSONText(default=dict)
    change = models.CharField(max_length=20, blank=True)
    result = JSONText(default=dict)

    objects = Imports.as_manager()

    def __str__(self) -> str:
        return f"Import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("draft" if self.kind == ImportKind.DRAFT else "import", args=[self.pk])

    def is_managed_by(self, user: User) -> bool:
        return user.is_admin or self.created_by_id == user.pk

    @property
    def found(self) -> dict[str, Any]:
        """An upload's `warnings`, `list` and `question`. One from release 0.1 has only its version's warnings."""
        before = {"warnings": self.suite.warnings if self.suite else [], "list": None, "question": None}
        return before | dict(self.result)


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
