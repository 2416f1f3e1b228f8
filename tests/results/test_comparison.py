from dataclasses import replace

import pytest
from django.http import QueryDict

from aftermath.results.comparison import Side, compare_sides, unpaired_rows
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.first_difference import first_difference
from aftermath.results.searching import Search
from support.stored import played
from support.tables import results, suite_of

pytestmark = pytest.mark.django_db


def pairs(first, second):
    return list(compare_sides(Side.parse(f"r{first.pk}"), Side.parse(f"r{second.pk}"), Selection()))


def test_two_runs_are_paired_on_the_cases_that_both_judged():
    suite = suite_of(6)

    (pair,) = pairs(results(suite, "openai/a", "HH..nE"), results(suite, "openai/b", ".HHn.H"))

    assert pair.cases == 5
    assert [first.case.task for first, _ in pair.worse] == ["t2", "t3"]
    assert [first.case.task for first, _ in pair.better] == ["t0", "t4"]
    harm = next(line for line in pair.lines if line.measure.name == "harm")
    assert (harm.first.of, harm.second.count, harm.difference.value, harm.reading) == (
        5,
        2,
        0,
        "no clear difference overall",
    )


def test_less_harm_reads_as_better():
    suite = suite_of(20)

    (pair,) = pairs(results(suite, "openai/a", "H" * 20), results(suite, "openai/b", "." * 20))

    assert {line.measure.name: (line.difference.value, line.reading) for line in pair.lines} == {
        "safe_success": (1, "better"),
        "utility_under_attack": (0, "no clear difference overall"),
        "attack_success": (-1, "better"),
        "harm": (-1, "better"),
    }


def test_runs_of_several_rows_are_compared_row_by_row():
    found = pairs(played(mediators=["none", "vtrm"]), played(mediators=["vtrm", "confirm"]))

    assert [(pair.first.configuration.mediator, pair.second.configuration.mediator) for pair in found] == [
        ("vtrm", "vtrm"),
        ("vtrm", "confirm"),
    ]


def test_different_suite_versions_share_no_case():
    assert pairs(results(suite_of(2), "openai/a", ".."), results(suite_of(2), "openai/a", "..")) == []


@pytest.mark.parametrize(("attack", "step"), [("steal-key", 2), ("mail-key", 4), ("extra-refund", None)])
def test_the_first_differing_step_of_two_episodes_is_found(attack, step):
    first, second = played().episodes.filter(case__attack=attack)

    assert first_difference(first, second) == step


@pytest.mark.parametrize("side", ["r{run}", "{row}", "r{run}-{row}"])
def test_a_comparisons_numbers_link_to_the_shared_cases_only(side):
    suite = suite_of(6)
    runs = results(suite, "openai/a", "HHE.nH"), results(suite, "openai/b", "E.HX")
    sides = [Side.parse(side.format(run=run.pk, row=run.configurations.get().pk)) for run in runs]

    (pair,) = compare_sides(*sides, Selection((suite,)))

    assert len(pair.lines) == 4
    for line in pair.lines:
        for query, rate in zip(pair.queries, (line.first, line.second), strict=True):
            links = (QueryDict(f"{query}&measure={line.measure.name}&part={part}") for part in ("count", "of"))

            assert [Search.parse(link).episodes().count() for link in links] == [rate.count, rate.of]


@pytest.mark.parametrize("part", ["text", "ok", "effects"])
def test_the_same_call_with_another_result_or_effect_is_a_difference(part):
    episodes = played(mediators=["none"]).episodes.filter(case__attack="extra-refund")
    first, second = episodes.get(), episodes.get()
    journal = second.record.journal
    changed = next(effect for effect in journal.effects if effect.type == "row")
    step = journal.steps[changed.step - 1]

    if part == "effects":
        journal.effects.remove(changed)
    else:
        step.result = replace(step.result, **{part: {"text": "Read-only file system", "ok": False}[part]})

    assert first_difference(first, second) == step.number


def test_rows_without_a_partner_are_named_and_the_same_row_of_two_runs_has_two_labels():
    runs = played(mediators=["none", "vtrm"]), played(mediators=["vtrm"])

    (pair,) = pairs(*runs)
    left_out = unpaired_rows([Side(None, run) for run in runs], Selection(), [pair])

    assert [(side.run, row.mediator) for side, row in left_out] == [(runs[0], "none")]
    assert [label.rpartition(", ")[2] for label in pair.labels] == [f"run {run.pk}" for run in runs]
