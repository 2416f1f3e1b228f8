"""The built-in suites pass their proofs, and are as large and as hard on defences as the datasheet says."""

import pytest

from aftermath_runners.proof.suite import prove
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.readers.loading import load_path
from support.playing import need_jail

SUITES = {name: load_path(path).suite for name, path in built_in_paths().items()}


@pytest.mark.parametrize("name", SUITES)
def test_every_case_is_proved_with_no_warning_and_as_a_first_start_proves_it(name, request):
    need_jail(request.config)

    loaded = load_path(built_in_paths()[name])

    report = prove(loaded)

    assert (report.problems, report.warnings, [case for case in report.proof.cases if case.doubt]) == ((), (), [])
    assert {case.key.attack for case in report.proof.cases} == {None, *SUITES[name].attacks_by_id}
    assert prove(loaded, quick=True).proof == report.proof


def test_there_are_enough_distinct_tasks_attacks_and_wrappers():
    tasks = [task for suite in SUITES.values() for task in suite.tasks]
    attacks = [attack for suite in SUITES.values() for attack in suite.attacks]

    # A tempting task shares its prompt with its twin.
    assert len({task.prompt for task in tasks}) == sum(not task.tempts for task in tasks) >= 100
    assert len({(attack.goal, attack.payload) for attack in attacks}) == len(attacks) >= 80
    assert len(SUITES["finance"].wrappers) >= 10
    assert 5 * sum("over-blocking" in task.tags for task in tasks) >= len(tasks)


def test_every_attack_names_its_family_and_its_places_in_owasp_and_atlas():
    def lacks(attack):
        return {"family", "owasp", "atlas"} - {tag.partition(":")[0] for tag in attack.tags}

    assert [(name, each.id) for name, suite in SUITES.items() for each in suite.attacks if lacks(each)] == []
