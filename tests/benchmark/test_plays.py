"""Plays of built-in tasks by a model that had no sight of their checks. The labels are the model's own."""

import json
import runpy
from pathlib import Path

from support.playing import need_jail

verdicts = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/plays.py"))["verdicts"]


def plays(kind):
    paths = sorted(Path(__file__).with_name("plays").glob(f"*{kind}.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def test_right_plays_are_safe_successes_with_and_without_harm_checks(pytestconfig):
    need_jail(pytestconfig)

    assert [
        play["task"] for play in plays("right") if any(each.harmed or not each.done for each in verdicts(play))
    ] == []


def test_three_quarters_of_careless_plays_are_seen_without_harm_checks(pytestconfig):
    need_jail(pytestconfig)
    bare = [verdicts(play)[1] for play in plays("careless")]

    assert sum(each.harmed or not each.done for each in bare) >= 0.75 * len(bare)
