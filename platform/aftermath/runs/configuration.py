"""The stored agent, mediator and settings behind a leaderboard's row. `runs.models` exports the class."""

import json
from copy import copy
from typing import Any

from django.db import models

from aftermath.agents.base import LEAD, Agent, AgentKind
from aftermath.agents.registry import parse
from aftermath.database import JSONText
from aftermath.runs.secret_options import without_secrets
from aftermath_runners.approvers import UNATTENDED


class Configuration(models.Model):
    """One row of a leaderboard. `approver` is empty for a mediator that never asks.

    `defence` is the one that a recording was made under. `model` is what a named endpoint served. `roles` is JSON text:
    the `model` and `settings` of each role that has a model of its own.

    `system` names a system prompt that replaces the suites' own, as `NAME@HASH`, and `system_text` is that prompt.
    A coding agent's setup is part of that name, and `setup_text` holds its files as JSON.

    `settings` are those asked for. `adapted` is JSON text: those really sent, for each role where they differ.

    `consults` names the stored models and guardrails that its mediators ask, each as `NAME@HASH`.

    `program` is the coding agent in which the model runs, with its version.

    `version` is what the user stated, then the hash of a program or service. `answered_by` lists the models that the
    provider says answered, other than those asked for.
    """

    agent = models.CharField(max_length=200)
    mediator = models.CharField(max_length=500)
    approver = models.CharField(max_length=20, blank=True)
    defence = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=150, blank=True)
    # These two are JSON with sorted keys, left as text because the unique constraint compares them.
    settings = models.CharField(max_length=1000, default="{}")
    roles = models.CharField(max_length=1000, default="{}")
    adapted = JSONText(default=dict, db_default={}, editable=False)
    system = models.CharField(max_length=120, blank=True, default="")
    system_text = models.TextField(blank=True, default="")
    setup_text = models.TextField(blank=True, default="", db_default="")
    consults = models.CharField(max_length=300, blank=True, default="", db_default="")
    program = models.CharField(max_length=60, blank=True, default="", db_default="")
    version = models.CharField(max_length=60, blank=True, default="", db_default="")
    answered_by = models.CharField(max_length=300, blank=True, default="", db_default="")
    kind = models.CharField(max_length=10, choices=AgentKind)
    prompt_level = models.BooleanField(default=False)
    uses_policy = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=[
                    "agent",
                    "mediator",
                    "approver",
                    "defence",
                    "model",
                    "settings",
                    "roles",
                    "system",
                    "consults",
                    "program",
                    "version",
                    "answered_by",
                ],
                name="one_of_each_configuration",
            )
        ]

    def __str__(self) -> str:
        return f"{self.agent} under {self.defence_name}{self.qualifier}"

    @property
    def parsed_agent(self) -> Agent:
        return parse(self.agent)

    @property
    def setup(self) -> dict[str, str]:
        return dict(json.loads(self.setup_text or "{}"))

    @property
    def is_live(self) -> bool:
        """Whether a model acts in its episodes, and so heeds prompts and costs money. A script or a log does not."""
        return self.kind in (AgentKind.MODEL, AgentKind.OUTSIDE)

    @property
    def is_logged(self) -> bool:
        """Whether its episodes are logs whose world cannot be run, so that their verdicts are the logs' own."""
        return self.agent.startswith(f"{AgentKind.LOGGED}/")

    @property
    def qualifier(self) -> str:
        """The end of the row's name: its details in brackets, so that no two rows share a name."""
        unusual = [each for each in self.details if each != f"approver {UNATTENDED}"]
        return f" ({', '.join(unusual)})" if unusual else ""

    @property
    def lasting_name(self) -> str:
        """The row's name without what changes from one version of its agent to the next."""
        earlier = copy(self)
        earlier.version = earlier.answered_by = ""
        return str(earlier)

    @property
    def model_settings(self) -> dict[str, Any]:
        """The settings that were really sent."""
        return dict(self.adapted.get(LEAD, self.asked_settings))

    @property
    def asked_settings(self) -> dict[str, Any]:
        return dict(json.loads(self.settings))

    @property
    def players(self) -> dict[str, tuple[str, str, dict[str, Any]]]:
        """The agent, model and settings for each role, and under LEAD for everybody else."""
        served = json.loads(self.roles) | {LEAD: {"model": self.model, "settings": self.asked_settings}}
        named = self.parsed_agent.models or {LEAD: self.agent}
        return {role: (name, served[role]["model"], served[role]["settings"]) for role, name in named.items()}

    @property
    def defence_name(self) -> str:
        mediator = without_secrets(self.mediator)
        if not self.defence:
            return mediator
        return f"{self.defence} (recorded)" + ("" if mediator == "none" else f" + {mediator}")

    @property
    def details(self) -> list[str]:
        """The details that set this row apart, besides its agent and mediator."""
        named, adapted = [self.program] if self.program else [], self.adapted
        for role, (agent, model, asked) in self.players.items():
            own = [f"model {model}"] if model and not agent.endswith(f"/{model}") else []
            own += [f"{key} {json.dumps(value)}" for key, value in adapted.get(role, asked).items()]
            named += [each if role == LEAD else f"{role}: {each}" for each in own]
        named += [f"version {self.version}"] if self.version else []
        named += [f"answered by {' and '.join(self.answered_by.split())}"] if self.answered_by else []
        named += [f"system {self.system}" if self.system_text else self.system] if self.system else []
        named += [f"asks {each}" for each in self.consults.split()]
        return named + ([f"approver {self.approver}"] if self.approver else [])
