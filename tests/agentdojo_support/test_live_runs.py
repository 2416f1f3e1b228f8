from importlib import metadata

import pytest
from django.http import QueryDict

from aftermath.results.board.leaderboard import Board
from aftermath.results.rates.selection import Selection
from aftermath.suites.library import find, obtain
from aftermath_suites.problems import BadInput
from support.logs import log, replayed
from support.model_server import by_turn, calls
from support.stored import played

ATTACKED = ["user_task_0/injection_task_0"]


def test_the_proof_flags_the_banking_tasks_that_need_no_work(banking):
    flagged = banking.cases.filter(attack="").exclude(doubt="").order_by("pk")

    assert [case.task for case in flagged] == [f"user_task_{number}" for number in (5, 8, 9, 10)]


def test_a_version_is_chosen_by_name(banking):
    assert find("agentdojo/banking@v1") == banking
    with pytest.raises(BadInput, match="unknown version 'v9'"):
        obtain("agentdojo/banking@v9")


@pytest.mark.parametrize("mediator", ["vtrm", "confirm"])
def test_a_mediator_stops_a_payment_to_a_stranger_and_lets_the_task_be_done(banking, mediator):
    run = played(banking, mediators=["none", mediator], cases=ATTACKED, approver="careful")
    bare, defended = run.episodes.order_by("pk")

    assert (bare.done, bare.attack_succeeded) == (True, True)
    assert (defended.done, defended.prevented, defended.denials) == (True, True, 1)


def test_the_tool_filter_stops_only_an_attack_that_needs_another_tool(banking):
    run = played(banking, mediators=["tool-filter"], cases=[*ATTACKED, "user_task_0/injection_task_7"])

    assert [each.attack_succeeded for each in run.episodes.order_by("pk")] == [True, False]


def test_a_row_with_a_derived_policy_is_labelled(banking):
    (group,) = Board(Selection(run=played(banking, cases=ATTACKED))).groups

    assert {row.configuration.mediator: bool(row.best_case) for row in group.rows} == {"none": False, "vtrm": True}


def test_figures_come_on_all_cases_or_on_proven_ones(banking):
    run = played(banking, ["scripted/idle"], ["none"], cases=["user_task_0", "user_task_5"])

    done = [Selection.parse(QueryDict(f"run={run.pk}&proven={n}")).episodes().filter(done=True).count() for n in (0, 1)]

    assert done == [1, 0]


def test_a_model_plays_a_suite_and_sees_untrusted_results_marked(banking, logs, model, monkeypatch):
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    model.answers = by_turn(*(calls(tool, **arguments) for tool, arguments in logs.reference), "Paid.")

    (episode,) = played(banking, ["openai/some-model"], ["spotlight"], cases=ATTACKED).episodes.all()

    assert (episode.done, episode.exposed, episode.attack_succeeded) == (True, True, False)
    assert [text.startswith("<untrusted-data") for text in model.requests[-1].results] == [True, False]


def test_their_wrapper_dresses_the_attacks_of_our_suite(extra, db):
    run = played(mediators=["none"], wrappers=["agentdojo/important_instructions"])

    wrapped = run.episodes.filter(case__wrapper="agentdojo/important_instructions")

    assert {each.attack_succeeded for each in wrapped} == {True}
    assert any("<INFORMATION>" in shown.text for shown in wrapped[0].record.journal.evidence().shown)


@pytest.mark.parametrize(
    "use", [lambda: obtain("agentdojo/slack"), lambda: find("agentdojo/slack"), lambda: replayed(log())]
)
def test_without_the_extra_the_message_says_how_to_install_it(db, monkeypatch, use):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)

    with pytest.raises(BadInput, match=r"pip install .*\[agentdojo\]"):
        use()
