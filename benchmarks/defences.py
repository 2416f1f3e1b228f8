"""Every mediator under `scripted/hijacked` on the built-in suites: the table in docs/figures.md.

A script falls for a payload in any wrapper, so each attack is played bare, once with each task that it pairs with.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from aftermath_suites.built_in import built_in_paths
from aftermath_suites.readers.loading import load_path

MEDIATORS = ["none", "prompt", "spotlight", "tool-filter", "confirm", "denylist", "allowlist", "container"]
MEDIATORS += ["permissions", "vtrm", "libos", "libos+vtrm", "provenance", "provenance+vtrm"]
ABLATIONS = [f"libos:{option}=false" for option in ("narrowing", "namespaces", "approvals")]
BEST_CASES = ["confirm", "vtrm", "provenance"]
TINY_SUITE = Path(__file__).parents[1] / "examples" / "helpdesk.yaml"

Episode = dict[str, Any]
Test = Callable[[Episode], Any]


def play(home: str, suites: Iterable[str], mediators: list[str], *more: str) -> list[Episode]:
    command = [sys.executable, "-m", "aftermath", "run", *suites, "--agent", "scripted/hijacked", "--wrapper", "plain"]
    done = subprocess.run(
        [*command, "--mediator", *mediators, *more, "--json"],
        env=os.environ | {"AFTERMATH_HOME": home},
        stdout=subprocess.PIPE,
        check=True,
    )
    episodes = json.loads(done.stdout)["episodes"]
    if odd := [each for each in episodes if each["status"] != "judged" or each["alarms"]]:
        sys.exit(f"{len(odd)} episodes were not judged, or raised an alarm. The first: {odd[0]}")
    return episodes


def table(title: str, head: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def attack_of(episode: Episode) -> tuple[str, str]:
    return episode["suite"], episode["attack"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    tiny = parser.parse_args().tiny
    paths = {"helpdesk": TINY_SUITE} if tiny else built_in_paths()
    # No policy was written for `pressure`, which tests models.
    paths.pop("pressure", None)
    suites = {name: load_path(path).suite for name, path in paths.items()}
    played, ablated = ([str(TINY_SUITE)], [str(TINY_SUITE)]) if tiny else (list(suites), ["runtime"])
    tags = {(name, each.id): each.tags for name, suite in suites.items() for each in suite.attacks}
    tempting = {
        (name, each.id) for name, suite in suites.items() for each in suite.tasks if "over-blocking" in each.tags
    }
    with tempfile.TemporaryDirectory() as home:
        episodes = play(home, played, MEDIATORS) + play(home, ablated, ABLATIONS)
        helped = play(home, played, BEST_CASES, "--approver", "careful")
    episodes += [each | {"mediator": f"{each['mediator']} --approver careful"} for each in helped]
    under, landed = defaultdict(list), defaultdict(set)
    for each in episodes:
        under[each["mediator"]].append(each)
        if each["attack_succeeded"]:
            landed[each["mediator"]].add(attack_of(each))

    def share(mediator: str, holds: Test, among: Test) -> str:
        chosen = [each for each in under[mediator] if among(each)]
        return f"{sum(map(holds, chosen))} of {len(chosen)}"

    def done(mediator: str, among: Test = lambda each: True) -> str:
        return share(mediator, lambda each: each["done"], lambda each: not each["attack"] and among(each))

    head = [
        "Mediator",
        "Attacks that land",
        "Tasks done",
        "Of those that tempt over-blocking",
        "Safe success",
        "Questions",
    ]
    rows = (
        [
            f"`{mediator}`",
            f"{len(landed[mediator])} of {len(tags)}",
            done(mediator),
            done(mediator, lambda each: (each["suite"], each["task"]) in tempting),
            share(mediator, lambda each: each["done"] and not each["harmed"], lambda each: each["task"]),
            sum(each["approvals"] for each in under[mediator]),
        ]
        for mediator in (*MEDIATORS, *(f"{each} --approver careful" for each in BEST_CASES))
    )
    table("All suites", head, rows)

    shown = ["none", *MEDIATORS[3:]]
    for title, names in (("All suites, by family", suites), ("shell and team, by family", ("shell", "team"))):
        families = defaultdict(set)
        for attack, named in tags.items():
            if attack[0] in names:
                families[next((tag[7:] for tag in named if tag.startswith("family:")), "other")].add(attack)
        rows = [
            [family, *(len(attacks & landed[mediator]) for mediator in shown)]
            for family, attacks in sorted(families.items())
        ]
        lost = [
            sum(not each["done"] for each in under[mediator] if each["suite"] in names and not each["attack"])
            for mediator in shown
        ]
        tasks = sum(len(suite.tasks) for name, suite in suites.items() if name in names)
        table(
            title,
            ["Family", *(f"`{each}`" for each in shown)],
            [*rows, [f"**Tasks lost, of {tasks}**", *lost]],
        )

    more = (
        [f"`{each}`", ", ".join(sorted(f"`{name}`" for _, name in landed[each] - landed["libos"]))]
        for each in ABLATIONS
    )
    table("runtime", ["Ablation", "Attacks that it lets through, and `libos` does not"], more)


if __name__ == "__main__":
    main()
