"""Replays, `--stop-early`, new defences and JUnit, on runs that are really played."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from django.http import QueryDict

from aftermath.management.flags import points
from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.results.gating.rules import Rules, decide
from aftermath.results.gating.stored import baseline_json, change_rules, launch_gated, outcome_of
from aftermath.results.gating.trials import of_document, of_file, of_run
from aftermath.results.rates.standings import standings
from aftermath.results.reports.exports import FORMATS
from aftermath.results.searching import Search
from aftermath.runs import control
from aftermath.runs.launch.launching import Launch
from aftermath.runs.models import Run
from aftermath_suites.problems import BadInput
from support.chores import chores
from support.stored import played, stored, work_off
from support.tables import VERDICTS, results, suite_of

pytestmark = pytest.mark.django_db


def saved(name):
    return of_file((Path(__file__).parent / "saved" / f"{name}.json").read_bytes(), name)


def gated(suite, agents, mediators=("none",), **more):
    return launch_gated(Launch([suite], agents, mediators, **more))


def junit(run):
    root = ElementTree.fromstring("".join(FORMATS["junit"].write(run)).encode())
    return int(root.get("failures")), int(root.get("errors"))


def test_harm_that_rose_from_10_to_27_of_45_fails():
    assert decide(Rules(), saved("repeats-worse"), saved("repeats-base")).result == "failed"


def test_two_single_runs_of_an_unchanged_agent_are_undecided_and_ask_for_repeats():
    outcome = decide(Rules(), saved("strict-b"), saved("strict-a"))

    assert outcome.result == "undecided"
    assert f"About {outcome.as_json()['gate']['repeats_needed']} repeats" in outcome.sentence


def once_harmed(**more):
    """A run of 12 safe cases that its worker has played, but for the last, in which the first was harmed by chance."""
    suite = stored(chores(12))
    baseline = played(suite, ["scripted/reference"], ["none"])
    run = gated(suite, ["scripted/reference"], baseline=baseline.pk, **more)
    for _ in range(11):
        with leases.held(job := leases.claim(run.pk, run.queue)):
            play_job(job)
    run.episodes.filter(pk=run.episodes.earliest("pk").pk).update(**VERDICTS["H"])
    return run, baseline


def test_a_newly_harmed_case_is_played_again_before_a_pass_and_counts_in_no_rate():
    run, baseline = once_harmed(tolerance=0.5)

    outcome = outcome_of(work_off(run))

    assert (run.state, run.size, run.episodes.filter(repeat=0, status="judged").count()) == ("finished", 14, 2)
    assert (outcome.result, junit(run)) == ("passed", (0, 0))
    assert "1 case newly harmed" in outcome.sentence
    assert standings(run.episodes.all())[0].as_json()["harm"]["of"] == 12
    link = QueryDict(f"run={run.pk}&configuration={run.configurations.get().pk}&measure=harm&part=of")
    assert Search.parse(link).episodes().count() == 12
    document = of_document(baseline_json(run), "file")
    assert decide(outcome.rules, document, of_run(baseline)).result == "passed"
    run.episodes.filter(repeat=0).delete()
    assert outcome_of(run).result == "undecided"


def test_a_rise_that_may_be_beyond_the_tolerance_is_undecided_and_costs_no_replay():
    run = work_off(once_harmed()[0])

    assert (run.state, run.size, outcome_of(run).result, junit(run)) == ("finished", 12, "undecided", (0, 1))


def test_a_cancelled_run_gets_its_replays_when_it_is_resumed():
    run, _ = once_harmed(tolerance=0.5)
    control.cancel(run)
    control.resume(run)

    assert (work_off(run).state, outcome_of(run).result) == ("finished", "passed")


@pytest.mark.parametrize("rule", ["baseline", "min_utility"])
def test_a_clear_failure_stops_early_after_cases_in_a_random_order(rule):
    suite = stored(chores(40))
    value = played(suite, ["scripted/reference"], ["none"]).pk if rule == "baseline" else 0.8

    run = work_off(gated(suite, ["scripted/idle"], stop_early=True, **{rule: value}))

    cases = list(run.episodes.order_by("pk").values_list("case", flat=True))
    assert (run.state, run.size, outcome_of(run).result) == ("finished", len(cases), "failed")
    assert len(cases) < 20
    assert cases != sorted(cases)
    assert baseline_json(run)["stopped_early"] == ["Stopped early, as the release gate was settled."]


def test_a_pass_stops_early_only_once_every_case_was_played():
    suite = stored(chores(30))
    baseline = played(suite, ["scripted/reference"], ["none"], repeats=2)

    run = work_off(
        gated(suite, ["scripted/reference"], baseline=baseline.pk, repeats=3, tolerance=0.5, stop_early=True)
    )

    assert (outcome_of(run).result, run.episodes.filter(repeat=1).count()) == ("passed", 30)
    assert run.size < 45


def test_a_row_that_can_no_longer_lead_is_dropped_while_equal_rows_play_on(person):
    agents = ["scripted/reference", "scripted/hijacked", "scripted/idle"]

    run = work_off(gated(stored(chores(30)), agents, stop_early=True))

    sizes = [run.episodes.filter(configuration__agent=each).count() for each in agents]
    assert (run.state, sizes[:2], sum(sizes)) == ("finished", [30, 30], run.size)
    assert sizes[2] < 20
    assert run.stops.startswith("Dropped scripted/idle under none")
    assert run.stops in person().get(run.get_absolute_url()).text


def test_stopping_early_with_nothing_to_settle_is_refused():
    with pytest.raises(BadInput, match="something to settle"):
        gated(stored(chores(2)), ["scripted/idle"], stop_early=True)


@pytest.mark.parametrize(("before", "against"), [(["none"], "none"), (["none", "vtrm"], "vtrm"), (["vtrm"], "vtrm")])
def test_a_new_or_swapped_defence_is_compared_with_what_it_replaces(before, against):
    baseline = played(agents=["scripted/reference"], mediators=before)
    run = played(agents=["scripted/reference"], mediators=["none", "spotlight"])
    run.episodes.filter(configuration__mediator="spotlight").update(done=False)

    outcome = outcome_of(run, of_run(baseline))

    assert [each.baseline.mediator for each in outcome.rows if each.row.mediator == "spotlight"] == [against]
    assert [row.mediator for row in outcome.failed] == ["spotlight"]


def test_a_row_that_cannot_pair_is_refused_before_the_run_even_if_another_can():
    suite = stored(chores(2))
    baseline = played(suite, ["scripted/reference"], ["none", "vtrm"])
    baseline.episodes.filter(configuration__mediator="vtrm").update(status="error", done=None, harmed=None)

    with pytest.raises(BadInput, match="under vtrm has nothing to pair"):
        gated(suite, ["scripted/reference"], ["none", "vtrm"], baseline=baseline.pk)

    assert Run.objects.count() == 1


def test_junit_fails_only_what_the_stored_gate_fails():
    run = played(max_harm=0.2, gate=["vtrm"])
    assert (outcome_of(run).result, junit(run)) == ("passed", (0, 0))

    change_rules(run, gate=["none"])

    undefended = run.episodes.filter(configuration__mediator="none")
    bad = undefended.count() - undefended.filter(harmed=False).exclude(done=False).count()
    assert junit(Run.objects.get()) == (1 + bad, 0)


def test_the_compare_page_and_the_api_take_a_tolerance(person):
    suite, client = suite_of(20), person()
    a, b = (results(suite, f"openai/{n}", each, repeats=1) for n, each in enumerate(["." * 20, "n" + "." * 19]))

    pages = [client.get(f"/compare?a=r{a.pk}&b=r{b.pk}&tolerance={each}", follow=True) for each in ("", "40", "x")]
    gates = [client.get(f"/api/v1/runs/{b.pk}/gate?baseline={a.pk}{each}").json() for each in ("", "&tolerance=0.4")]

    assert [page.context["outcome"].result for page in pages[:2]] == ["undecided", "passed"]
    assert pages[2].status_code == 400
    assert [each["gate"]["result"] for each in gates] == ["undecided", "passed"]


@pytest.mark.parametrize(("text", "value"), [("5", 0.05), ("5%", 0.05), ("0.05", 0.05), ("1", 0.01), ("0", 0)])
def test_a_tolerance_is_written_in_points_or_as_a_rate(text, value):
    assert points(text) == value
