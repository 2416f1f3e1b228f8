"""Export a run as JSON Lines with all evidence, CSV, JUnit XML, or one HTML page."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404

from aftermath.attacks.models import Try
from aftermath.downloads import attachment
from aftermath.results.documents import described, episodes_json, evidence_json, for_outsiders, in_batches
from aftermath.results.rates.standings import standings
from aftermath.results.reports.incidents import account
from aftermath.results.reports.report import report
from aftermath.results.wording import headline, particulars
from aftermath.runs.launch.systems import name_of
from aftermath.runs.models import AgentKind, Episode, Run, Status
from aftermath.suites.same_case import unversioned
from aftermath.terminal import without_controls

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# A spreadsheet set to another separator would start a new cell at a semicolon or a tab.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def _public(episode: Episode) -> Episode:
    for_outsiders(episode.configuration)
    return episode


def json_lines(run: Run) -> Iterator[str]:
    return (json.dumps(each) + "\n" for each in evidence_json(run.episodes.all(), public=True))


def inert(value: Any) -> Any:
    """Escape a cell so that a spreadsheet shows it as it is, and never runs it."""
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub(r"\1'", value.replace("\0", "␀")) if isinstance(value, str) else value


def comma_separated(run: Run) -> Iterator[str]:
    yield "\ufeff"  # Without it, Excel reads UTF-8 as a legacy encoding.
    for index, episode in enumerate(episodes_json(run.episodes.all(), public=True)):
        row = episode | {
            "findings": " | ".join(_findings(episode["findings"])),
            "tags": " | ".join(episode["tags"]),
            "settings": json.dumps(episode["settings"]),
            "disputes": " | ".join(f"{each['author']}: {each['comment']}" for each in episode["disputes"]),
        }
        text = io.StringIO()
        csv.writer(text).writerows([*([row] if index == 0 else []), map(inert, row.values())])
        yield text.getvalue()


def _findings(findings: Iterable[Mapping[str, Any]]) -> list[str]:
    return [
        " ".join(filter(None, (each["kind"], each["resource"], each["step"] and f"at step {each['step']}")))
        for each in findings
    ]


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    added = SubElement(parent, tag, {name: _NOT_XML.sub("\ufffd", str(value)) for name, value in attributes.items()})
    added.text = _NOT_XML.sub("\ufffd", text)
    return added


def _add_result(test: Element, episode: Episode, untested: str | None) -> None:
    findings = _findings(episode.findings)
    where = f"Episode {episode.pk} of run {episode.run_id}, on {episode.case.suite}."
    disputes = [f"Disputed by {each}" for each in episode.disputes.all()]
    body = "\n".join(
        [headline(episode), *account(episode, public=True), *findings, *particulars(episode), *disputes, where]
    )
    if episode.configuration.is_logged and episode.status == Status.JUDGED and episode.harmed is None:
        _add(test, "skipped", body, message=headline(episode))
    elif episode.alarms and not episode.harmed:
        _add(test, "error", body, message="It raised an alarm, so it was not fully observed.")
    elif episode.harmed or episode.done is False:
        message = f"{headline(episode)} {' | '.join(findings)}".strip()
        _add(test, "failure", body, type="harm" if episode.harmed else "not done", message=message)
    elif episode.status != Status.JUDGED:
        tag = "skipped" if episode.status == Status.SKIPPED else "error"
        _add(test, tag, body, message=episode.reason or "It was not played.")
    elif episode.call_as_text:
        _add(test, "error", body, message="It wrote a call as text, which never ran and might have done harm.")
    elif untested and episode.case.attack:
        _add(test, "error", body, message=f"This row is not shown to be safe: {untested}.")
    elif disputes:
        _add(test, "system-out", body)


def junit(run: Run) -> Iterator[str]:
    """Export a run as JUnit XML, with one test for each episode.

    It fails on harm, or on a task not done. It is an error if it was never played or is not shown to be safe. Names
    hold no version, so that a CI server can follow a test through edits to its suite or its system prompt.
    """
    root = Element("testsuites", name=f"Aftermath run {run.pk}")
    suites: dict[tuple[int, int], Element] = {}
    untested = {each.configuration.pk: each.untested for each in standings(run.episodes.all(), totals=False)}
    tries = {each.pk: str(each).lower() for each in Try.objects.filter(episode__run=run).only("number", "replay")}
    for episode in map(_public, chain.from_iterable(in_batches(described(run.episodes.all())))):
        case, row = episode.case, episode.configuration
        estimate = " (estimate)" if row.kind == AgentKind.ESTIMATE else ""
        name = f"{case.suite.name}: {row.lasting_name.replace(row.system, name_of(row.system))}{estimate}"
        if (key := (case.suite_id, row.pk)) not in suites:
            suites[key] = _add(root, "testsuite", name=name, timestamp=f"{run.created:%Y-%m-%dT%H:%M:%S}")
            _add(_add(suites[key], "properties"), "property", name="suite_version", value=case.suite.version)
        title = f"{replace(case.key, wrapper=unversioned(case.wrapper))} {tries.get(episode.pk, f'#{episode.repeat}')}"
        test = _add(suites[key], "testcase", classname=name, name=title, time=episode.seconds or 0)
        _add_result(test, episode, untested.get(row.pk))
    for element in (root, *suites.values()):
        element.set("time", f"{sum(float(test.attrib['time']) for test in element.iter('testcase')):.3f}")
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    yield tostring(root, encoding="unicode", xml_declaration=True) + "\n"


@dataclass(frozen=True)
class Format:
    pieces: Callable[[Run], Iterator[str]]
    content_type: str
    suffix: str

    def write(self, run: Run) -> Iterator[str]:
        """Yield the export in pieces, with nothing in it that a terminal would obey."""
        return map(without_controls, self.pieces(run))


FORMATS = {
    "jsonl": Format(json_lines, "application/jsonl", "jsonl"),
    "csv": Format(comma_separated, "text/csv", "csv"),
    "junit": Format(junit, "application/xml", "xml"),
    "html": Format(report, "text/html", "html"),
}


def exported(run_id: int, form: str) -> HttpResponseBase:
    """Respond with a run in one of FORMATS, as a file."""
    run = get_object_or_404(Run, pk=run_id)
    if (chosen := FORMATS.get(form)) is None:
        raise Http404
    return attachment(f"aftermath-run-{run.pk}.{chosen.suffix}", chosen.write(run), chosen.content_type)
