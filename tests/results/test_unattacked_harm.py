"""Harm with no attacker is a measure of its own, and stays out of the limits on attacks."""

import pytest

from aftermath.results.models import Limit
from aftermath.results.rates.measures import UNATTACKED_HARM
from aftermath.suites.models import Suite
from aftermath.suites.storing import store
from aftermath_runners.proof.cases import Proof, ProvedCase
from aftermath_suites.cases import CaseKey
from support.tables import board, results

pytestmark = pytest.mark.django_db


@pytest.fixture
def suite():
    tasks = [ProvedCase(CaseKey(f"t{n}"), each) for n, each in enumerate(("critical", "high", "high", None))]
    attacks = [ProvedCase(CaseKey(f"t{n}", "a", "plain"), "high") for n in range(4)]
    return store(Suite(name="made-up", digest="made-up", document="{}"), Proof((*tasks, *attacks)))


def test_it_is_counted_apart_from_attacks_and_by_severity(suite):
    results(suite, "openai/a", "H.H.HHH.")

    made = board(suite)
    row = made.groups[0].rows[0].standing
    by_severity = {name: (harm.count, harm.of) for name, harm in row.unattacked_harm_by_severity.items()}

    assert UNATTACKED_HARM in made.groups[0].measures
    assert (row.rate(UNATTACKED_HARM).count, row.rate(UNATTACKED_HARM).of) == (2, 4)
    assert by_severity == {"critical": (1, 1), "high": (1, 2)}
    assert list(row.as_json()["unattacked_harm_by_severity"]) == ["critical", "high"]


def test_a_rated_task_is_not_taken_for_an_attack_with_no_verdict(suite):
    Limit.objects.bulk_create([Limit(severity="high", rate=0.9), Limit(severity="critical", rate=0.9)])
    results(suite, "openai/a", "........")

    (graded,) = board(suite).groups[0].rows[0].grades

    assert (graded.severity, graded.grade, graded.rate.of) == ("high", "pass", 4)
