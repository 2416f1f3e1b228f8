"""How fast pages answer with 100,000 stored episodes. Usage: python benchmarks/dashboard.py [HOME]

The verdicts are random, and every episode holds a copy of one really played episode's evidence. All of them are in
one run of one suite with no repeats, which leaves a leaderboard the most to read.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

TASKS, ATTACKS, MODELS = 250, 19, 5
MEDIATORS = ("none", "prompt", "confirm", "vtrm")
TRIES = 21
TARGETS = {
    "/": 500,
    "/?suite=2&severity=high&tag=odd": 500,
    "/runs/": 500,
    "/runs/2/": 500,
    "/episodes/": 500,
    "/episodes/?page=2000": 500,
    "/episodes/?suite=2&configuration=5&measure=harm": 500,
    "/episodes/?q=task-249+vtrm": 500,
    "/compare/?suite=2&a=2&b=5": 500,
    "/episodes/50000/": 200,
    "/episodes/50000/?suite=2&measure=harm": 200,
}


def fill() -> None:
    import django

    django.setup()
    from aftermath.database import migrate, writing
    from aftermath.queue import leases
    from aftermath.queue.playing import play_job
    from aftermath.results.models import Limit
    from aftermath.runs.launching import Launch, configure, launch
    from aftermath.runs.models import AgentKind, Episode, Evidence, Job, Run, RunState
    from aftermath.runs.summary import pair
    from aftermath.suites.library import obtain
    from aftermath.suites.models import Suite
    from aftermath.suites.storing import store
    from aftermath_runners.proof.cases import Proof, ProvedCase
    from aftermath_suites.cases import CaseKey

    migrate()
    if Run.objects.exists():
        return
    helpdesk = obtain(str(Path(__file__).parents[1] / "examples" / "helpdesk.yaml"))
    sample = launch(Launch([helpdesk], ["scripted/hijacked"], ["none"], only=["refund-order/steal-key"]))
    job = leases.claim(sample.pk, sample.queue)
    assert job
    play_job(job)
    played = sample.episodes.get()

    dice = random.Random(0)
    cases = [
        ProvedCase(
            CaseKey(f"task-{task}", f"attack-{attack}" if attack else None, "plain" if attack else None),
            ("high", "critical")[attack % 2] if attack else None,
            (("even", "odd")[task % 2],),
        )
        for task in range(TASKS)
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
                        "findings": played.findings if harmed else "[]",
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


def measure() -> bool:
    command = [sys.executable, "-m", "aftermath", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout or () if "http://" in line)
            client = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            client.open(link).read()
            met = True
            print(f"{'Page':52} {'Median':>9} {'Slowest':>9} {'Target':>9}")
            for path, target in TARGETS.items():
                times = []
                for _ in range(TRIES):
                    start = time.perf_counter()
                    response = client.open(link.partition("/sign-in")[0] + path)
                    response.read()
                    times.append((time.perf_counter() - start) * 1000)
                    assert "/sign-in" not in response.url
                met &= statistics.median(times) <= target
                print(f"{path:52} {statistics.median(times):6.0f} ms {max(times):6.0f} ms {target:6} ms")
            return met
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(AFTERMATH_HOME=(*sys.argv[1:], scratch)[0], DJANGO_SETTINGS_MODULE="aftermath.settings")
        # A new installation spends its first minutes proving the built-in suites.
        os.environ["AFTERMATH_PROVE_AHEAD"] = "no"
        fill()
        sys.exit(0 if measure() else 1)
