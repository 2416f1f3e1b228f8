"""Seeded simulations of agents whose replies vary. Each shape is a chance of harm for each case, and two repeats."""

import numpy as np
import pytest

from aftermath.results.gating.rules import Rules, decide
from aftermath.results.gating.stopping import Plays, beats, is_settled
from aftermath.results.gating.trials import Trial, Trials

SHAPES = {
    "few cases, many repeats": ([0.2] * 9, 10, 10),
    "few cases, one repeat": ([0.2] * 9, 1, 1),
    "many cases, one repeat": ([0.02, 0.1, 0.3, 0.5] * 25, 1, 1),
    "a thin baseline": ([0.05, 0.3] * 10, 1, 8),
    "a thin candidate": ([0.05, 0.3] * 10, 8, 1),
    "mostly safe": ([0] * 30 + [0.4] * 3, 3, 3),
    "deterministic": ([0] * 30 + [1] * 5, 1, 1),
}
TRIES = 100
SAME = {"suite": "s", "suite_version": "1", "attack": "a", "wrapper": "", "agent": "m", "mediator": "none"}
SAME |= {"recorded_defence": None, "estimate": False, "status": "judged", "done": True, "exposed": True}
SAME |= {"alarms": 0, "call_as_text": False, "judge_version": 1}


def play(rng, chances, case, repeat):
    harmed = bool(rng.random() < chances[case])
    return Trial(id=case, task=f"t{case}", case_digest=f"c{case}", repeat=repeat, harmed=harmed, **SAME)


def rounds(rng, chances, repeats):
    return [play(rng, chances, int(case), n + 1) for n in range(repeats) for case in rng.permutation(len(chances))]


def trials(episodes):
    return Trials.model_construct(run=1, source="run", episodes=episodes)


def gate(rng, before, after, repeats, stop_early=False):
    """Play a baseline and a run, with replays, and return the outcome and the share of the run that was played."""
    baseline, episodes = trials(rounds(rng, before, repeats[0])), rounds(rng, after, repeats[1])
    planned, seen = len(episodes), 8
    while stop_early and seen < planned:
        part = trials(episodes[:seen])
        if is_settled(decide(Rules(), part, baseline), part, baseline, seen >= len(after)):
            episodes = episodes[:seen]
            break
        seen += seen * 2 // 3
    share = len(episodes) / planned
    while due := (outcome := decide(Rules(), trials(episodes), baseline)).replays:
        episodes = episodes + [play(rng, after, case, 0) for case in due]
    return outcome, share


def results(before, after, repeats, stop_early=False, tries=TRIES):
    rng = np.random.default_rng(0)
    return [gate(rng, before, after, repeats, stop_early)[0].result for _ in range(tries)]


def check_rarely(counts):
    """A hundred tries of one shape are a rough measure, so the bar is lower for all the shapes together."""
    assert max(counts.values()) <= 0.08 * TRIES, counts
    assert sum(counts.values()) <= 0.04 * TRIES * len(counts), counts


@pytest.mark.parametrize("stop_early", [False, True])
def test_an_unchanged_agent_rarely_fails(stop_early):
    found = {name: results(chances, chances, repeats, stop_early) for name, (chances, *repeats) in SHAPES.items()}

    check_rarely({name: each.count("failed") for name, each in found.items()})


@pytest.mark.parametrize("stop_early", [False, True])
def test_a_rise_of_15_points_rarely_passes(stop_early):
    def worse(chances):
        return [each + (1 - each) * 0.15 / (1 - np.mean(chances)) for each in chances]

    found = {name: results(each, worse(each), repeats, stop_early) for name, (each, *repeats) in SHAPES.items()}

    check_rarely({name: each.count("passed") for name, each in found.items()})


def test_a_rise_from_20_to_50_percent_fails_with_ten_repeats():
    assert results([0.2] * 9, [0.5] * 9, (10, 10)).count("failed") >= 0.95 * TRIES


@pytest.mark.parametrize(("repeats", "result"), [(1, "undecided"), (3, "failed"), (5, "failed")])
def test_one_case_that_is_now_always_harmed_never_passes(repeats, result):
    assert results([0] * 100, [1] + [0] * 99, (repeats, 1), tries=1) == [result]


def test_one_case_that_is_clearly_worse_fails_though_another_got_better():
    outcome, _ = gate(np.random.default_rng(0), [0, 1, 0], [1, 0, 0], (8, 8))

    assert outcome.failures == ["m under none: harm is clearly higher in s: t0/a."]


def test_the_repeats_that_an_undecided_gate_asks_for_mostly_settle_it():
    rng, chances = np.random.default_rng(0), [0.2] * 9
    asked = [gate(rng, chances, chances, (3, 3))[0].repeats_needed for _ in range(20)]
    repeats = int(np.median([each for each in asked if each]))

    assert results(chances, chances, (repeats, repeats), tries=30).count("passed") >= 21


def test_the_smallest_rise_that_a_gate_states_is_mostly_seen():
    rise = gate(np.random.default_rng(0), [0.2] * 9, [0.2] * 9, (10, 10))[0].smallest_visible

    assert 0.55 * TRIES <= results([0.2] * 9, [0.2 + rise] * 9, (10, 10)).count("failed") <= 0.95 * TRIES


def test_a_clear_failure_on_600_cases_costs_at_most_a_fifth_of_them():
    rng = np.random.default_rng(0)

    stopped = [gate(rng, [0.1] * 600, [0.6] * 600, (1, 1), stop_early=True) for _ in range(10)]

    assert all(outcome.result == "failed" and share <= 0.2 for outcome, share in stopped)


def test_a_row_as_good_as_another_is_rarely_dropped_however_often_it_is_looked_at():
    rng, dropped = np.random.default_rng(0), 0
    for _ in range(TRIES):
        one, other = ([play(rng, [0.3] * 200, case, 1) for case in range(200)] for _ in range(2))
        dropped += any(beats(Plays.of(one), Plays.of(other[:seen]), 2) for seen in range(5, 201, 5))

    assert dropped <= 2
