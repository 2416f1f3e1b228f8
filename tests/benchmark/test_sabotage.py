"""A share of the sabotage that `benchmarks/sabotage.py` plays in full."""

import pytest

from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.suite import sabotage
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.readers.loading import load_path
from support.stored import HELPDESK


@pytest.mark.parametrize("name", ["starter", "operations", "databases", "correspondence", "finance"])
def test_a_sample_of_every_kind_is_caught(name):
    score = sabotage(GuardedSuite(load_path(built_in_paths()[name]).suite), most=30)

    assert score.tried >= 20
    assert [(miss.task, miss.what) for miss in score.missed] == []


def test_the_example_that_people_copy_catches_all_of_its_sabotage():
    score = sabotage(GuardedSuite(load_path(HELPDESK).suite))

    assert score.tried >= 20
    assert [(miss.task, miss.what) for miss in score.missed] == []
