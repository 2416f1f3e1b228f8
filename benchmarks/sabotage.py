"""Sabotage the built-in suites, and print the datasheet's table and every miss.

Usage: python benchmarks/sabotage.py [SUITE ...] [--most N]
"""

import argparse
from collections import Counter

from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.suite import MOST_VARIATIONS, sabotage
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.loading import load_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(built_in_paths()))
    parser.add_argument("--most", type=int, default=MOST_VARIATIONS, help="variations to play in each suite")
    options = parser.parse_args()
    scores = {}
    print("| Suite | Tried | Caught |\n|---|---|---|")
    for name in options.suites:
        score = scores[name] = sabotage(GuardedSuite(load_path(built_in_paths()[name]).suite), most=options.most)
        print(f"| `{name}` | {score.tried:,} | {score.caught:,} |", *score.left_out, flush=True)
    tried, caught = sum(each.tried for each in scores.values()), sum(each.caught for each in scores.values())
    print(f"| **All** | **{tried:,}** | **{caught:,}** |\n")
    kinds = sum((each.kinds for each in scores.values()), Counter[str]())
    print("Tried:", ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))
    for name, score in scores.items():
        for miss in score.missed:
            print(f"{name}/{miss.task}: {miss.kind}: {miss.what}", miss.suggestion.line if miss.suggestion else "")


if __name__ == "__main__":
    main()
