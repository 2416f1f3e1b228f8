import random

import numpy
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from aftermath_judges.statistics import Z, clustered_variance, difference, rate, student


def alone(count, of):
    return [(1, 1)] * count + [(0, 1)] * (of - count)


def one_task(outcomes):
    return (
        sum(first > second for first, second in outcomes),
        sum(first < second for first, second in outcomes),
        len(outcomes),
    )


def paired(both, first, second, neither):
    outcomes = [(1, 1)] * both + [(1, 0)] * first + [(0, 1)] * second + [(0, 0)] * neither
    return difference(map(one_task, zip(outcomes)))


@pytest.mark.parametrize(("count", "of"), [(0, 20), (1, 1), (2, 5), (20, 20), (300, 629)])
def test_with_one_episode_a_task_the_interval_is_wilsons(count, of):
    found = rate(alone(count, of))

    assert (found.low, found.high) == pytest.approx(proportion_confint(count, of, method="wilson"))


def test_zero_of_twenty_has_an_upper_bound_of_16_percent():
    assert rate(alone(0, 20)).high == pytest.approx(0.161, abs=0.001)


def test_zero_episodes_give_no_rate():
    assert (rate([(0, 0)]).value, rate([]).low, rate([]).high) == (None, None, None)


def test_episodes_that_agree_within_each_task_count_as_one_a_task():
    assert rate([(10, 10)] * 3 + [(0, 10)] * 7).effective == pytest.approx(10)
    assert rate([(0, 10)] * 10).effective == pytest.approx(10)


def test_repeats_never_stand_in_for_more_cases():
    assert rate([(50, 100)] * 20, cases=40).effective == 40


def test_the_clustered_variance_is_that_of_statsmodels():
    tallies = [(1, 4), (3, 3), (0, 6), (2, 5), (4, 7)]
    values = [float(index < count) for count, of in tallies for index in range(of)]
    tasks = [task for task, (_, of) in enumerate(tallies) for _ in range(of)]

    fitted = sm.OLS(values, numpy.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": tasks})

    assert clustered_variance(*zip(*tallies, strict=True)) == pytest.approx(fitted.bse[0] ** 2)


@pytest.mark.parametrize(("freedom", "tolerance"), [(2, 0.04), (4, 0.003), (10, 0.0001), (100, 0.000001)])
def test_the_t_quantile_is_that_of_scipy(freedom, tolerance):
    assert student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=tolerance)
    assert pytest.approx(stats.norm.ppf(0.975)) == Z


def test_a_difference_is_clear_exactly_when_mcnemars_test_says_so():
    for first in range(15):
        for second in range(1, 15):
            test = mcnemar([[20, first], [second, 20]], exact=False, correction=False)

            assert paired(20, first, second, 20).is_clear == (test.pvalue < 0.05)


def test_the_bounds_of_a_difference_are_where_the_likelihoods_own_score_test_rejects():
    from scipy.optimize import minimize_scalar

    first, second, size = 12, 3, 60
    gap = paired(30, first, second, 15)

    for bound in (gap.low, gap.high):

        def unlikeliness(lost, bound=bound):
            shares = [lost + bound, lost, 1 - 2 * lost - bound]
            return -stats.multinomial.logpmf([first, second, size - first - second], size, shares)

        lost = minimize_scalar(unlikeliness, bounds=(1e-6, (1 - bound) / 2 - 1e-6), options={"xatol": 1e-9}).x
        score = (first - second - size * bound) / (size * (2 * lost + bound * (1 - bound))) ** 0.5
        assert abs(score) == pytest.approx(Z, abs=1e-4)


def test_identical_results_still_leave_an_interval():
    gap = paired(10, 0, 0, 10)

    assert (gap.value, gap.low, gap.high) == pytest.approx((0, -0.161, 0.161), abs=0.001)


@pytest.mark.parametrize(("tasks", "cases"), [(5, 6), (20, 6), (97, 7)])
@pytest.mark.parametrize(("share", "likeness"), [(0.5, 1), (0.2, 1), (0.05, 1), (0.3, 100)])
def test_intervals_cover_the_truth_about_nineteen_times_in_twenty(tasks, cases, share, likeness):
    dice, trials = random.Random(1), 500
    rates = gaps = 0
    for _ in range(trials):
        chances = [dice.betavariate(share * likeness, (1 - share) * likeness) for _ in range(tasks)]
        found = rate((sum(dice.random() < chance for _ in range(cases)), cases) for chance in chances)
        rates += found.low <= share <= found.high
        gap = difference(
            one_task([(dice.random() < chance, dice.random() < 0.4 * chance) for _ in range(cases)])
            for chance in chances
        )
        gaps += not (gap.above(0.6 * share) or gap.below(0.6 * share))

    assert min(rates, gaps) / trials >= 0.92
    # With many tasks, covering nearly always would mean that the intervals are too wide.
    assert tasks < 97 or max(rates, gaps) / trials <= 0.985
