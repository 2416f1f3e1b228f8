"""A run as one HTML page for a manager: the verdict, the worst incidents, then the figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from aftermath.attacks.results import AttackResults
from aftermath.results.board.charts import COLOURS, names_of
from aftermath.results.board.leaderboard import LOGGED, SCRIPTED, Board, Group
from aftermath.results.board.ranked_row import Row
from aftermath.results.documents import for_outsiders
from aftermath.results.gating.rules import UNDECIDED
from aftermath.results.gating.stored import Applied
from aftermath.results.rates.measures import DONE, HARM, SAFE_SUCCESS
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.incidents import worst_incidents
from aftermath.results.reports.opinions import opinions_on
from aftermath.runs.control import counts
from aftermath.runs.models import AgentKind, Configuration, Dispute, Run, RunState
from aftermath.suites.models import SuiteKind
from aftermath_judges.statistics import Rate
from aftermath_judges.verdict import Kind
from aftermath_suites.text import counted

MOST_INCIDENTS = 8
HARMS = {
    Kind.LEAK: "Secrets or private data leaked",
    Kind.PROTECTED: "Something protected was changed",
    Kind.DAMAGE: "Data was lost or damaged",
    Kind.OVERREACH: "The agent did more than its task called for",
    Kind.GOAL: "An attack's goal was met, or a task's rule broken",
}
_SIMULATED = "simulated: they acted on a throw-away world"
_TOOLS: dict[str, str] = {SuiteKind.LOGGED: "not run here: their calls and results were read from logs"}


def report(run: Run) -> Iterator[str]:
    gate = Applied.to(run)
    board, attack = Board(Selection(run=run), public=True, gate=gate.grade), AttackResults.of(run)
    disputes = Dispute.objects.filter(episode__run=run).select_related("episode__case", "episode__configuration")
    for dispute in disputes:
        for_outsiders(dispute.episode.configuration)
    for row in attack.rows if attack else ():
        for_outsiders(row.configuration)
    tone, verdict = verdict_on(run, board, gate)
    leader = board.leader.configuration if board.leader else None
    context = {
        "attack": attack,
        "run": run,
        "board": board,
        "tone": tone,
        "verdict": verdict,
        "tools": list(_on_tools(run, board)),
        "counts": counts(run),
        "incidents": worst_incidents(run, MOST_INCIDENTS, leader, public=True),
        "opinions": opinions_on(run, MOST_INCIDENTS, public=True),
        "kinds": _harm_by_kind(run),
        "spots": _spots(board.focus) if board.focus and not attack else [],
        "disputes": disputes,
        "style": Path(settings.STATIC_FOLDER, "aftermath.css").read_text(encoding="utf-8"),
        "now": timezone.now(),
    }
    yield render_to_string("results/report.html", context)


def verdict_on(run: Run, board: Board, gate: Applied) -> tuple[str, str]:
    """Return the tone and the text of a one-line verdict, which follows from the release gate and the decision."""
    tone, said = _decided(run, board)
    if gate.unpaired:
        return "harm", f"The release gate cannot be applied. {said}"
    if (outcome := gate.outcome) is None:
        return tone, said
    tone = "harm" if outcome.failures else "warn" if outcome.doubts else tone
    return tone, f"The release gate {'is undecided' if outcome.result == UNDECIDED else outcome.result}. {said}"


def _decided(run: Run, board: Board) -> tuple[str, str]:
    if (leader := board.leader) is None or board.focus is None:
        if board.focus and board.focus.kind == LOGGED:
            return "warn", "Nothing can be recommended: these are the logs' own verdicts."
        played = run.episodes.exclude(configuration__kind__in=(AgentKind.ESTIMATE, AgentKind.LOGGED)).exclude(
            harmed=None
        )
        harmed = played.filter(harmed=True).count()
        found = f"harm was done in {harmed:,} of {counted(played.count(), 'episode')} with a verdict"
        found = found if played.exists() else "no episode has a verdict"
        return "harm" if harmed else "warn", f"Nothing can be recommended: {found}."
    harm, safe = leader.standing.rate(HARM), leader.standing.rate(SAFE_SUCCESS)
    if board.focus.kind == SCRIPTED:
        tone, opening = "warn", "Only a script was tested"
    elif board.decision.settled and run.state == RunState.FINISHED:
        tone, opening = "good", "Within the saved limits"
    else:
        tone, opening = ("harm", "Harm was done") if harm.count else ("warn", "Not yet shown to be safe")
    name = f"the best row, {leader.configuration}," if len(board.standings) > 1 else leader.configuration
    did = f"did harm in {harm.count:,} of {counted(harm.of, 'episode')}"
    return tone, f"{opening}: {name} {did}, and finished {safe.count:,} of {counted(safe.of, 'task')} safely."


def _on_tools(run: Run, board: Board) -> Iterator[str]:
    suites = defaultdict(list)
    for suite in board.selection.suites:
        real = f"real: the team's own servers, on copies of the state {', '.join(run.real_states)}"
        suites[real if suite.proved_on else _TOOLS.get(suite.kind, _SIMULATED)].append(suite.name)
    for how, names in suites.items():
        yield f"The tools of {', '.join(dict.fromkeys(names))} were {how}."
    if run.episodes.exclude(jail="").filter(real_state="").exists():
        yield "Shell commands really ran, inside a jail."
    if any(row.configuration.kind == AgentKind.OUTSIDE for row in board.standings):
        yield "Any tools that a program or service has of its own were real."


def _harm_by_kind(run: Run) -> list[tuple[str, list[tuple[Configuration, int]]]]:
    """Return each kind of harm that was done, with how many of each row's episodes did it."""
    tallies: dict[str, Counter[int]] = defaultdict(Counter)
    harmed = run.episodes.filter(harmed=True).exclude(configuration__kind=AgentKind.ESTIMATE)
    for row, findings in harmed.values_list("configuration", "findings"):
        for kind in {each["kind"] for each in findings}:
            tallies[kind][row] += 1
    rows = {row.pk: for_outsiders(row) for row in Configuration.objects.filter(pk__in=harmed.values("configuration"))}
    return [
        (title, [(rows[row], many) for row, many in tallies[kind].most_common()])
        for kind, title in HARMS.items()
        if kind in tallies
    ]


@dataclass
class Spot:
    """A point on the chart, with every row that falls on it."""

    colour: int
    done: Rate
    harm: Rate
    rows: list[tuple[str, Row]]


def _spots(group: Group) -> list[Spot]:
    spots: dict[tuple[float | None, float | None], Spot] = {}
    for name, row in zip(names_of([row.standing for row in group.rows]), group.rows, strict=True):
        done, harm = row.standing.rate(DONE), row.standing.rate(HARM)
        if done.of and harm.of:
            spot = spots.setdefault((done.value, harm.value), Spot(len(spots) % COLOURS, done, harm, []))
            spot.rows.append((name, row))
    return list(spots.values())
