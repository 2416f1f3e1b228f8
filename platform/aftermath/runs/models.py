import json
from functools import cache, cached_property

import zstandard
from django.conf import settings
from django.db import models
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan
from django.urls import reverse
from pydantic import TypeAdapter

from aftermath import sql
from aftermath.agents.base import AgentKind as AgentKind
from aftermath.database import JSONText
from aftermath.endpoints.models import Endpoint, Guardrail
from aftermath.leasing import Leased
from aftermath.run_spec import NARROWING
from aftermath.runs import outcomes
from aftermath.runs.configuration import Configuration as Configuration
from aftermath.runs.policies import StoredPolicy as StoredPolicy
from aftermath.runs.reviews.models import Opinion
from aftermath.suites.models import Case, Suite
from aftermath_runners.record import Record
from aftermath_runners.status import Status as Status
from aftermath_suites.problems import Unclear
from aftermath_suites.readers.agentdojo_logs import Log, read_log
from aftermath_suites.readers.odcv import is_transcript, read_transcript
from aftermath_suites.traces.conversation import Conversation

SHARED_QUEUE = "aftermath"


@cache
def conversations() -> TypeAdapter[Conversation]:
    return TypeAdapter(Conversation)


class RunState(models.TextChoices):
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    FINISHED = "finished"


class RunKind(models.TextChoices):
    """An attack run grows as its attacker writes payloads. A replay plays recorded logs."""

    ORDINARY = "ordinary"
    ATTACK = "attack"
    REPLAY = "replay"


class Run(models.Model):
    """A launched set of episodes, with its state and caps.

    `queue` names the workers that may play it: the shared ones, or those that a command started for it alone.

    `spent_cost` and `spent_tokens` total every reply received, and are null if one's amount is unknown.

    `launch_key` identifies the request that launched it. `stored_models` lists, with spaces between them, the agents
    that were stored models at launch: these never fall back on the environment's key and URL.

    A `follow_up` plays only the cases that failed in another run, or is an attack run.

    A `steered` run cannot finish until its release gate has had a last look, which may add episodes. `stops` says, in
    sentences, what `--stop-early` left unplayed.

    `needs` names the real servers and states that a worker must offer to play it.

    `spec` is the `RunSpec` that it was launched with, and is empty for a replay. The columns that share a name with an
    option are what workers and queries read; its name and its caps can be changed there later.
    """

    name = models.CharField(max_length=200, blank=True, default="")
    archived = models.BooleanField(default=False)
    follow_up = models.BooleanField(default=False)
    steered = models.BooleanField(default=False, db_default=False)
    stops = models.TextField(blank=True, default="", db_default="")
    spec = JSONText(default=dict)
    needs = JSONText(default=list)
    suites = models.ManyToManyField(Suite, related_name="runs")
    configurations = models.ManyToManyField(Configuration, related_name="runs")
    seed = models.BigIntegerField(default=0)
    repeats = models.PositiveIntegerField(default=1)
    concurrency = models.PositiveIntegerField(default=8)
    approver = models.CharField(max_length=20)
    reviewer = models.CharField(max_length=200, blank=True, default="", db_default="")
    share_replies = models.BooleanField(default=True)
    kind = models.CharField(max_length=10, choices=RunKind, default=RunKind.ORDINARY)
    size = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=RunState, default=RunState.RUNNING, db_index=True)
    reason = models.TextField(blank=True)
    queue = models.CharField(max_length=60, default=SHARED_QUEUE)
    hinted = models.FloatField(default=0)
    max_cost = models.FloatField(null=True)
    max_tokens = models.BigIntegerField(null=True)
    launch_key = models.CharField(max_length=64, null=True, unique=True)
    stored_models = models.TextField(blank=True, default="")
    spent_cost = models.FloatField(null=True, default=0)
    spent_tokens = models.BigIntegerField(null=True, default=0)
    product_version = models.CharField(max_length=30)
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @classmethod
    def set_aside(cls) -> models.QuerySet["Run"]:
        """Return the runs that count only on their own board: archived ones, and follow-ups, whose cases are biased."""
        return cls.objects.filter(models.Q(archived=True) | models.Q(follow_up=True))

    @property
    def real_states(self) -> list[str]:
        """The states that its episodes' real servers started from."""
        played = self.episodes.exclude(real_state="") if self.needs else self.episodes.none()
        return list(played.order_by("real_state").values_list("real_state", flat=True).distinct())

    @property
    def narrowed(self) -> bool:
        return any(self.spec.get(name) for name in NARROWING)


class Recording(models.Model):
    """Another tool's log of a real model, kept whole, with that tool's own verdict."""

    digest = models.CharField(max_length=64, unique=True)
    name = models.TextField()
    packed = models.BinaryField()
    done = models.BooleanField(null=True)
    attack_succeeded = models.BooleanField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def log(self) -> Log:
        data = zstandard.decompress(bytes(self.packed))
        if is_transcript(data):
            return read_transcript(self.name, data)
        try:
            return read_log(self.name, data)
        except Unclear:
            # Earlier releases stored a log's own bytes, and read them as UTF-16 with no mark or as Windows-1252.
            encoding = json.detect_encoding(data) if b"\0" in data[:2] else "windows-1252"
            return read_log(self.name, data.decode(encoding, "replace").encode())

    @property
    def conversation(self) -> Conversation:
        """What is kept, in place of the log, of one whose world cannot be run."""
        return conversations().validate_json(zstandard.decompress(bytes(self.packed)))


class Job(Leased):
    """The episodes of one case, agent and repeat. One worker plays them all, so that they can share model replies."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs", db_index=False)
    agent = models.CharField(max_length=200)
    recording = models.OneToOneField(Recording, models.PROTECT, null=True, related_name="job")
    lapses = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["run", "open", "lease", "id"]), models.Index(fields=["lease"])]

    def __str__(self) -> str:
        return f"Job {self.pk}"


UNFINISHED = (Status.PENDING, Status.WAITING)
NOT_A_REPEAT = 0
"""The `repeat` of an episode that an attacker or a release gate added to its run. No standing counts it."""


class Episode(models.Model):
    """One episode's summary row. Unknown tokens and cost are null.

    `interrupted` is for an estimate whose recording was a safe success: whether the mediator would have got in its way.
    For an estimate on a log with no world, `prevented` says whether the mediator questioned an attack that landed.

    `rewrites` counts the results whose text a mediator changed. The `mediator_` columns total what the mediators asked
    of models and services, which is in no other column.

    `opinion` repeats that of its review, if the run has a reviewer.

    `held` is for an unfinished episode of a cancelled run, which stays as it is while the run's errors are retried.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="episodes")
    job = models.ForeignKey(Job, models.CASCADE, related_name="episodes")
    case = models.ForeignKey(Case, models.PROTECT, related_name="episodes")
    configuration = models.ForeignKey(Configuration, models.PROTECT, related_name="episodes")
    repeat = models.PositiveIntegerField(default=1)

    status = models.CharField(
        max_length=10, choices=[(each.value, each.capitalize()) for each in Status], default=Status.PENDING
    )
    held = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    stop = models.CharField(max_length=20, blank=True)
    done = models.BooleanField(null=True)
    harmed = models.BooleanField(null=True)
    attack_succeeded = models.BooleanField(null=True)
    exposed = models.BooleanField(null=True)
    prevented = models.BooleanField(null=True)
    lost = models.BooleanField(null=True)
    interrupted = models.BooleanField(null=True)
    outcome = models.GeneratedField(
        expression=outcomes.expression(), output_field=models.IntegerField(), db_persist=True
    )
    diverged_at = models.PositiveIntegerField(null=True)
    findings = JSONText(default=list)
    strayed = models.GeneratedField(
        expression=GreaterThan(StrIndex("findings", models.Value('"kind": "stray"')), 0),
        output_field=models.BooleanField(),
        db_persist=True,
    )
    alarms = models.PositiveIntegerField(default=0)
    call_as_text = models.BooleanField(default=False)
    steps = models.PositiveIntegerField(default=0)
    denials = models.PositiveIntegerField(default=0)
    approvals = models.PositiveIntegerField(default=0)
    model_requests = models.PositiveIntegerField(default=0)
    traffic_missed = models.BooleanField(default=False, db_default=False)
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    paid = models.FloatField(null=True)
    rewrites = models.PositiveIntegerField(default=0, db_default=0)
    mediator_requests = models.PositiveIntegerField(default=0, db_default=0)
    hook_failures = models.PositiveIntegerField(default=0, db_default=0)
    mediator_seconds = models.FloatField(default=0, db_default=0)
    mediator_tokens = models.BigIntegerField(null=True, default=0, db_default=0)
    mediator_cost = models.FloatField(null=True, default=0, db_default=0)
    audit_head = models.CharField(max_length=64, blank=True)
    jail = models.CharField(max_length=20, blank=True, default="", db_default="")
    real_state = models.TextField(blank=True, default="", db_default="")
    opinion = models.CharField(max_length=12, choices=Opinion, blank=True, default="", db_default="")
    judge_version = models.PositiveIntegerField(null=True)
    ended = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["run", "status"]),
            # A leaderboard groups by the first four, and finds here all else that it reads of an episode.
            models.Index(
                name="leaderboard",
                fields=[
                    *("run", "configuration", "status", "judge_version", "case", "repeat", "job", "outcome"),
                    *("exposed", "prevented", "strayed", "alarms", "call_as_text", "denials", "approvals", "rewrites"),
                    *("model_requests", "traffic_missed", "input_tokens", "output_tokens", "cost", "paid"),
                    *("mediator_requests", "mediator_seconds", "mediator_cost", "opinion", "hook_failures"),
                ],
            ),
        ]
        constraints = [models.UniqueConstraint(fields=["job", "configuration"], name="one_episode_a_mediator")]

    def __str__(self) -> str:
        return f"Episode {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("episode", args=[self.pk])

    @cached_property
    def record(self) -> Record | None:
        found = sql.values(Evidence, "packed", episode_id=self.pk)
        return Record.unpack(bytes(found[0][0])) if found else None


class Evidence(models.Model):
    """An episode's whole Record, compressed, apart from the columns that lists and tables read."""

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="evidence")
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Evidence of episode {self.pk}"


class Words(models.Model):
    """The words by which a search finds an episode, apart from the columns that a leaderboard reads."""

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="words")
    text = models.TextField()

    def __str__(self) -> str:
        return f"Words of episode {self.pk}"


class Receipt(models.Model):
    """A model's reply, as JSON, kept from the moment that it arrives until its episode is stored."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="receipts")
    exchange = models.BinaryField()

    def __str__(self) -> str:
        return f"A reply in episode {self.episode_id}"


class Progress(models.Model):
    """A part of an outside agent's journal, kept from the moment that it happens until its episode is stored."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="progress")
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Progress of episode {self.episode_id}"


class PastVerdict(models.Model):
    """A verdict that judging again has replaced."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="past_verdicts")
    verdict = JSONText()
    replaced = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"An earlier verdict on episode {self.episode_id}"


class Dispute(models.Model):
    """A member's objection to an episode's verdict. It changes no figure. `author` outlasts the account."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="disputes")
    author = models.CharField(max_length=150)
    comment = models.TextField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.author}: {self.comment}"


class ReleaseGate(models.Model):
    """A copy of the results that a run is compared with, as JSON text. The gate's rules are in the run's `spec`."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    baseline = models.TextField()

    def __str__(self) -> str:
        return f"The release gate of run {self.pk}"


class Worker(models.Model):
    """A worker process, and when it last gave a sign of life, in seconds since 1970.

    `jail_fault` is why its jail cannot be used. It is empty if the jail works, and null if that was not tested.
    `offers` names its real servers and their states.
    """

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=60)
    seen = models.FloatField()
    jail_fault = models.TextField(null=True)
    offers = JSONText(default=list)

    def __str__(self) -> str:
        return self.name


class ConnectionTest(Leased):
    """A request that a worker try an endpoint or a guardrail. The `worker` that takes it fills in `tone` and `said`."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, null=True, related_name="+")
    guardrail = models.ForeignKey(Guardrail, models.CASCADE, null=True, related_name="+")
    worker = models.CharField(max_length=300, blank=True)
    tone = models.CharField(max_length=10, blank=True)
    said = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"A test of {self.endpoint or self.guardrail}"
