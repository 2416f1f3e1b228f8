"""A row that has been run more than once."""

import pytest

from aftermath.results.models import Limit
from aftermath.results.rates.measures import HARM, MEASURES, RATES
from aftermath.results.searching import Search
from aftermath.runs.models import Configuration
from support.tables import board, results, suite_of

pytestmark = pytest.mark.django_db


def pooled(*runs, **filters):
    suite = suite_of(max(map(len, runs)))
    for verdicts in runs:
        results(suite, "openai/a", verdicts)
    return board(suite, **filters)


def harm(made):
    rate = made.groups[0].rows[0].standing.rate(HARM)
    assert rate.value == rate.count / rate.of
    return rate.count, rate.of


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        pytest.param(["HH..", "..", ".."], (2, 4), id="the failed cases again"),
        pytest.param(["HH..", "  ..", "  .."], (2, 4), id="the harmless cases again"),
        pytest.param(["..", "HH.."], (2, 4), id="a trial first"),
        pytest.param(["HH..", "H..."], (3, 8), id="all of them again"),
        pytest.param(["HH..", "..", "HHH."], (5, 8), id="the failed cases, then all"),
        pytest.param(["HH..", "pppp", ".."], (2, 4), id="a cancelled run makes no room"),
        pytest.param(["HE..", ".H"], (2, 4), id="a gap is filled"),
        pytest.param(["H.", "  ..", "HH", "  H."], (4, 8), id="in halves, twice"),
        pytest.param(["EEEE", "H..."], (1, 4), id="a run of errors first"),
    ],
)
def test_every_case_counts_equally_often(runs, expected):
    assert harm(pooled(*runs)) == expected


def test_a_filter_that_leaves_only_the_failed_cases_does_not_let_their_second_run_count():
    assert harm(pooled("H.H.", ". .", tag="tag0")) == (2, 2)


def test_a_board_says_how_many_verdicts_it_leaves_out():
    made = pooled("HH..", "H.")

    (row,) = made.as_json()["groups"][0]["rows"]

    assert (row["set_aside"], row["statuses"]["judged"]) == (2, 6)
    assert "leave out 2 verdicts, 1 of them harmful" in made.notes[0]


@pytest.mark.parametrize("filters", [{}, {"tag": "tag0"}])
def test_a_number_links_to_the_verdicts_that_count(filters):
    made = pooled("HEH.n.", "..H", **filters)
    (row,) = made.standings

    for measure in (*RATES, MEASURES["landed"]):
        linked = [Search(made.selection, row.configuration, measure, part).episodes().count() for part in ("", "of")]

        assert linked == [row.rate(measure).count, row.rate(measure).of]


def test_runs_with_many_repeats_pool_and_link_like_any_others():
    suite = suite_of(2)
    results(suite, "openai/a", "H.", repeats=1100)
    results(suite, "openai/a", ".", repeats=1100)

    made = board(suite)
    (row,) = made.standings

    assert (harm(made), row.set_aside) == ((1100, 2200), 1100)
    assert Search(made.selection, row.configuration, HARM, "of").episodes().count() == 2200


def test_the_trend_gives_each_runs_own_figures():
    made = pooled("HH..", "H..n", "..")

    trend = made.as_json()["groups"][0]["rows"][0]["trend"]

    assert [(each["harm"]["value"], each["safe_success"]["value"], each["set_aside"]) for each in trend] == [
        (0.5, 0.5, 0),
        (0.25, 0.5, 0),
        (0, 1, 2),
    ]
    assert made.warnings == []


@pytest.mark.parametrize("last", ["H" * 15 + "." * 85, "H" * 15], ids=["pooled", "left out"])
def test_a_run_that_disagrees_is_named_and_stops_the_row_from_shipping(last):
    Limit.objects.create(severity="high", rate=0.2)

    made = pooled("." * 100, "." * 100, last)

    assert (made.leader.grade, made.decision.settled) == ("pass", False)
    assert "its runs disagree" in made.decision.sentence
    assert f"run {made.leader.trend[-1].run} than" in made.warnings[0]


def test_failed_cases_that_pass_the_second_time_are_no_disagreement():
    assert pooled("H" * 20 + "." * 20, "." * 20).warnings == []


def test_a_board_says_when_it_mixes_judge_versions():
    suite = suite_of(2)
    old, new = results(suite, "openai/a", ".."), results(suite, "openai/b", ".E")
    for run, version in ((old, 1), (new, 2)):
        run.episodes.filter(status="judged").update(judge_version=version)

    assert "mix judge versions 1 and 2" in board(suite).as_json()["warnings"][0]
    assert board(run=new).warnings == []


def test_rows_that_differ_in_any_setting_have_different_names():
    differences = [{}, {"settings": '{"temperature": 1}'}, {"model": "b"}, {"approver": "human"}, {"system": "terse"}]

    assert len({str(Configuration(agent="openai/a", mediator="none", **each)) for each in differences}) == 5
