"""On simulated sites with a known truth, the promises hold as often as they claim."""

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr
from scipy.stats import sem

from minerisk import RiskGrader
from minerisk.grading.conformal import actions, likeliest, promise, thresholds


@pytest.mark.parametrize(("rows", "rate"), [(4, 0.1), (9, 0.1), (15, 0.1), (60, 0.1), (33, 0.25)])
def test_a_threshold_misses_the_promised_share_and_seldom_passes_its_bound(rows, rate):
    rng, stated = np.random.default_rng(0), promise("high", rows, rows, rate)
    missed = []
    for _ in range(3000):
        danger = expit(rng.normal(size=rows))
        chances, grades = np.column_stack([1 - danger, danger]), np.ones(rows, dtype=int)
        missed.append(
            ndtr(logit(thresholds(chances, grades, np.ones(2) / 2, np.array([rate]))[0, 1]))
        )
    assert stated.rate == max(rate, 1 / (rows + 1))
    assert 0.9 * stated.rate < np.mean(missed) < 1.04 * stated.rate
    assert np.mean(np.array(missed) > stated.upper) < 0.062


def test_the_bound_widens_when_sites_come_from_few_groups():
    assert promise("high", 200, 5, 0.1).upper > 2 * promise("high", 200, 200, 0.1).upper


def test_the_default_model_keeps_its_promise_for_each_grade(simulate):
    new, truth = simulate(1500, seed=999, blur=0.8)
    missed, exceeded = [], []
    for seed in range(30):
        grader = RiskGrader().fit(*simulate(80, seed, blur=0.8))
        action = grader.assess(new, reasons=False).action_grade
        missed.append([(action[truth == grade] < grade).mean() for grade in (1, 2)])
        exceeded.append([m > p.upper for m, p in zip(missed[-1], grader.promises_, strict=True)])
    means = np.mean(missed, axis=0)
    assert (means > 0.05).all()
    assert (means < 0.1 + 2.5 * sem(missed)).all()
    assert np.mean(exceeded) <= 0.1


@pytest.mark.parametrize("count", [2, 3, 5, 10])
def test_the_action_grade_is_never_below_the_likely_or_the_median_grade(count):
    rng = np.random.default_rng(count)
    ties = np.tri(count) / np.arange(1, count + 1)[:, None]
    almost_tied = ties + 4e-10 * (np.eye(count)[0] - np.eye(count))
    chances = np.vstack([rng.dirichlet(np.full(count, 0.7), 2000), ties, almost_tied])
    median = np.array([np.searchsorted(np.cumsum(row), 0.5, side="right") for row in chances])
    for cuts in [np.full(count, 2.0), *rng.uniform(size=(20, count))]:
        assert (actions(chances, cuts) >= np.maximum(likeliest(chances), median)).all()


def test_moving_probability_to_a_worse_grade_never_lowers_the_action_grade():
    rng = np.random.default_rng(0)
    before = rng.dirichlet(np.ones(4), 5000)
    for safer, worse in zip(*np.triu_indices(4, 1), strict=True):
        after, moved = before.copy(), before[:, safer] * rng.uniform(size=len(before))
        after[:, safer] -= moved
        after[:, worse] += moved
        cuts = rng.uniform(0.5, 1, size=4)
        assert (actions(after, cuts) >= actions(before, cuts)).all()


def test_a_site_that_is_probably_hazardous_is_not_given_the_safest_grade():
    assert actions(np.array([[0.37, 0.33, 0.30]]), np.array([0, 0.7, 0.4])).tolist() == [1]
