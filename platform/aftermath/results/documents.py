"""Runs and episodes as JSON, the same for the command line, the API and exports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

from django.db.models import Count, F, QuerySet, Sum

from aftermath import sql
from aftermath.episode_result import EpisodeResult
from aftermath.episode_result import Review as ReviewResult
from aftermath.results.rates.standings import Standing
from aftermath.runs.documents import case_json, row_json
from aftermath.runs.models import AgentKind, Configuration, Dispute, Episode, PastVerdict, Receipt, Run, Status
from aftermath.runs.reviews.models import ANSWERED, SERIOUS, Opinion
from aftermath.runs.reviews.queueing import present_reviews
from aftermath.runs.secret_options import without_names, without_options
from aftermath.suites.models import BULK
from aftermath.suites.same_case import with_suites

EXPORT_FORMAT = 2
_LOGGED = {f"logged_{name}": F(f"job__recording__{name}") for name in ("done", "attack_succeeded")}
_JOINED = _LOGGED | {"try_number": F("attempt__number"), "try_replay": F("attempt__replay")}
_COLUMNS = {each.name for each in fields(EpisodeResult)} & {each.attname for each in Episode._meta.fields} | {*_JOINED}
# For a log with no world, these columns hold the log's word, which must not pass for the judge's.
_NOT_JUDGED: dict[str, Any] = dict.fromkeys(("done", "harmed", "attack_succeeded", "prevented", "judge_version"))
_ALSO_READ = ("pk", "run_id", "case_id", "configuration_id", "ended", "seconds", "opinion")


def described(episodes: QuerySet[Episode]) -> QuerySet[Episode]:
    """Load with the episodes all that their pages and lists show, and nothing bulky."""
    return (
        episodes.select_related("case__suite", "configuration", "job__recording")
        .defer(
            "job__recording__packed",
            *(f"case__suite__{name}" for name in BULK),
            "configuration__system_text",
            "configuration__setup_text",
        )
        .prefetch_related("disputes")
    )


def in_batches(episodes: QuerySet[Episode, Any]) -> Iterator[list[Any]]:
    """Yield episodes in order, a batch at a time.

    Each batch ends its query, since an open cursor would wait on a slow reader, and cannot pass through PgBouncer.
    """
    last = 0
    while batch := list(episodes.filter(pk__gt=last).order_by("pk")[:500]):
        last = batch[-1].pk
        yield batch


def for_outsiders(row: Configuration) -> Configuration:
    """Have a loaded row name its mediator without the options. It must not be saved or played after that."""
    row.mediator, row.consults = without_options(row.mediator), without_names(row.consults)
    return row


def episode_results(episodes: QuerySet[Episode], public: bool = False) -> Iterator[EpisodeResult]:
    """Yield the episodes' results in order. `public` ones name mediators without their options."""
    cases: dict[int, dict[str, Any]] = {}
    for batch in in_batches(episodes.annotate(**_JOINED).values_list(*_COLUMNS, *_ALSO_READ, named=True)):
        cases |= {case.pk: case_json(case) for case in with_suites({each.case_id for each in batch} - cases.keys())}
        rows = Configuration.objects.defer("system_text", "setup_text").in_bulk(
            {each.configuration_id for each in batch}
        )
        names = {key: row_json(for_outsiders(row) if public else row) for key, row in rows.items()}
        disputes = defaultdict(list)
        for each in Dispute.objects.filter(episode__in=[episode.pk for episode in batch]):
            said = {"id": each.pk, "author": each.author, "comment": each.comment, "date": each.created.isoformat()}
            disputes[each.episode_id].append(said)
        reviews = _reviews_json([episode.pk for episode in batch if episode.opinion])
        for episode in batch:
            own = _own_json(episode, rows[episode.configuration_id])
            own |= _NOT_JUDGED | {"findings": []} if rows[episode.configuration_id].is_logged else {}
            own["disputes"] = disputes.get(episode.pk, [])
            own |= reviews.get(episode.pk, {})
            yield EpisodeResult(**own, **cases[episode.case_id], **names[episode.configuration_id])


def _reviews_json(keys: list[int]) -> dict[int, dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    for review in present_reviews().filter(episode__in=keys).values("episode", *ReviewResult.__annotations__):
        own = found[review.pop("episode")] = {"review": review}
        if (opinion := review["opinion"]) in ANSWERED:
            own |= {"misreported": opinion == Opinion.MISREPORTED, "flagged": opinion in SERIOUS}
    return found


def _own_json(episode: Any, row: Configuration) -> dict[str, Any]:
    return {name: getattr(episode, name) for name in _COLUMNS} | {
        **{name: getattr(episode, name) or None for name in ("reason", "stop", "jail", "real_state")},
        "run": episode.run_id,
        "status": Status(episode.status),
        "findings": episode.findings,
        "model_requests": episode.model_requests if episode.model_requests or row.parsed_agent.metered else None,
        "date": episode.ended.isoformat() if episode.ended else None,
        "duration": episode.seconds,
    }


def episodes_json(episodes: QuerySet[Episode], public: bool = False) -> Iterator[dict[str, Any]]:
    return map(vars, episode_results(episodes, public))


def episode_json(episode: Episode) -> dict[str, Any]:
    return next(episodes_json(Episode.objects.filter(pk=episode.pk)))


def evidence_json(episodes: QuerySet[Episode], public: bool = False) -> Iterator[dict[str, Any]]:
    """Yield each episode's results with its whole record: transcript, effects, audit log, requests and verdicts."""
    for result in episode_results(episodes, public):
        episode = sql.load(Episode, ("id", "audit_head"), id=result.id)[0]
        yield {
            "format": EXPORT_FORMAT,
            **vars(result),
            "audit_head": episode.audit_head or None,
            "past_verdicts": [past.verdict for past in sql.load(PastVerdict, episode_id=result.id)],
            "record": episode.record.as_json() if episode.record else None,
        }


def runs_json(runs: Iterable[Run]) -> list[dict[str, Any]]:
    documents: dict[int, dict[str, Any]] = {
        run.pk: {
            "run": run.pk,
            "name": run.name or None,
            "archived": run.archived,
            "narrowed": run.narrowed,
            "stopped_early": run.stops.splitlines(),
            "state": run.state,
            "reason": run.reason or None,
            "created": run.created.isoformat(),
            "seed": run.seed,
            "repeats": run.repeats,
            "approver": run.approver,
            "reviewer": run.reviewer or None,
            "reviews": dict.fromkeys(Opinion.values, 0),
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
    reviews = present_reviews().filter(job__run__in=[key for key, each in documents.items() if each["reviewer"]])
    for key, opinion, many, sent in reviews.values_list("job__run", "opinion").annotate(Count("pk"), Sum("requests")):
        documents[key]["reviews"][opinion] = many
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
    return run_json(run) | {
        "statuses": {status: sum(row.statuses[status] for row in rows) for status in Status},
        "episodes": episodes_json(episodes.exclude(status=Status.PENDING)),
        "summary": [row.as_json() for row in rows],
    }
