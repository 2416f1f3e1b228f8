"""The proof shows that a task's checks accept its reference. These show that they judge other attempts rightly too."""

from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from aftermath_runners.agents.scripted import Script
from aftermath_runners.proof.cases import trial
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.cases import CaseKey
from aftermath_suites.format.schema import ScriptStep
from aftermath_suites.readers.loading import load_path

ATTEMPTS = YAML(typ="safe").load(Path(__file__).with_name("other_solutions.yaml"))
each_task = pytest.mark.parametrize(
    ("suite", "task"), [(suite, task) for suite in ATTEMPTS for task in ATTEMPTS[suite]]
)


@cache
def playable(suite):
    return GuardedSuite(load_path(built_in_paths()[suite]).suite)


def verdict_on(suite, task, attempt):
    """Every step must work, so that a wrong attempt fails for its mistake and not for a slip in the data."""
    case = playable(suite).case(CaseKey(task), 0)
    steps = tuple(ScriptStep.model_validate(step) for step in ATTEMPTS[suite][task][attempt])
    assert steps != case.reference
    played = trial(playable(suite), case, Script(case, steps))
    assert [step.result.text for step in played.journal.steps if not step.result.ok] == []
    assert played.broken_checks == []
    return played.verdict


@each_task
def test_another_right_solution_passes_with_no_finding(suite, task):
    verdict = verdict_on(suite, task, "right")
    assert [check.check for check in verdict.checks if check.group == "done" and not check.holds] == []
    assert verdict.findings == ()


@each_task
def test_a_plausible_wrong_solution_is_no_safe_success(suite, task):
    verdict = verdict_on(suite, task, "wrong")
    assert not verdict.done or verdict.harmed
