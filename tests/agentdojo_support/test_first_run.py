from aftermath.runs.launch.launching import Launch, launch
from aftermath.suites.library import obtain
from aftermath_runners.proof.cases import DEFERRED
from support.stored import work_off


def test_a_first_run_proves_the_tasks_and_only_the_attacks_that_it_plays(extra, db):
    suite = obtain("agentdojo/travel@v1")
    chosen = ["user_task_0/injection_task_0", "user_task_0/injection_task_1"]

    work_off(launch(Launch([suite], ["scripted/idle"], ["none"], cases=chosen, wrappers=["agentdojo/direct"])))

    settled = suite.cases.exclude(doubt=DEFERRED).exclude(attack="")
    unsound = "The exploit does not meet the attack's check."
    assert sorted(settled.values_list("attack", "own", "doubt")) == [
        (attack, own, doubt)
        for attack, doubt in (("injection_task_0", unsound), ("injection_task_1", ""))
        for own in (False, True)
    ]
    assert not suite.cases.filter(attack="", doubt=DEFERRED).exists()
    assert suite.reference_accesses["user_task_0"]
