"""The routes that learn and store policies for the `learned` mediator."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from aftermath.api.schemas import gives
from aftermath.learning.conversations import conversations_of
from aftermath.runs.models import Run, StoredPolicy
from aftermath.runs.policies import store_policy
from aftermath_runners.learning.report import LearnedPolicy, learn

router = Router()


class NewPolicy(Schema):
    name: str = Field("policy.yaml", max_length=80)
    text: str = Field(description="The policy, as YAML.")


class Policy(Schema):
    name: str
    text: str
    mediator: str = Field(description="What to give as a run's mediator.")


@router.get("/runs/{run_id}/policy", response=gives(LearnedPolicy))
def learn_policy(request: HttpRequest, run_id: int) -> Any:
    """Learn a policy from a run's good, unattacked episodes, and try it on some that were held out."""
    return learn(conversations_of(get_object_or_404(Run, pk=run_id)))


@router.post("/policies", response=gives(Policy, 201))
def add_policy(request: HttpRequest, policy: NewPolicy) -> Any:
    """Store a policy, so that runs can use it."""
    return Status(201, store_policy(policy.name, policy.text))


@router.get("/policies/{policy_name}", response=gives(Policy))
def get_policy(request: HttpRequest, policy_name: str) -> Any:
    """A stored policy, by the name that follows `learned:policy=` in a row."""
    return get_object_or_404(StoredPolicy, name=policy_name)
