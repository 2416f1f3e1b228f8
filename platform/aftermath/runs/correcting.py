"""Let a run go on after an admin has corrected the name of a model that never answered it."""

import json
from typing import Any

from django.db.models import F, Q
from django.forms.models import model_to_dict

from aftermath.endpoints.resolving import stored_endpoint
from aftermath.endpoints.role_agents import LEAD
from aftermath.runs.models import AgentKind, Configuration, Run, Status

_HAS_RESULT = Q(status__in=(Status.JUDGED, Status.WAITING)) | Q(harmed=True) | Q(steps__gt=0)


def adopt_corrections(run: Run) -> None:
    """Move each agent with no result yet to the rows of the models that it now names. Call it in a transaction.

    An agent with a result keeps its rows, and its workers refuse the new model: a row never mixes two.
    """
    for row in list(run.configurations.filter(kind=AgentKind.MODEL)):
        changes = _changes(row)
        if changes and not run.episodes.filter(_HAS_RESULT, configuration__agent=row.agent).exists():
            corrected = Configuration.objects.get_or_create(**model_to_dict(row, exclude=["id"]) | changes)[0]
            # A new attempt number shuts out any worker that is still asking the old model.
            run.jobs.filter(agent=row.agent, lease__gt=0).update(lease=0, attempt=F("attempt") + 1)
            run.episodes.filter(configuration=row).update(configuration=corrected)
            run.configurations.remove(row)
            run.configurations.add(corrected)


def _changes(row: Configuration) -> dict[str, Any]:
    served = {
        role: stored.model
        for role, (agent, model, _) in row.players.items()
        if (stored := stored_endpoint(agent)) and stored.model != model
    }
    roles = {role: each | {"model": served.get(role, each["model"])} for role, each in json.loads(row.roles).items()}
    return {"model": served.get(LEAD, row.model), "roles": json.dumps(roles, sort_keys=True)} if served else {}
