"""Hold a run to the models that it began with, unless an admin has corrected one that never answered it."""

import json
from dataclasses import replace
from typing import Any

from django.db.models import F, Q
from django.forms.models import model_to_dict

from aftermath.agents.base import LEAD
from aftermath.endpoints.resolving import resolve, stored_endpoint
from aftermath.runs.models import AgentKind, Configuration, Episode, Run, Status
from aftermath_runners.providers.dialect import Endpoint
from aftermath_suites.problems import BadInput

_HAS_RESULT = Q(status__in=(Status.JUDGED, Status.WAITING)) | Q(harmed=True) | Q(steps__gt=0)


def endpoint_in(run: Run, name: str, began_with: str, model_settings: dict[str, Any]) -> Endpoint:
    """Resolve one of a run's models. Raises BadInput if its name no longer stands for the same model."""
    endpoint = resolve(name, model_settings, must_be_stored=name in run.stored_models.split())
    if endpoint.model != began_with:
        raise BadInput(f"{name} served {began_with} when the run began, and now serves {endpoint.model}")
    return endpoint if run.share_replies else replace(endpoint, share_replies=False)


def adopt_corrections(run: Run) -> None:
    """Move each agent to the rows of the models that it now names. Call it in a transaction.

    If a replaced model has a part in any result, the agent keeps its rows and its workers refuse the new model: a row
    never mixes two.
    """
    for row in list(run.configurations.filter(kind=AgentKind.MODEL)):
        if (served := _replacements(row)) and not _has_played(run, row.agent, set(served)):
            corrected = _with_models(row, served)
            # A new attempt number shuts out any worker that is still asking the old model.
            run.jobs.filter(agent=row.agent, lease__gt=0).update(lease=0, attempt=F("attempt") + 1)
            run.episodes.filter(configuration=row).update(configuration=corrected)
            run.configurations.remove(row)
            run.configurations.add(corrected)


def _replacements(row: Configuration) -> dict[str, str]:
    """Map each role whose stored model has changed to the new one."""
    return {
        role: stored.model
        for role, (agent, model, _) in row.players.items()
        if (stored := stored_endpoint(agent)) and stored.model != model
    }


def _has_played(run: Run, agent: str, roles: set[str]) -> bool:
    """Say whether any of an agent's results may rest on one of these roles. All rest on its lead."""
    results = run.episodes.filter(_HAS_RESULT, configuration__agent=agent)
    if LEAD in roles:
        return results.exists()
    for key in results.values_list("pk", flat=True):
        if (record := Episode(pk=key).record) is None:
            return True
        answered = (turn for turn in record.journal.turns if turn.replies or turn.chosen_tools is not None)
        if any(turn.briefing.actor.partition("/")[0] in roles for turn in answered):
            return True
    return False


def _with_models(row: Configuration, served: dict[str, str]) -> Configuration:
    roles = {role: each | {"model": served.get(role, each["model"])} for role, each in json.loads(row.roles).items()}
    changes = {"model": served.get(LEAD, row.model), "roles": json.dumps(roles, sort_keys=True)}
    columns: dict[str, Any] = model_to_dict(row, exclude=["id"]) | changes
    return Configuration.objects.get_or_create(**columns)[0]
