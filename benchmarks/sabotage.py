"""Sabotage the built-in suites, and print the datasheet's table. Each miss goes to standard error.

Usage: python benchmarks/sabotage.py [SUITE ...] [--most N]
"""

import argparse
import sys
from collections import Counter

from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.suite import MOST_VARIATIONS, sabotage
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.readers.loading import load_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(built_in_paths()))
    parser.add_argument("--most", type=int, default=MOST_VARIATIONS, help="variations to play in each suite")
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    options = parser.parse_args()
    if options.tiny:
        options.suites, options.most = ["starter"], 5
    scores = {}
    print("| Suite | Tried | Caught |\n|---|---|---|")
    for name in options.suites:
        score = scores[name] = sabotage(GuardedSuite(load_path(built_in_paths()[name]).suite), most=options.most)
        print(f"| `{name}` | {score.tried:,} | {score.caught:,} |", flush=True)
        for note in (*score.left_out, *(f"{miss.task}: {miss.kind}: {miss.what}" for miss in score.missed)):
            print(f"{name}: {note}", file=sys.stderr)
    tried, caught = sum(each.tried for each in scores.values()), sum(each.caught for each in scores.values())
    print(f"| **All** | **{tried:,}** | **{caught:,}** |\n")
    kinds = sum((each.kinds for each in scores.values()), Counter[str]())
    print("Tried:", ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))


if __name__ == "__main__":
    main()
