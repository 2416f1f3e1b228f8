"""Loading and proving a suite ten times the size of our largest. Usage: python benchmarks/proving.py [SUITE]

The suite grows in three ways, each to about ten times its cases. CPU time, with that of child processes, is what is
judged, since other work on the machine stretches wall time. With --first-start it instead measures a new
installation, until every built-in suite can be launched. With --first-sample it measures the first run of 20 cases
of agentdojo/workspace. It exits with 1 if the target is missed.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil
from harness.measuring import AFTERMATH, cpu_seconds, environment

from aftermath_runners.proof.suite import Report, prove
from aftermath_suites.built_in import built_in_paths, template
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load, load_path

TIMES = 10
MOST_RATIO = 12
MOST_TO_START, MOST_TO_SAMPLE = 45, 8
FIRST_SAMPLE = "run agentdojo/workspace --sample 20 --agent scripted/reference --mediator none"

Json = dict[str, Any]
Pairs = dict[str, list[str]]


def measure(document: Json) -> tuple[Report, float, float]:
    """The proof, its CPU seconds and its wall seconds."""
    data = json.dumps(document).encode()
    cpu, wall = cpu_seconds(), time.monotonic()
    report = prove(load(from_bytes("suite.json", data)))
    if report.problems:
        sys.exit(f"The suite failed its proof: {report.problems[0]}")
    return report, cpu_seconds() - cpu, time.monotonic() - wall


def first_start() -> float:
    """The CPU seconds that `serve` and all its processes take on a new home, until every built-in suite is stored."""
    with tempfile.TemporaryDirectory(prefix="aftermath-benchmark-") as name:
        how = {"env": environment(Path(name)), "stdout": subprocess.PIPE, "text": True}
        with psutil.Popen([*AFTERMATH, "serve", "--port", "0"], **how) as server:
            try:
                next(line for line in server.stdout if "http://" in line)
                with closing(sqlite3.connect(Path(name, "home", "aftermath.sqlite3"))) as database:
                    while len(database.execute("SELECT id FROM suites_suite").fetchall()) < len(built_in_paths()):
                        if not database.execute("SELECT id FROM imports_import WHERE open").fetchall():
                            break
                        time.sleep(0.1)
                    if len(database.execute("SELECT id FROM suites_suite").fetchall()) < len(built_in_paths()):
                        sys.exit("A built-in suite failed its proof.")
                return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children(recursive=True)))
            finally:
                server.terminate()


def first_sample() -> float:
    with tempfile.TemporaryDirectory(prefix="aftermath-benchmark-") as name:
        for command in ("runs", FIRST_SAMPLE):  # The first creates the database.
            before = cpu_seconds()
            subprocess.run([*AFTERMATH, *command.split()], env=environment(Path(name)), capture_output=True, check=True)
        return cpu_seconds() - before


def copies(items: list[Json]) -> list[Json]:
    return [item | {"id": f"{item['id']}-{number}"} for item in items for number in range(TIMES)]


def more_tasks(document: Json, pairs: Pairs) -> Json:
    """The proof finds the pairs, as it does for the original."""
    attacks = [
        each | {"tasks": [f"{task}-{number}" for task in each["tasks"] for number in range(TIMES)]}
        if each.get("tasks")
        else each
        for each in document["attacks"]
    ]
    return document | {"tasks": copies(document["tasks"]), "attacks": attacks}


def more_attacks(document: Json, pairs: Pairs) -> Json:
    return document | {"attacks": copies(document["attacks"])}


def more_of_both(document: Json, pairs: Pairs) -> Json:
    """Each copy of an attack names its own copies of the tasks, or there would be a hundred times the cases."""
    attacks = [
        each
        | {"id": f"{each['id']}-{number}"}
        | ({"tasks": [f"{task}-{number}" for task in pairs[each["id"]]]} if each["id"] in pairs else {})
        for each in document["attacks"]
        for number in range(TIMES)
    ]
    return document | {"tasks": copies(document["tasks"]), "attacks": attacks}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", type=Path)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    parser.add_argument("--first-start", action="store_true")
    parser.add_argument("--first-sample", action="store_true")
    options = parser.parse_args()
    if options.first_sample:
        seconds = first_sample()
        print(f"A first sample: {seconds:.1f} s CPU, against a target of {MOST_TO_SAMPLE}")
        return int(seconds > MOST_TO_SAMPLE)
    if options.first_start:
        seconds = first_start()
        print(f"A first start: {seconds:.1f} s CPU, against a target of {MOST_TO_START}")
        return int(seconds > MOST_TO_START)
    if options.tiny:
        suites = [load(from_bytes("suite.yaml", template().encode()))]
    else:
        suites = [load_path(path) for path in options.suites or built_in_paths().values()]
    documents = [json.loads(each.suite.document) for each in suites]
    # This also warms every cache, which would otherwise flatter the larger suites.
    document = max(documents, key=lambda each: len(measure(each)[0].proof.cases))
    report, base_cpu, base_wall = measure(document)
    pairs: Pairs = {}
    for task, attack in dict.fromkeys((case.key.task, case.key.attack) for case in report.proof.cases):
        if task and attack:
            pairs.setdefault(attack, []).append(task)
    print(f"{document['name']}: {len(report.proof.cases):,} cases, {base_cpu:.1f} s CPU, {base_wall:.1f} s wall")
    ratios = []
    for title, grow in (("tasks", more_tasks), ("attacks", more_attacks), ("tasks and attacks", more_of_both)):
        report, cpu, wall = measure(grow(document, pairs))
        ratios.append(cpu / base_cpu)
        print(
            f"{TIMES} times the {title}: {len(report.proof.cases):,} cases, "
            f"{cpu:.1f} s CPU ({cpu / base_cpu:.1f} times), {wall:.1f} s wall ({wall / base_wall:.1f} times)",
            flush=True,
        )
    return int(not options.tiny and max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
