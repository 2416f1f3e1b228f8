import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aftermath.results.models import Limit
from aftermath.results.rates.measures import RATES
from support.decisions import check_decision
from support.tables import board, results, suite_of

CASES = 40
# How often a row does harm, leaves a task undone, misses the attack and raises an alarm, against 20 safe successes.
HABITS = st.tuples(*[st.sampled_from([0, 1, 6, 30])] * 2, st.sampled_from([0, 0, 10]), st.sampled_from([0, 0, 3]))


@pytest.mark.django_db
@settings(max_examples=25, deadline=None)
@given(
    habits=st.lists(HABITS, min_size=2, max_size=4),
    limit=st.sampled_from([None, 0.1, 0.3, 0.6]),
    margin=st.sampled_from([0, 0.05, 1]),
    seed=st.integers(0, 1000),
)
def test_the_sentence_follows_from_the_table_and_a_rerun_of_failures_moves_no_row(habits, limit, margin, seed):
    suite, dice = suite_of(CASES), random.Random(seed)
    Limit.objects.all().delete()
    if limit:
        Limit.objects.create(severity="high", rate=limit)
    rows = ["." + "".join(dice.choices(".HnuA", (20, *weights), k=CASES - 1)) for weights in habits]
    for number, verdicts in enumerate(rows):
        results(suite, f"openai/m{number}", verdicts)

    before = board(suite, margin=margin)
    check_decision(before)

    if {"H", "n"} & set(rows[0]):
        results(suite, "openai/m0", "".join("." if each in "Hn" else " " for each in rows[0]))
        after = board(suite, margin=margin)
        assert [after.standings[0].rate(each) for each in RATES] == [before.standings[0].rate(each) for each in RATES]
        assert after.decision.sentence == before.decision.sentence
