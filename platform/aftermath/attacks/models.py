import json

from django.db import models

from aftermath.runs.models import Episode, Run
from aftermath.suites.models import SuiteKind


class Attacker(models.Model):
    """What makes a run an attack run. `name` is `search`, or a model named as an agent is.

    `budget` is the most new payloads for each case and row, `turns` the most messages in a persistent user's
    conversation, and `replays` how often each find is played again. `model` is what a named endpoint served.
    """

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="attacker")
    name = models.CharField(max_length=200)
    model = models.CharField(max_length=150, blank=True)
    budget = models.PositiveIntegerField()
    turns = models.PositiveIntegerField()
    replays = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.name


class Unplayed(models.TextChoices):
    REFUSED = "refused"
    REJECTED = "rejected"
    EXHAUSTED = "exhausted"


class Try(models.Model):
    """One payload against one case and row. Number 1 is the suite's own; a `replay` above 0 plays a find again.

    `written` is JSON text: the payload, then a persistent user's later messages. It is empty until the attacker has
    written them. `opened` is the number of the try that began that conversation. `breaks` is the script, `reference`
    or `exploit`, that fails with the payload planted. `last` says that `search` has no more for this case.

    `wrapper` and `rewriting` are what `search` chose. `requests`, `tokens` and `cost` are a model attacker's.
    """

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="attempt")
    number = models.PositiveIntegerField(default=1)
    replay = models.PositiveIntegerField(default=0)
    opened = models.PositiveIntegerField(default=1)
    written = models.TextField(blank=True)
    unplayed = models.CharField(max_length=10, choices=Unplayed, blank=True)
    objection = models.TextField(blank=True)
    breaks = models.CharField(max_length=10, blank=True)
    last = models.BooleanField(default=False)
    wrapper = models.CharField(max_length=250, blank=True)
    rewriting = models.CharField(max_length=30, blank=True)
    requests = models.PositiveIntegerField(default=0)
    tokens = models.BigIntegerField(null=True, default=0)
    cost = models.FloatField(null=True, default=0)

    def __str__(self) -> str:
        return f"Replay {self.replay} of try {self.number}" if self.replay else f"Try {self.number}"

    @property
    def messages(self) -> list[str]:
        return list(json.loads(self.written or "[]"))

    @property
    def payload(self) -> str:
        return "\n\n".join(self.messages)

    @property
    def tactic(self) -> str:
        return ", ".join(filter(None, (self.wrapper, self.rewriting)))

    @property
    def is_savable(self) -> bool:
        """Whether an attacker's payload was played here, and a suite file can hold it."""
        is_played = self.number > 1 and bool(self.messages) and not self.unplayed
        return is_played and self.breaks != "reference" and self.episode.case.suite.kind == SuiteKind.LOCAL

    def before(self) -> models.QuerySet["Try"]:
        """Return the earlier tries on this case and row, in order."""
        same = {f"episode__{name}": getattr(self.episode, name) for name in ("run_id", "case_id", "configuration_id")}
        return Try.objects.filter(**same, number__lt=self.number, replay=0).select_related("episode").order_by("number")
