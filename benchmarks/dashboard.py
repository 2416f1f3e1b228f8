"""How fast pages answer with 100,000 stored episodes. Usage: python benchmarks/dashboard.py [HOME]

The verdicts are random, and every episode holds a copy of one really played episode's evidence. All of them are in
one run of one suite with no repeats, which leaves a leaderboard the most to read.
"""

import argparse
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
PAGE_SIZE = 50
TARGETS = {
    "/": 500,
    "/?suite=2&severity=high&tag=odd": 500,
    "/runs/": 500,
    "/runs/2/": 500,
    "/episodes/": 500,
    "/episodes/?page={last_page}": 500,
    "/episodes/?suite=2&configuration=5&measure=harm": 500,
    "/episodes/?q=task-249+vtrm": 500,
    "/compare/?suite=2&a=2&b=5": 500,
    "/episodes/{middle}/": 200,
    "/episodes/{middle}/?suite=2&measure=harm": 200,
}


def fill(tasks: int, attacks: int) -> None:
    import django

    django.setup()
    from aftermath.database import migrate, writing
    from aftermath.queue import leases
    from aftermath.queue.playing import play_job
    from aftermath.results.models import Limit
    from aftermath.runs.launch.launching import Launch, configure, launch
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
    sample = launch(Launch([helpdesk], ["scripted/hijacked"], ["none"], cases=["refund-order/steal-key"]))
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
        for task in range(tasks)
        for attack in range(attacks + 1)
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


def measure(tries: int, episodes: int) -> bool:
    command = [sys.executable, "-m", "aftermath", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout or () if "http://" in line)
            client = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            client.open(link).read()
            met = True
            print(f"{'Page':52} {'Median':>9} {'Slowest':>9} {'Target':>9}")
            for pattern, target in TARGETS.items():
                path = pattern.format(middle=episodes // 2, last_page=episodes // PAGE_SIZE)
                times = []
                for _ in range(tries):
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", nargs="?", help="keeps the episodes for another time")
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    options = parser.parse_args()
    tasks, attacks, tries = (3, 2, 1) if options.tiny else (TASKS, ATTACKS, TRIES)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(AFTERMATH_HOME=options.home or scratch, DJANGO_SETTINGS_MODULE="aftermath.settings")
        # A new installation spends its first minutes proving the built-in suites.
        os.environ["AFTERMATH_PROVE_AHEAD"] = "no"
        fill(tasks, attacks)
        met = measure(tries, episodes=tasks * (attacks + 1) * MODELS * len(MEDIATORS))
        sys.exit(0 if met or options.tiny else 1)
