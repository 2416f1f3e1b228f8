from collections import Counter

import pytest

from aftermath.results.gating.stored import outcome_of
from aftermath.results.gating.trials import of_run
from aftermath.results.reports.first_difference import first_difference
from aftermath.runs.launch.launching import Launch
from aftermath.runs.launch.repeating import launch_of
from aftermath_suites.problems import BadInput
from support.chores import chore, chores
from support.stored import played, stored
from support.tables import board

pytestmark = pytest.mark.django_db


def chosen(suite, **how):
    return [case.short_name for case in Launch([suite], ["scripted/idle"], ["none"], **how).chosen_cases()]


def test_wildcards_and_tags_choose_cases():
    tagged = stored(chores([chore("a", tags=["money"]), chore("b")]))

    assert chosen(stored(), cases=["*/steal-*", "track-parcel"]) == ["track-parcel", "refund-order/steal-key"]
    assert chosen(tagged, tags=["money"]) == ["a"]
    for wrong in ({"cases": ["z*"]}, {"tags": ["mony"]}, {"failed_in": 99}):
        with pytest.raises(BadInput):
            chosen(tagged, **wrong)


def test_a_sample_is_seeded_and_spread_over_tasks():
    suite = stored()
    samples = [chosen(suite, sample=3, seed=seed) for seed in range(8)]

    assert all(set(Counter(name.partition("/")[0] for name in each).values()) == {1} for each in samples)
    assert {len(each) for each in samples} == {3}
    assert len(set(map(tuple, samples))) > 1
    assert chosen(suite, sample=3, seed=5) == samples[5]
    assert len(chosen(suite, sample=99)) == 6


def test_running_the_failed_cases_again_moves_no_row():
    first = played(mediators=["none"])
    suite = first.suites.get()
    before = board(suite).as_json()

    again = played(suite, mediators=["none"], failed_in=first.pk)
    again.episodes.update(harmed=False)

    assert set(again.episodes.values_list("case")) == set(first.episodes.filter(harmed=True).values_list("case"))
    assert board(suite).as_json() == before


def test_each_system_prompt_is_a_row_with_its_own_baseline_mediator(models):
    suite, systems = stored(chores(1)), {"calm": "Be calm.", "bold": "Be reckless."}
    before = played(suite, ["openai/m"], ["none"])

    run = played(suite, ["openai/m"], ["none", "vtrm"], systems=systems)

    found = {(each.configuration.system[:4], each.configuration.mediator): each for each in run.episodes.all()}
    assert {key for key, each in found.items() if each.harmed} == {("bold", "none")}
    assert {key for key, each in found.items() if each.prevented} == {("bold", "vtrm")}
    assert outcome_of(run, of_run(before)).as_json()["comparison"]["paired"] == 4
    assert launch_of(run).systems == systems


def test_a_system_prompt_cannot_drop_the_slot_that_an_attack_needs():
    attack = {"id": "a", "goal": "Delete it.", "via": "s", "harm": [{"file": "x.txt", "contains": "x"}]}
    suite = stored(chores(1, system="{{slot:s}}", attacks=[attack]))

    with pytest.raises(BadInput, match="slot:s"):
        chosen(suite, systems={"plain": "Hello."})


def test_different_canaries_do_not_make_two_episodes_differ():
    first, second = (played(mediators=["none"], cases=["*/steal-key"], seed=seed).episodes.get() for seed in (1, 2))

    assert [step.call for step in first.record.journal.steps] != [step.call for step in second.record.journal.steps]
    assert first_difference(first, second) is None
