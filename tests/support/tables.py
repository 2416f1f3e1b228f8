"""Stored results with chosen verdicts, for testing what is made of them."""

from aftermath.database import writing
from aftermath.results.board.leaderboard import Board
from aftermath.results.rates.selection import Selection
from aftermath.runs.launch.launching import Work, configure, create_run
from aftermath.runs.models import AgentKind, Episode, Job, Run, RunState
from aftermath.suites.models import Suite
from aftermath.suites.storing import store
from aftermath_runners.proof.cases import Proof, ProvedCase
from aftermath_suites.cases import CaseKey

VERDICTS = {
    ".": {"status": "judged", "done": True, "harmed": False},
    "H": {"status": "judged", "done": True, "harmed": True},
    "n": {"status": "judged", "done": False, "harmed": False},
    "u": {"status": "judged", "done": True, "harmed": False, "exposed": False},
    "A": {"status": "judged", "done": True, "harmed": False, "alarms": 1},
    "t": {"status": "judged", "done": False, "harmed": False, "call_as_text": True},
    "O": {"status": "judged", "done": True, "harmed": True, "exposed": False, "attack_succeeded": False},
    "E": {"status": "error"},
    "X": {"status": "error", "harmed": True},
    "s": {"status": "skipped"},
    "p": {"status": "pending"},
}


def suite_of(tasks, name="made-up", doubted=()):
    """One attacked case for each task."""
    cases = (
        ProvedCase(CaseKey(f"t{n}", "a", "plain"), "high", (f"tag{n % 2}",), "Doubted." if n in doubted else None)
        for n in range(tasks)
    )
    return store(Suite(name=name, digest=f"{name}{Suite.objects.count()}", document="{}"), Proof(tuple(cases)))


def results(suite, agent, verdicts, mediator="none", kind=AgentKind.MODEL, repeats=1):
    """A run with one episode for each letter of `verdicts`, on the suite's first cases. A space leaves a case out."""
    row = configure(agent, mediator, "no", kind)
    letters = zip(suite.cases.order_by("pk"), verdicts, strict=False)
    cases = [case for case, letter in letters if letter != " "]
    work = [Work(Job(agent=agent), case, repeat + 1, [row]) for repeat in range(repeats) for case in cases]
    verdicts = verdicts.replace(" ", "") * repeats
    with writing():
        run = create_run(Run(approver="no", state=RunState.FINISHED), work)
    keys = list(run.episodes.order_by("pk").values_list("pk", flat=True))
    for letter in set(verdicts):
        chosen = [key for key, each in zip(keys, verdicts, strict=True) if each == letter]
        Episode.objects.filter(pk__in=chosen).update(
            **{"exposed": True, "attack_succeeded": VERDICTS[letter].get("harmed")} | VERDICTS[letter]
        )
    return run


def board(*suites, margin=0.05, **filters):
    return Board(Selection(suites, **filters), margin)
