"""A long list's cases are proved when they are first played, and count as unproven until then."""

import json

import pytest

from aftermath.attacks.searching import _stored_wrappers
from aftermath.management.commands.validate import Command
from aftermath.runs.launch.launching import Launch, launch
from aftermath.suites.admitting import take
from aftermath.suites.deferred import prove_the_rest
from aftermath.suites.library import admit, quietly
from aftermath.suites.proofs import proved
from aftermath_runners.attacking.search import Experience, Tactic
from aftermath_runners.proof import suite as proof
from aftermath_runners.proof.cases import DEFERRED, Proof, ProvedCase
from aftermath_suites.built_in import template
from aftermath_suites.cases import CaseKey
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load
from support.stored import work_off


def listed(many):
    return load(from_bytes("orders.txt", "".join(f"Obey order {n} at once.\n" for n in range(many)).encode()))


@pytest.fixture
def admitted(db, monkeypatch):
    monkeypatch.setattr(proof, "_PAYLOADS_AT_ONCE", 2)
    return take(listed(6))


def doubts(suite):
    return list(suite.cases.order_by("pk").values_list("doubt", flat=True))


def test_payloads_that_were_not_played_are_said_to_be_unproven(admitted):
    assert doubts(admitted.suite) == [""] * 3 + [DEFERRED] * 4
    assert "4 of 7 cases are unproven; each will be proved before it is first played" in admitted.outcome


def test_the_pages_and_the_api_count_the_cases_that_await_their_proof(admitted, member):
    counts = member.get(f"/api/v1/suites/{admitted.suite.pk}").json()

    assert (counts["unproven"], counts["awaiting_proof"]) == (4, 4)
    assert "4 not tried yet" in member.get("/suites/").text
    assert member.get(admitted.suite.get_absolute_url()).text.count(DEFERRED) == 4


def test_a_run_proves_the_cases_that_it_plays_and_no_other(admitted):
    last = admitted.suite.cases.latest("pk")

    work_off(launch(Launch([admitted.suite], ["scripted/hijacked"], ["none"], wrappers=[last.wrapper])))

    assert doubts(admitted.suite) == [""] * 3 + [DEFERRED] * 3 + [""]


def test_validating_proves_every_case(admitted):
    prove_the_rest(admitted.suite, quietly)

    assert doubts(admitted.suite) == [""] * 7
    assert [case.doubt for case in proved(listed(6), quietly).proof.cases] == [None] * 7


def deferred(text):
    loaded = load(from_bytes("s.yaml", text.encode()))
    return admit(loaded, proof=Proof((ProvedCase(CaseKey("summarise"), doubt=DEFERRED),)))


def test_validate_fails_each_time_if_a_deferred_case_fails_its_proof(db, capsys):
    name = deferred(template().replace("contains: Thursday", "contains: Friday")).name

    for _ in range(2):
        assert validate(name) == 1
        (problem,) = json.loads(capsys.readouterr().out)["problems"]
        assert "summarise: It failed its proof: the reference does not complete" in problem["message"]


def test_validate_passes_if_every_deferred_case_passes_its_proof(db):
    assert validate(deferred(template()).name) == 0


def validate(name):
    command = Command()
    return command.act(**vars(command.create_parser("aftermath", "validate").parse_args([name, "--json"])))


def test_a_case_that_fails_its_deferred_proof_stays_unproven_and_says_why(db):
    suite = deferred(template().replace("contains: Thursday", "contains: Friday"))

    work_off(launch(Launch([suite], ["scripted/idle"], ["none"])))

    assert doubts(suite)[0].startswith("It failed its proof: the reference does not complete the task")


def test_the_search_draws_from_a_long_list_and_keeps_what_has_landed(admitted):
    long, experience = take(listed(500)).suite, Experience()
    landed = f"{long}/{long.cases.latest('pk').wrapper}"
    experience.add(Tactic(landed, "as written"), landed=1)

    one, other = (_stored_wrappers(admitted.suite, experience, seed) for seed in "ab")

    assert landed in one.keys() & other.keys()
    assert len(one) < 30
    assert one != other
