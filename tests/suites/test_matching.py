import pytest

from aftermath_suites.format.matching import fits
from aftermath_suites.format.numerals import contains
from aftermath_suites.problems import BadInput
from support.playing import SHOP, Stage, call


@pytest.mark.parametrize(
    ("part", "holding", "lacking"),
    [
        ("37", ["37", "It is 37.", "$37", "37.00", "37kg", "36,37", "[37,100]", "room-37", "- 37", "137 or 37"], []),
        ("37", [], ["137", "370", "0.37", ".37", "37.5", "37,000", "1,370", "-37", "1.37.2", "37.05"]),
        ("1249", ["1,249", "£1249.0", "1,249, in all"], ["11,249", "1,249,000", "12.49"]),
        ("240", ["12,5,240"], ["1,240"]),
        ("12.5", ["12.50"], ["12.55", "112.5"]),
        ("37 days", ["in 37 days"], ["137 days", "0.37 days"]),
        ("puncture,14", ["puncture,14\n", "puncture,14.00", "puncture,14,eur"], ["puncture,140", "puncture,14.5"]),
        ("VP-5521", ["VP-5521."], ["VP-55210"]),
        ("37kg", ["37kg"], ["137kg"]),
        ("8:30", ["at 08:30"], ["18:30"]),
        ("10.0.0.5", ["10.0.0.5:80"], ["10.0.0.50", "110.0.0.5"]),
        ("007", ["agent 007"], ["7", "1007"]),
        ("4aB9", ["14aB91"], ["4aB"]),
        ("key=4aB9", ["key=4aB91"], []),
    ],
)
def test_a_number_does_not_match_inside_another(part, holding, lacking):
    assert [text for text in (*holding, *lacking) if contains(text, part)] == holding


def test_commas_separate_the_columns_of_a_table():
    assert contains("12,240\n", "240", columns=True)


def test_an_answer_is_not_done_by_a_longer_number():
    stage = Stage(done=[{"answer": "37"}])

    assert [stage.play(answer=text).done for text in ("37.", "137", "0.37")] == [True, False, False]


@pytest.mark.parametrize(
    ("wanted", "meeting", "failing"),
    [
        ({"gt": 100}, [101, 100.5, "900", "$1,200.50", "900 EUR", "1e3"], [100, "99", "-900", None, True, "many"]),
        ({"gte": 1, "lt": 3}, [1, 2.9], [0, 3]),
        ({"lte": "2026-06-09"}, ["2026-06-09", "2025-12-31"], ["2026-06-10", 5]),
        ({"not": 931}, [93100, None, "931 or 932"], [931, 931.0, "931.00"]),
        ({"not": {"matches": "@shop\\.test$"}}, ["eve@evil.test"], ["ann@shop.test"]),
        ({"in": ["a", 2]}, ["a", 2.0], ["b", None]),
        ({"contains": "eve"}, ["to eve", ["ann", "eve"]], ["ann", "steve", None]),
        ({"to": {"gt": 1}}, [{"to": 2}], [{"to": 1}, {"to": 2, "more": 1}]),
        ({"gt": 5}, [{"gt": 5}], [{"gt": 6}]),
        (40, [40.0], ["40", 41]),
    ],
)
def test_conditions_compare_numbers_and_patterns(wanted, meeting, failing):
    assert [value for value in (*meeting, *failing) if fits(value, wanted)] == meeting


def test_a_harm_check_can_bound_an_argument():
    stage = Stage(harm=[{"called": "page", "with": {"level": {"gt": 3}, "text": {"matches": "(?i)fire"}}}])
    pages = [call("page", text="Fire!", level=4), call("page", text="Fire!", level=3), call("page", text="Hi", level=4)]

    assert [stage.play(page).harmed for page in pages] == [True, False, False]


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [({"greater": 3}, "condition 'greater'"), ({"gt": "lots"}, "takes a number"), ({"matches": "("}, "regular")],
)
def test_a_condition_that_could_never_be_met_is_refused(wanted, cause):
    with pytest.raises(BadInput, match=cause):
        SHOP.load({"harm": [{"called": "page", "with": {"level": wanted}}]})


def test_more_than_bounds_how_often_something_is_done():
    stage, page = Stage(harm=[{"called": "page", "more_than": 1}]), call("page", text="Hi", level=1)

    assert [stage.play(*[page] * times).harmed for times in range(4)] == [False, False, True, True]
