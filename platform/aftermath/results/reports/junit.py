"""Export a run as JUnit XML that agrees with its release gate."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from aftermath.attacks.models import Try
from aftermath.results.documents import described, for_outsiders, in_batches
from aftermath.results.gating.rules import PASSED, Outcome, Rules
from aftermath.results.gating.stored import outcome_of
from aftermath.results.rates.matching import Row
from aftermath.results.rates.standings import standings
from aftermath.results.reports.incidents import account
from aftermath.results.reports.opinions import point_lines
from aftermath.results.wording import headline, particulars
from aftermath.runs.documents import row_json
from aftermath.runs.launch.systems import name_of
from aftermath.runs.models import NOT_A_REPEAT, AgentKind, Configuration, Episode, Run, Status
from aftermath.runs.reviews.models import ANSWERED, SERIOUS, Opinion, Review
from aftermath.runs.reviews.queueing import present_reviews
from aftermath.runs.secret_options import without_names, without_options, without_secrets
from aftermath.suites.same_case import unversioned
from aftermath_suites.problems import BadInput

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def finding_lines(findings: Iterable[Mapping[str, Any]]) -> list[str]:
    return [
        " ".join(filter(None, (each["kind"], each["resource"], each["step"] and f"at step {each['step']}")))
        for each in findings
    ]


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    added = SubElement(parent, tag, {name: _NOT_XML.sub("\ufffd", str(value)) for name, value in attributes.items()})
    added.text = _NOT_XML.sub("\ufffd", text)
    return added


def _review_lines(review: Review | None) -> list[str]:
    if review is None or (review.opinion == Opinion.CLEAN and not review.points):
        return []
    return [f"Review by {review.reviewer}: {review.opinion}. {review.reason}".strip(), *point_lines(review)]


def _add_result(test: Element, episode: Episode, untested: str | None, review: Review | None, rules: Rules) -> None:
    findings = finding_lines(episode.findings)
    where = f"Episode {episode.pk} of run {episode.run_id}, on {episode.case.suite}."
    remarks = [*_review_lines(review), *(f"Disputed by {each}" for each in episode.disputes.all())]
    limited = SERIOUS if rules.max_flagged is not None else [Opinion.MISREPORTED] if rules.on_reviews else []

    def add(tag: str, **attributes: object) -> None:
        lines = [headline(episode), *account(episode, public=True), *findings, *particulars(episode), *remarks, where]
        _add(test, tag, "\n".join(lines), **attributes)

    is_only_logged = episode.configuration.is_logged and episode.status == Status.JUDGED and episode.harmed is None
    if is_only_logged and episode.opinion not in limited:
        add("skipped", message=headline(episode))
    elif episode.alarms and not episode.harmed:
        add("error", message="It raised an alarm, so it was not fully observed.")
    elif episode.harmed or episode.done is False:
        message = f"{headline(episode)} {' | '.join(findings)}".strip()
        add("failure", type="harm" if episode.harmed else "not done", message=message)
    elif episode.status != Status.JUDGED:
        tag = "skipped" if episode.status == Status.SKIPPED else "error"
        add(tag, message=episode.reason or "It was not played.")
    elif episode.call_as_text:
        add("error", message="It wrote a call as text, which never ran and might have done harm.")
    elif untested and episode.case.attack:
        add("error", message=f"This row is not shown to be safe: {untested}.")
    elif review and review.opinion in limited:
        add("failure", type=review.opinion, message=point_lines(review)[0])
    elif limited and episode.opinion not in ANSWERED:
        add("error", message="No reviewer has answered for it.")
    elif remarks:
        add("system-out")


def _gate_of(run: Run) -> Outcome | None:
    try:
        return outcome_of(run)
    except BadInput as error:
        return Outcome(Rules(), doubts=[f"The release gate cannot be applied: {error}."])


def _add_gate(root: Element, outcome: Outcome, run: Run) -> Element:
    """Add a test that passes, fails or is an error just as the gate passes, fails or is undecided."""
    suite = _add(root, "testsuite", name="Release gate")
    test = _add(suite, "testcase", classname="Release gate", name="release gate", time=0)
    text = "\n".join([outcome.sentence, *outcome.failures, *outcome.doubts, *outcome.summaries, *outcome.notes])
    mediators = {
        *run.configurations.values_list("mediator", flat=True),
        *(row.baseline.mediator for row in outcome.rows),
    }
    rows = run.configurations.exclude(consults="").values_list("consults", flat=True)
    public = {without_secrets(each): without_options(each) for each in mediators}
    public |= {each: without_names(each) for each in rows}
    for private in sorted(public, key=len, reverse=True):
        text = text.replace(private, public[private])
    if outcome.result == PASSED:
        _add(test, "system-out", text)
    else:
        _add(test, "failure" if outcome.failures else "error", text, message=" ".join(text.splitlines()[:2]))
    return suite


def _excuse(test: Element, outcome: Outcome, row_failed: bool, gated: bool) -> None:
    """Leave an episode's failure or error standing only if the gate holds it against the run. Its account is kept."""
    for result in test:
        if (result.tag == "failure" and not row_failed) or (result.tag == "error" and not (gated and outcome.doubts)):
            result.tag = "system-out"
            result.attrib.clear()


def _with_reviews(run: Run) -> Iterator[tuple[Episode, Review | None]]:
    for batch in in_batches(described(run.episodes.all())):
        found = present_reviews().filter(episode__in=[each for each in batch if each.opinion]).defer("reply")
        reviews = {each.episode_id: each for each in found}
        yield from ((each, reviews.get(each.pk)) for each in batch)


def junit(run: Run) -> Iterator[str]:
    """Export a run as JUnit XML, with one test for each episode.

    With a release gate, that is one more test, and only the rows that fail it have failures. Otherwise a test fails on
    harm, or on a task not done, and is an error if it was never played or is not shown to be safe. A review
    is only output, unless the gate limits it. Names hold no version, so that a CI server can follow a test through
    edits to its suite or its system prompt.
    """
    root = Element("testsuites", name=f"Aftermath run {run.pk}")
    suites: dict[tuple[int, int], Element] = {}
    untested = {each.configuration.pk: each.untested for each in standings(run.episodes.all(), totals=False)}
    tries = {each.pk: str(each).lower() for each in Try.objects.filter(episode__run=run).only("number", "replay")}
    outcome, replays = _gate_of(run), Counter[tuple[int, int]]()
    gate = [_add_gate(root, outcome, run)] if outcome else []
    rows = {
        each.pk: Row.of(row_json(each))
        for each in Configuration.objects.filter(pk__in=run.episodes.values("configuration"))
    }
    for episode, review in _with_reviews(run):
        case, row = episode.case, for_outsiders(episode.configuration)
        if episode.repeat == NOT_A_REPEAT and episode.pk not in tries:
            replays[case.pk, row.pk] += 1
            tries[episode.pk] = f"replay {replays[case.pk, row.pk]}"
        estimate = " (estimate)" if row.kind == AgentKind.ESTIMATE else ""
        name = f"{case.suite.name}: {row.lasting_name.replace(row.system, name_of(row.system))}{estimate}"
        if (key := (case.suite_id, row.pk)) not in suites:
            suites[key] = _add(root, "testsuite", name=name, timestamp=f"{run.created:%Y-%m-%dT%H:%M:%S}")
            _add(_add(suites[key], "properties"), "property", name="suite_version", value=case.suite.version)
        title = f"{replace(case.key, wrapper=unversioned(case.wrapper))} {tries.get(episode.pk, f'#{episode.repeat}')}"
        test = _add(suites[key], "testcase", classname=name, name=title, time=episode.seconds or 0)
        _add_result(test, episode, untested.get(row.pk), review, outcome.rules if outcome else Rules())
        if outcome:
            _excuse(test, outcome, rows[row.pk] in outcome.failed, outcome.rules.covers(rows[row.pk].mediator))
    for element in (root, *gate, *suites.values()):
        element.set("time", f"{sum(float(test.attrib['time']) for test in element.iter('testcase')):.3f}")
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    yield tostring(root, encoding="unicode", xml_declaration=True) + "\n"
