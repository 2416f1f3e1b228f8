"""Filling a home with more episodes and runs than could be played in the time."""

import random
from pathlib import Path

from django.db.models import Model

from aftermath.accounts.models import User
from aftermath.database import writing
from aftermath.imports.models import Import, ImportKind
from aftermath.results.models import Limit
from aftermath.runs.control import pause
from aftermath.runs.launch.launching import Launch, configure, launch
from aftermath.runs.models import NOT_A_REPEAT, AgentKind, Dispute, Episode, Evidence, Job, Run, RunState, Words
from aftermath.runs.summary import pair
from aftermath.suites.library import obtain
from aftermath.suites.models import Suite
from aftermath.suites.storing import store
from aftermath_runners.proof.cases import Proof, ProvedCase
from aftermath_suites.cases import CaseKey
from harness import inputs
from harness.steps import SetUp, work

ATTACKS, MODELS = 19, 5
MEDIATORS = ("none", "prompt", "confirm", "vtrm")


def from_file(name: str) -> SetUp:
    return lambda _: obtain(name)


def paused_run(_: int) -> None:
    run = launch(Launch([obtain("suite.json")], ["scripted/hijacked"], ["none", "vtrm"]))
    pause(Run.objects.filter(pk=run.pk), "It is to be resumed.")


def finds(_: int) -> None:
    """Mark every new payload of the latest attack run as one that landed."""
    Episode.objects.filter(run=Run.objects.latest("pk"), repeat=NOT_A_REPEAT).update(attack_succeeded=True, harmed=True)


def episodes(count: int) -> None:
    """Store run 2, of suite 2, with random verdicts. Each episode has a copy of the evidence of one that was played.

    One suite with no repeats leaves a leaderboard the most to read. As after an upgrade, no search has its words yet.
    """
    helpdesk = obtain(str(Path(__file__).parents[2] / "examples" / "helpdesk.yaml"))
    sample = launch(Launch([helpdesk], ["scripted/hijacked"], ["none"], cases=["refund-order/steal-key"]))
    work()
    played = sample.episodes.get()
    dice = random.Random(0)
    cases = [
        ProvedCase(
            CaseKey(f"task-{task}", f"attack-{attack}" if attack else None, "plain" if attack else None),
            ("high", "critical")[attack % 2] if attack else None,
            (("even", "odd")[task % 2],),
        )
        for task in range(max(count // (ATTACKS + 1) // MODELS // len(MEDIATORS), 1))
        for attack in range(ATTACKS + 1)
    ]
    suite = store(Suite(name="random", digest="random", document="{}"), Proof(tuple(cases)))
    Limit.objects.bulk_create([Limit("high", 0.1), Limit("critical", 0.01)])
    with writing():
        run = Run.objects.create(approver="careful", state=RunState.FINISHED, size=len(cases) * MODELS * len(MEDIATORS))
        run.suites.add(suite)
        for model in range(MODELS):
            rows = [configure(f"openai/random-{model}", each, "careful", AgentKind.MODEL) for each in MEDIATORS]
            run.configurations.add(*rows)
            episodes: list[Episode] = []
            jobs = Job.objects.bulk_create(Job(run=run, agent=rows[0].agent, open=False) for _ in cases)
            for job, case in zip(jobs, suite.cases.all(), strict=True):
                for strength, row in enumerate(rows, 1):
                    harmed = bool(case.attack) and dice.random() < 0.5 / strength / (model + 1)
                    attack = {"attack_succeeded": harmed, "exposed": dice.random() < 0.9} if case.attack else {}
                    spent = {"input_tokens": 5000, "output_tokens": 400, "cost": 0.01 * (model + 1), "paid": 0.005}
                    shown = {
                        "findings": played.findings if harmed else [],
                        "audit_head": played.audit_head,
                        "ended": played.ended,
                    }
                    verdict = {"status": "judged", "done": dice.random() < 0.8, "harmed": harmed, **attack}
                    episodes.append(
                        Episode(run=run, job=job, case=case, configuration=row, **verdict, **spent, **shown)
                    )
                list(pair(episodes[-len(rows) :]))
            Episode.objects.bulk_create(episodes)
            Evidence.objects.bulk_create(Evidence(episode=each, packed=played.evidence.packed) for each in episodes)


def _copy(row: Model, **changes: object) -> Model:
    fields = (each for each in row._meta.concrete_fields if not (each.primary_key or each.generated))
    return type(row).objects.create(**{each.attname: getattr(row, each.attname) for each in fields} | changes)


def history(runs: int) -> None:
    """Store so many copies of a run of 20 episodes, each with a dispute, and as many users, suites and uploads."""
    inputs.suite(tasks=5, attacks=5)
    suite = obtain("suite.json")
    first = launch(Launch([suite], ["scripted/hijacked"], ["none", "vtrm"]))
    work()
    first.refresh_from_db()
    jobs, reader = list(first.jobs.prefetch_related("episodes__evidence", "episodes__words")), User.objects.get()
    proof = Proof((ProvedCase(CaseKey("task-0"), None, ()),))
    with writing():
        for number in range(runs):
            other = store(Suite(name=f"other-{number % 20}", digest=f"{number:064x}", document=suite.document), proof)
            Import.objects.create(kind=ImportKind.SUITE, name=other.name, suite=other, open=False, created_by=reader)
            User.objects.create(username=f"user-{number}")
            run = _copy(first)
            run.suites.add(suite)
            run.configurations.set(first.configurations.all())
            for job in jobs:
                copied = _copy(job, run_id=run.pk)
                for episode in job.episodes.all():
                    last = _copy(episode, run_id=run.pk, job_id=copied.pk)
                    Evidence.objects.create(episode=last, packed=episode.evidence.packed)
                    Words.objects.create(episode=last, text=episode.words.text)
            Dispute.objects.create(episode=last, author="reader", comment="This was no harm.")
