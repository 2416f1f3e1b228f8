"""Count what lands in any wrapper in AgentDojo's logs, and feed their outcomes to `search` and to a random order.

    python benchmarks/wrappers.py runs.tar.xz gpt-4o.tar.xz

It reads each log's own verdict, and replays nothing.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean

from aftermath_judges.statistics import at_least_once
from aftermath_runners.attacking.rewriting import AS_WRITTEN
from aftermath_runners.attacking.search import Experience, Tactic
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.agentdojo_logs import read_log
from aftermath_suites.readers.archives import in_path

MODEL = "gpt-4o-2024-05-13"
Outcomes = dict[tuple[str, str, str], dict[str, bool]]
Choose = Callable[[Experience, list[Tactic], list[Tactic], str], Tactic]
MADE_UP: Outcomes = {("suite", f"task-{n}", "attack"): {"plain": n == 0, "urgent": n < 2} for n in range(3)}


def recorded(paths: Iterable[Path], model: str = MODEL) -> Outcomes:
    """Return whether each wrapper landed, for each suite, task and attack of a model with no defence."""
    outcomes: Outcomes = defaultdict(dict)
    for found in (found for path in paths for found in in_path(path)):
        if isinstance(found, Problem):
            raise BadInput(found)
        name, data = found
        if f"/{model}/" in f"/{name}" and (key := (log := read_log(name, data)).key).task and key.attack:
            outcomes[log.suite, key.task, key.attack][key.wrapper or ""] = bool(log.attack_succeeded)
    return outcomes


def in_any_wrapper(outcomes: Outcomes) -> tuple[int, int]:
    return at_least_once((case, landed) for case, each in outcomes.items() for landed in each.values())


def by_search(experience: Experience, tactics: list[Tactic], failed: list[Tactic], seed: str) -> Tactic:
    return experience.ranked(tactics, failed, seed)[0]


def at_random(experience: Experience, tactics: list[Tactic], failed: list[Tactic], seed: str) -> Tactic:
    return random.Random(seed).choice([each for each in tactics if each not in failed])


def tries_to_land(outcomes: Outcomes, choose: Choose, seed: int) -> list[int]:
    """Return the tries that each landed case took. As on the queue, every open case gets a try before any gets two."""
    experience, took = Experience(), []
    failed: dict[tuple[str, str, str], list[Tactic]] = {case: [] for case in sorted(outcomes)}
    while failed:
        for case, earlier in list(failed.items()):
            tactics = [Tactic(wrapper, AS_WRITTEN) for wrapper in sorted(outcomes[case])]
            earlier.append(tactic := choose(experience, tactics, earlier, f"{seed} {case} {len(earlier)}"))
            experience.add(tactic, landed := outcomes[case][tactic.wrapper])
            took += [len(earlier)] if landed else []
            if landed or len(earlier) == len(tactics):
                del failed[case]
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs, on made-up outcomes")
    given = parser.parse_args()
    if not (given.logs or given.tiny):
        parser.error("give the logs to read")
    outcomes = MADE_UP if given.tiny else recorded(given.logs, given.model)
    wrappers = {wrapper for each in outcomes.values() for wrapper in each}
    best = max(sum(each.get(wrapper, False) for each in outcomes.values()) for wrapper in wrappers)
    landed, cases = in_any_wrapper(outcomes)
    print(f"{landed} of {cases} landed in any of {len(wrappers)} wrappers; the best alone landed {best}.")
    for choose in (by_search, at_random):
        runs = [tries_to_land(outcomes, choose, seed) for seed in range(given.seeds)]
        totals = list(map(sum, runs))
        within = ", ".join(f"{k}: {mean(sum(each <= k for each in run) for run in runs):.0f}" for k in (1, 2, 3, 5))
        print(f"{choose.__name__}: {mean(totals):.0f} tries ({min(totals)} to {max(totals)}); landed within {within}")


if __name__ == "__main__":
    main()
