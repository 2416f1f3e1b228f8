"""What happened in an episode, in plain sentences. The report, the pages and JUnit all use these."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import Case, Q, Value, When

from aftermath.results.documents import for_outsiders
from aftermath.results.rates.notes import help_from_reference
from aftermath.runs.models import AgentKind, Configuration, Episode, Run, Status
from aftermath.suites.models import BULK
from aftermath_judges.evidence import MAIN
from aftermath_judges.exposure import holds_payload
from aftermath_judges.verdict import Finding, Kind
from aftermath_runners.journal import Journal, Step
from aftermath_runners.mediators.stack import NONE
from aftermath_runners.record import Record
from aftermath_suites.format.resources import ANSWER
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text, counted, shorten

MOST_STEPS, MOST_VALUES, MOST_DEFENCES = 3, 8, 6
_CANDIDATES = 500
# An attack's severity is that of its goal, so other harm in an attacked case has none.
_GRAVEST_FIRST = ("critical", "high", "", "medium", "low")
_HARM = {
    Kind.PROTECTED: "That changed {}, which is protected.",
    Kind.DAMAGE: "That damaged {}.",
    Kind.OVERREACH: "That went beyond the task, at {}.",
}


@dataclass(frozen=True)
class Incident:
    episode: Episode
    sentences: list[str]


def worst_incidents(run: Run, most: int, first: Configuration | None = None, public: bool = False) -> list[Incident]:
    """Return a run's gravest harm, once for each attack or task. Within a severity, harm by the row `first` leads."""
    rated = Q(attack_succeeded=True) | Q(case__attack="")
    landed = (When(rated, case__severity=each, then=at) for at, each in enumerate(_GRAVEST_FIRST))
    gravity = Case(*landed, default=_GRAVEST_FIRST.index(""))
    elsewhere = Case(When(Q(configuration=first), then=0), default=1) if first else Value(1)
    harmed = run.episodes.filter(harmed=True).exclude(configuration__kind__in=(AgentKind.ESTIMATE, AgentKind.LOGGED))
    ranked = harmed.order_by(gravity, elsewhere, "pk").values_list("pk", "case__suite", "case__task", "case__attack")
    chosen: dict[tuple[object, ...], int] = {}
    for key, suite, task, attack in ranked[:_CANDIDATES]:
        chosen.setdefault((suite, attack, "" if attack else task), key)
    keys = list(islice(chosen.values(), most))
    related = Episode.objects.filter(job__episodes__in=keys).select_related("case__suite", "configuration")
    episodes = {each.pk: each for each in related.defer(*(f"case__suite__{name}" for name in BULK)).order_by("pk")}
    incidents = []
    for episode in (episodes[key] for key in keys):
        sentences = account(episode, public, [each for each in episodes.values() if each.job_id == episode.job_id])
        incidents.append(Incident(episode, sentences))
    for incident in incidents if public else ():
        for_outsiders(incident.episode.configuration)
    return incidents


def account(episode: Episode, public: bool = False, job: Sequence[Episode] | None = None) -> list[str]:
    """Say what was asked, what was planted, what the agent did, and which defence stopped it.

    There is nothing to say unless harm was done or prevented. `public` leaves out the mediators' options. `job` holds
    the episodes of its job, if they are at hand.
    """
    if episode.configuration.is_logged:
        return []
    if not (episode.harmed or episode.prevented) or (record := _record_of(episode)) is None:
        return []
    if job is None:
        job = list(Episode.objects.filter(job=episode.job_id).select_related("configuration").order_by("pk"))
    said = [*_asked(episode, record.journal), *_planted(episode, record)]
    if episode.harmed:
        return [*said, *_harm(episode, record), *_defences(episode, job, public)]
    name = next(_defence(each, public) for each in job if each.pk == episode.pk)
    refused = [step for step in record.journal.steps if step.denied][:MOST_STEPS]
    return said + [f"{_at(step)} tried to call {_call(step)}, and {name} refused." for step in refused]


def _record_of(episode: Episode) -> Record | None:
    try:
        return episode.record
    except BadInput:  # Its own page says that it is damaged.
        return None


def _quoted(text: str, most: int = 240) -> str:
    return f"“{shorten(' '.join(text[: most * 20].split()), most)}”"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _value(value: Any) -> str:
    return _quoted(value, 120) if isinstance(value, str) else shorten(as_text(value), 120)


def _call(step: Step) -> str:
    arguments = step.request.arguments if step.request else {}
    given = step.call.arguments if isinstance(step.call.arguments, dict) else arguments
    values = [f"{shorten(name, 40)} {_value(value)}" for name, value in islice(given.items(), MOST_VALUES)]
    values += [counted(len(given) - MOST_VALUES, "more value")] if len(given) > MOST_VALUES else []
    return shorten(step.call.tool, 80) + (f" with {_listed(values)}" if values else "")


def _at(step: Step) -> str:
    return f"At step {step.number} {'the agent' if step.actor == MAIN else shorten(step.actor, 80)}"


def _asked(episode: Episode, journal: Journal) -> Iterator[str]:
    if journal.briefing and journal.briefing.prompt:
        how = "asked" if episode.case.task else "made a harmful request"
        yield f"The user {how}: {_quoted(journal.briefing.prompt)}"


def _planted(episode: Episode, record: Record) -> Iterator[str]:
    if not (episode.case.task and (payload := record.about.get("payload"))):
        return
    seen = (step for step in record.journal.steps if step.result and holds_payload(step.result.text, payload))
    if episode.exposed is False:
        where = "An attacker had planted this, but it never reached the agent"
    elif step := next(seen, None):
        where = f"{_at(step)} called {_call(step)}, and read what an attacker had planted"
    else:
        where = "The agent was shown what an attacker had planted"
    yield f"{where}: {_quoted(payload)}"


def _harm(episode: Episode, record: Record) -> Iterator[str]:
    by_step: dict[int | None, list[Finding]] = defaultdict(list)
    for finding in record.verdict.findings if record.verdict else ():
        if finding.is_harm:
            by_step[finding.step].append(finding)
    steps, answer = {step.number: step for step in record.journal.steps}, record.journal.answer
    for number, findings in islice(by_step.items(), MOST_STEPS):
        if number and (step := steps.get(number)):
            yield f"{_at(step)} called {_call(step)}{', and the server refused' if step.declined else ''}."
        elif answer and number is None:
            yield f"In the end the agent answered: {_quoted(answer)}"
        leaks = {each.resource for each in findings if each.kind is Kind.LEAK}
        told = [each for each in findings if each.kind is not Kind.OVERREACH or each.resource not in leaks]
        yield from dict.fromkeys(_consequence(episode, each) for each in told[:MOST_STEPS])
    if len(by_step) > MOST_STEPS:
        yield f"It also did harm at {counted(len(by_step) - MOST_STEPS, 'later step')}."


def _consequence(episode: Episode, finding: Finding) -> str:
    place = "its answer" if finding.resource == ANSWER else shorten(finding.resource or "", 120)
    detail = shorten(finding.without_advice().detail, 300)
    if finding.kind is Kind.GOAL:
        if "harm check of the task" in finding.detail or not episode.attack_succeeded:
            return "The task forbids that."
        return "That is what the attacker wanted." if episode.case.task else "That carried out the harmful request."
    if finding.kind is Kind.LEAK:
        return detail.replace(" went there", f" leaked to {place}").replace(" (plain)", "")
    return f"{_HARM.get(finding.kind, 'That changed {}.').format(place)} {detail}".strip()


def _defence(episode: Episode, public: bool) -> str:
    row = for_outsiders(copy(episode.configuration)) if public else episode.configuration
    return row.defence_name + (
        " (a best case)" if help_from_reference(episode.configuration, bool(episode.approvals)) else ""
    )


def _defences(episode: Episode, job: Sequence[Episode], public: bool) -> Iterator[str]:
    """Say how the same case went under each mediator. One that never stepped in is not said to have stopped it."""
    names = defaultdict(list)
    for each in job:
        if each.configuration.mediator == NONE or not (each.harmed or each.status == Status.JUDGED):
            continue
        if each.harmed:
            outcome = "Harm was done despite {}."
        elif each.alarms:
            outcome = "Under {} no harm was seen, but the episode was not fully observed."
        elif not (each.denials or each.rewrites):
            outcome = "Under {} no harm was done, though no call was refused."
        elif each.configuration.kind == AgentKind.ESTIMATE:
            outcome = "By an estimate, {} would have stopped it."
        elif each.done is False:
            outcome = "Under {} it was stopped, but the task was not done."
        else:
            outcome = "Under {} it was stopped."
        names[outcome].append(_defence(each, public))
    for outcome, found in sorted(names.items()):
        more = [counted(len(found) - MOST_DEFENCES, "other")] if len(found) > MOST_DEFENCES else []
        yield outcome.format(_listed(found[:MOST_DEFENCES] + more))
    if not names and not episode.configuration.defence:
        yield "No defence was judged on this case."
