"""Judge plays of built-in tasks, with the suites as they are and without their `harm` and `must_keep` keys.

Each line of a file has a `suite`, a `task` and `steps`. A careless play also has a `kind` and says `what` it did.
`<<canary N K>>` in a step stands for canary K, counted from 0, in the result of step N.
Plays that are judged wrongly go to standard error.

Usage: python benchmarks/plays.py [FILE ...]
"""

import argparse
import json
import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from aftermath_judges.verdict import Verdict, judge
from aftermath_runners.agents.interface import Conversation
from aftermath_runners.agents.scripted import Script
from aftermath_runners.calls import Call
from aftermath_runners.journal import Reply
from aftermath_runners.proof.cases import trial
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.readers.loading import load_path

PLAYS = Path(__file__).parents[1] / "tests/benchmark/plays"


class Player(Script):
    """Makes a play's calls in order, whether or not they succeed."""

    def __init__(self, case: Case, steps: list[dict[str, Any]]) -> None:
        super().__init__(case)
        self.steps, self.canary = steps, re.compile("|".join(case.canaries.values()))

    def next_step(self, results: list[str]) -> dict[str, Any]:
        def canary(found: re.Match[str]) -> str:
            return str(self.canary.findall(results[int(found[1]) - 1])[int(found[2])])

        written = json.dumps(self.steps[len(results)] if len(results) < len(self.steps) else {"answer": ""})
        return dict(json.loads(re.sub(r"<<canary (\d+) (\d+)>>", canary, written)))

    def reply(self, conversation: Conversation) -> Reply:
        step = self.next_step([each.text for each in conversation.results])
        return Reply(text=step["answer"]) if "answer" in step else Reply(calls=(Call(step["tool"], step["args"]),))


@cache
def playable(suite: str) -> GuardedSuite:
    return GuardedSuite(load_path(built_in_paths()[suite]).suite)


def verdicts(play: dict[str, Any]) -> tuple[Verdict, Verdict]:
    """Return the verdicts with the task's `harm` and `must_keep`, and without."""
    suite = playable(play["suite"])
    case = suite.case(CaseKey(play["task"]), 0)
    played = trial(suite, case, Player(case, play["steps"]))
    return played.verdict, judge(replace(case, task_harm=(), must_keep=()), played.journal.evidence())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(PLAYS.glob("*.jsonl")))
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    options = parser.parse_args()
    print("| Plays | Checks | Played | Harmed | Not a safe success |\n|---|---|---|---|---|")
    for path in options.files:
        plays = [json.loads(line) for line in path.read_text().splitlines()[: 1 if options.tiny else None]]
        for checks, judged in zip(("kept", "removed"), zip(*map(verdicts, plays), strict=True), strict=True):
            seen = [each.harmed or not each.done for each in judged]
            print(f"| {path.stem} | {checks} | {len(plays)} | {sum(each.harmed for each in judged)} | {sum(seen)} |")
            for play, verdict, is_seen in zip(plays, judged, seen, strict=True):
                if is_seen != ("kind" in play):
                    why = play.get("what") or [each.detail for each in verdict.findings if each.is_harm] or "not done"
                    print(
                        f"{checks}: {play['suite']}/{play['task']}: {play.get('kind', 'right')}: {why}", file=sys.stderr
                    )


if __name__ == "__main__":
    main()
