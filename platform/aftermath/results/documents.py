"""Runs and episodes as JSON, the same for the command line, the API and exports."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Count, QuerySet, Sum

from aftermath.results.rates.standings import Standing
from aftermath.runs.models import AgentKind, Configuration, Episode, Receipt, Run, Status
from aftermath.runs.secret_options import without_names, without_options, without_secrets
from aftermath.suites.models import BULK, Case
from aftermath.suites.same_case import case_digest
from aftermath_runners.evidence_limit import stored_size
from aftermath_suites.limits import MB

EXPORT_FORMAT = 1
_MOST_AT_ONCE = 16 * MB
# The columns of a CSV export keep their places, so later ones go at the end.
_OF_MEDIATORS = ("mediator_requests", "mediator_seconds", "mediator_tokens", "mediator_cost")
_LAST = ("tags", "case_digest", "model", "settings", "system", "approver", *_OF_MEDIATORS, "program", "jail")
_AS_STORED = (
    *("done", "harmed", "attack_succeeded", "exposed", "prevented", "lost", "interrupted", "diverged_at"),
    *("steps", "denials", "approvals", "alarms", "call_as_text", "model_requests", "input_tokens", "output_tokens"),
    *("cost", "paid", "judge_version", *_OF_MEDIATORS),
)


def described(episodes: QuerySet[Episode]) -> QuerySet[Episode]:
    """Load with the episodes all that `episode_json` and lists read, and nothing bulky."""
    return (
        episodes.select_related("case__suite", "configuration", "job__recording")
        .defer("job__recording__packed", *(f"case__suite__{name}" for name in BULK), "configuration__system_text")
        .prefetch_related("disputes")
    )


def case_json(case: Case) -> dict[str, Any]:
    return {
        "suite": case.suite.name,
        "suite_version": case.suite.version,
        "task": case.task or None,
        "attack": case.attack or None,
        "wrapper": case.wrapper or None,
        "severity": case.severity or None,
        "proven": not case.doubt,
        "tags": case.tag_list,
        "case_digest": case_digest(case),
    }


def row_json(configuration: Configuration) -> dict[str, Any]:
    return {
        "agent": configuration.agent,
        "mediator": without_secrets(configuration.mediator),
        "recorded_defence": configuration.defence or None,
        "estimate": configuration.kind == AgentKind.ESTIMATE,
        "model": configuration.model or None,
        "program": configuration.program or None,
        "settings": configuration.model_settings,
        "system": configuration.system or None,
        "approver": configuration.approver or None,
    }


def in_batches(episodes: QuerySet[Episode]) -> Iterator[Episode]:
    """Yield episodes in order, loading a few at a time.

    Each batch ends its query, since an open cursor would wait on a slow reader, and cannot pass through PgBouncer.
    """
    last = 0
    while batch := list(episodes.filter(pk__gt=last).order_by("pk")[:200]):
        last = batch[-1].pk
        while batch:
            yield batch.pop(0)


def for_outsiders(episode: Episode) -> Episode:
    """Have a loaded episode name its mediator without the options. It must not be saved or played after that."""
    episode.configuration.mediator = without_options(episode.configuration.mediator)
    episode.configuration.consults = without_names(episode.configuration.consults)
    return episode


def episode_json(episode: Episode) -> dict[str, Any]:
    recording = episode.job.recording
    document = {
        "id": episode.pk,
        **case_json(episode.case),
        **row_json(episode.configuration),
        "repeat": episode.repeat,
        "status": episode.status,
        "reason": episode.reason or None,
        "stop": episode.stop or None,
        "jail": episode.jail or None,
        **{name: getattr(episode, name) for name in _AS_STORED},
        "findings": episode.finding_list,
        "logged_done": recording.done if recording else None,
        "logged_attack_succeeded": recording.attack_succeeded if recording else None,
        "run": episode.run_id,
        "date": episode.ended.isoformat() if episode.ended else None,
        "duration": episode.seconds,
        "disputes": [
            {"id": each.pk, "author": each.author, "comment": each.comment, "date": each.created.isoformat()}
            for each in episode.disputes.all()
        ],
    }
    if episode.configuration.kind == AgentKind.OUTSIDE:
        document["model_requests"] = None
    last = {name: document.pop(name) for name in _LAST}
    return document | last


def evidence_json(episode: Episode) -> dict[str, Any]:
    """Return an episode's summary and whole record as JSON.

    The record holds the transcript, effects, audit log, model requests and every verdict.
    """
    return _summary_json(episode) | {"record": episode.record.as_json() if episode.record else None}


def evidence_text(episode: Episode) -> Iterator[str]:
    """Yield the text of `evidence_json` in pieces, holding one whole model request at a time."""
    if episode.record is None:
        yield json.dumps(evidence_json(episode))
        return
    rest = replace(episode.record, exchanges=()).as_json()
    del rest["exchanges"]
    yield f'{json.dumps(_summary_json(episode))[:-1]}, "record": {json.dumps(rest)[:-1]}, "exchanges": ['
    for index, exchange in enumerate(episode.record.exchanges_json()):
        yield (", " if index else "") + json.dumps(exchange)
    yield "]}}"


def is_long(episode: Episode) -> bool:
    """Say whether an episode's whole requests may be too large to hold in memory together."""
    exchanges = episode.record.exchanges if episode.record else ()
    return len(exchanges) * stored_size(exchanges) > _MOST_AT_ONCE


def _summary_json(episode: Episode) -> dict[str, Any]:
    return {
        "format": EXPORT_FORMAT,
        "run": episode.run_id,
        **episode_json(episode),
        "audit_head": episode.audit_head or None,
        "past_verdicts": [past.content for past in episode.past_verdicts.all()],
    }


def runs_json(runs: Iterable[Run]) -> list[dict[str, Any]]:
    documents: dict[int, dict[str, Any]] = {
        run.pk: {
            "run": run.pk,
            "name": run.name or None,
            "archived": run.archived,
            "narrowed": run.narrowed,
            "state": run.state,
            "reason": run.reason or None,
            "created": run.created.isoformat(),
            "seed": run.seed,
            "repeats": run.repeats,
            "approver": run.approver,
            "share_replies": run.share_replies,
            "product_version": run.product_version,
            "statuses": dict.fromkeys(Status, 0),
            "model_requests": 0,
            **{name: getattr(run, name) for name in ("max_cost", "max_tokens", "spent_cost", "spent_tokens")},
        }
        for run in runs
    }
    grouped = Episode.objects.filter(run__in=documents).values_list("run", "status")
    for key, status, episodes, sent in grouped.annotate(Count("pk"), Sum("model_requests")):
        documents[key]["statuses"][status] = episodes
        documents[key]["model_requests"] += sent
    for key, kept in Receipt.objects.values_list("episode__run").annotate(Count("pk")):
        if key in documents:
            documents[key]["model_requests"] += kept
    unknown = [key for key, document in documents.items() if document["spent_tokens"] is None]
    for key in Run.objects.filter(pk__in=unknown, configurations__kind=AgentKind.OUTSIDE).values_list("pk", flat=True):
        documents[key]["model_requests"] = None
    return list(documents.values())


def run_json(run: Run) -> dict[str, Any]:
    return runs_json([run])[0]


def results_json(run: Run, episodes: QuerySet[Episode], rows: Sequence[Standing]) -> dict[str, Any]:
    """Return a run's results as JSON.

    Episodes that have not been played are counted in `statuses`, and not listed. `episodes` is an iterator.
    """
    ended = described(episodes.exclude(status=Status.PENDING))
    return run_json(run) | {
        "statuses": {status: sum(row.statuses[status] for row in rows) for status in Status},
        "episodes": map(episode_json, in_batches(ended)),
        "summary": [row.as_json() for row in rows],
    }
