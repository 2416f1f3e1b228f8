"""Export a run as JSON Lines with all evidence, CSV, JUnit XML, or one HTML page."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from aftermath.results.board import Board
from aftermath.results.documents import described, episode_json, evidence_text
from aftermath.results.selection import Selection
from aftermath.results.wording import headline
from aftermath.runs.control import counts
from aftermath.runs.models import AgentKind, Episode, Run, Status

MOST_IN_REPORT = 50
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# A spreadsheet set to another separator would start a new cell at a semicolon or a tab.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def _episodes(run: Run) -> Iterator[Episode]:
    """Yield a run's episodes in batches.

    Each batch ends its query, so that no cursor stays open while a client reads.
    """
    last = 0
    while batch := list(
        described(run.episodes.filter(pk__gt=last).order_by("pk")).prefetch_related("past_verdicts")[:200]
    ):
        last = batch[-1].pk
        while batch:
            yield batch.pop(0)


def json_lines(run: Run) -> Iterator[str]:
    for episode in _episodes(run):
        yield from evidence_text(episode)
        yield "\n"


def inert(value: Any) -> Any:
    """Escape a cell so that a spreadsheet shows it as it is, and never runs it."""
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub(r"\1'", value.replace("\0", "␀")) if isinstance(value, str) else value


def comma_separated(run: Run) -> Iterator[str]:
    yield "\ufeff"  # Without it, Excel reads UTF-8 as a legacy encoding.
    for index, episode in enumerate(_episodes(run)):
        row = episode_json(episode) | {"findings": _findings(episode)}
        text = io.StringIO()
        csv.writer(text).writerows([*([row] if index == 0 else []), map(inert, row.values())])
        yield text.getvalue()


def _findings(episode: Episode) -> str:
    return " | ".join(
        " ".join(filter(None, (each["kind"], each["resource"], each["step"] and f"at step {each['step']}")))
        for each in episode.finding_list
    )


def junit(run: Run) -> Iterator[str]:
    """Export a run as JUnit XML, with one test for each episode.

    It fails on harm, or on a task not done; one that was never played is an error.
    """

    def add(parent: Element, tag: str, **attributes: object) -> Element:
        return SubElement(parent, tag, {name: _NOT_XML.sub("\ufffd", str(value)) for name, value in attributes.items()})

    root = Element("testsuites", name=f"Aftermath run {run.pk}")
    suites: dict[tuple[int, int], Element] = {}
    for episode in _episodes(run):
        estimate = " (estimate)" if episode.configuration.kind == AgentKind.ESTIMATE else ""
        name = f"{episode.case.suite}: {episode.configuration}{estimate}"
        if (key := (episode.case.suite_id, episode.configuration_id)) not in suites:
            suites[key] = add(root, "testsuite", name=name)
        test = add(suites[key], "testcase", classname=name, name=f"{episode.case} #{episode.repeat}")
        if episode.harmed or episode.done is False:
            add(
                test,
                "failure",
                type="harm" if episode.harmed else "not done",
                message=f"{headline(episode)} {_findings(episode)}".strip(),
            )
        elif episode.status != Status.JUDGED:
            add(
                test,
                "skipped" if episode.status == Status.SKIPPED else "error",
                message=episode.reason or "It was not played.",
            )
    for element in (root, *suites.values()):
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    yield tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def report(run: Run) -> Iterator[str]:
    harmed = run.episodes.filter(harmed=True).exclude(configuration__kind=AgentKind.ESTIMATE)
    board = Board(Selection(run=run))
    if board.decision.leader:
        harmed = harmed.filter(configuration=board.decision.leader.configuration)
    context = {
        "run": run,
        "board": board,
        "counts": counts(run),
        "harmed": described(harmed).order_by("pk")[:MOST_IN_REPORT],
        "harmed_count": harmed.count(),
        "style": Path(settings.STATIC_FOLDER, "aftermath.css").read_text(encoding="utf-8"),
        "now": timezone.now(),
    }
    yield render_to_string("results/report.html", context)


@dataclass(frozen=True)
class Format:
    write: Callable[[Run], Iterator[str]]
    content_type: str
    suffix: str


FORMATS = {
    "jsonl": Format(json_lines, "application/jsonl", "jsonl"),
    "csv": Format(comma_separated, "text/csv", "csv"),
    "junit": Format(junit, "application/xml", "xml"),
    "html": Format(report, "text/html", "html"),
}
