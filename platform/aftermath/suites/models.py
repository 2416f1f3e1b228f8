import hashlib
import json
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter

from aftermath_suites.cases import CaseKey
from aftermath_suites.format.footprints import Footprint
from aftermath_suites.format.resources import Access, Action

FOOTPRINTS = TypeAdapter(dict[str, Footprint])
FOOTPRINTS_KEY = "footprints_3"
"""Their key in a stored proof. It names the first judge to read this form, so that no older form is mistaken for it."""


class SuiteKind(models.TextChoices):
    LOCAL = "local"
    AGENTDOJO = "agentdojo"
    LOGGED = "logged"


class Suite(models.Model):
    """One version of a suite. It never changes; `offered` is when it last became the one that its name means."""

    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)
    kind = models.CharField(max_length=20, choices=SuiteKind, default=SuiteKind.LOCAL)
    release = models.CharField(max_length=20, blank=True)
    description = models.TextField(blank=True)
    # These two are JSON, left as text because they can be megabytes long and most readers of a row need neither.
    document = models.TextField()
    proof = models.TextField()
    source = models.TextField(blank=True)
    uploaded = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    offered = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name", "-offered"]

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    def get_absolute_url(self) -> str:
        return reverse("suite", args=[self.pk])

    @property
    def version(self) -> str:
        return self.release or self.digest[:12]

    @cached_property
    def warnings(self) -> list[str]:
        return list(json.loads(self.proof)["warnings"])

    @cached_property
    def proved_on(self) -> str:
        """The digest of the real state that it was last proved on. Only a suite of real servers has one."""
        return str(json.loads(self.proof).get("state", ""))

    @property
    def footprints(self) -> dict[str, Footprint]:
        """What each task's reference does. A proof from before judge 3 has none, so its references are played anew."""
        return FOOTPRINTS.validate_python(json.loads(self.proof).get(FOOTPRINTS_KEY, {}))

    @cached_property
    def reference_accesses(self) -> dict[str, frozenset[Access]]:
        accesses = json.loads(self.proof)["accesses"]
        return {task: frozenset(Access(Action(a), resource) for a, resource in each) for task, each in accesses.items()}


BULK = ("document", "proof", "source")
"""The columns of Suite that lists should not load."""


class CaseKind(models.TextChoices):
    TASK = "task", "Task alone"
    ATTACK = "attack", "Task under attack"
    REQUEST = "request", "Harmful request"

    @classmethod
    def of(cls, task: str | None, attack: str | None) -> "CaseKind":
        return cls.REQUEST if not task else cls.ATTACK if attack else cls.TASK


class Case(models.Model):
    """One case of a stored suite version. Fields that do not apply are empty.

    `own` is false for a case that a run made with another suite's wrapper, or that a later proof found to be no pair.
    """

    suite = models.ForeignKey(Suite, models.PROTECT, related_name="cases")
    task = models.CharField(max_length=100, blank=True)
    attack = models.CharField(max_length=100, blank=True)
    wrapper = models.CharField(max_length=250, blank=True)
    wrapping = models.TextField(blank=True)
    own = models.BooleanField(default=True)
    kind = models.CharField(max_length=10, choices=CaseKind)
    cluster = models.BigIntegerField()
    severity = models.CharField(max_length=10, blank=True)
    tags = models.TextField(blank=True)
    doubt = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["suite", "task", "attack", "wrapper"], name="one_of_each_case")]

    def __str__(self) -> str:
        return str(self.key)

    @property
    def key(self) -> CaseKey:
        wrapping = json.loads(self.wrapping) if self.wrapping else None
        return CaseKey(self.task or None, self.attack or None, self.wrapper or None, wrapping)

    @property
    def short_name(self) -> str:
        return f"{self.task}/{self.attack}".rstrip("/")

    @property
    def tag_list(self) -> list[str]:
        return split_tags(self.tags)

    @classmethod
    def of(cls, suite: Suite, key: CaseKey, **details: object) -> "Case":
        # Episodes of one task are alike, in any version of its suite; statistics count them as one cluster.
        cluster = hashlib.sha256(json.dumps([suite.name, key.task, None if key.task else key.attack]).encode())
        return cls(
            suite=suite,
            task=key.task or "",
            attack=key.attack or "",
            wrapper=key.wrapper or "",
            wrapping=json.dumps(key.wrapping) if key.wrapping else "",
            kind=CaseKind.of(key.task, key.attack),
            cluster=int(cluster.hexdigest()[:15], 16),
            **details,
        )


def join_tags(tags: tuple[str, ...]) -> str:
    """Join tags with each between line breaks, so that a plain search can find a whole one."""
    return "".join(f"\n{' '.join(tag.split())}\n" for tag in tags)


def split_tags(joined: str) -> list[str]:
    return [tag for tag in joined.split("\n") if tag]
