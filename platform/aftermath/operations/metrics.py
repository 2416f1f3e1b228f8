"""Figures for Prometheus. All come from the database, so one scrape covers every host."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from django.db.models import Count, Q, Sum
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from aftermath import __version__
from aftermath.operations import fleet
from aftermath.runs.models import Episode, Run, RunState, Status


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"aftermath_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class _Installation(Collector):
    """Collects the Prometheus metrics from the database.

    Totals are gauges too: trying an episode again, or judging it again, can lower them.
    """

    def collect(self) -> Iterator[Metric]:
        yield _gauges("info", "The release that the dashboard runs.", "version", {__version__: 1})
        living = [member.role for member in fleet.members() if member.alive]
        roles = {role: living.count(role) for role in (fleet.WORKER, fleet.SWEEPER, fleet.PRIVATE)}
        yield _gauges("processes", "Processes that gave a sign of life within a lease.", "role", roles)
        yield _gauges("jobs", "Unfinished jobs of running runs.", "state", asdict(fleet.backlog()))
        runs = dict.fromkeys(RunState.values, 0) | dict(
            Run.objects.order_by().values_list("state").annotate(Count("pk"))
        )
        yield _gauges("runs", "Runs.", "state", runs)
        sums = Episode.objects.aggregate(
            **{status: Count("pk", filter=Q(status=status)) for status in Status},
            harms=Count("pk", filter=Q(harmed=True)),
            alarmed=Count("pk", filter=Q(alarms__gt=0)),
            requests=Sum("model_requests", default=0),
            dollars=Sum("paid", default=0),
        )
        yield _gauges("episodes", "Episodes.", "status", {status: sums[status] for status in Status})
        yield GaugeMetricFamily("aftermath_harmed_episodes", "Episodes that did harm.", sums["harms"])
        yield GaugeMetricFamily("aftermath_alarmed_episodes", "Episodes with an unexplained effect.", sums["alarmed"])
        yield GaugeMetricFamily("aftermath_model_requests", "Requests sent for stored episodes.", sums["requests"])
        yield GaugeMetricFamily("aftermath_paid_dollars", "Their cost, where the price is known.", sums["dollars"])


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Installation())
    return generate_latest(registry)
