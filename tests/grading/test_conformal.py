"""On simulated sites with a known truth, the promises hold as often as they claim."""

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr
from scipy.stats import betabinom, sem
from sklearn.linear_model import LogisticRegression

from minerisk import RiskGrader
from minerisk.grading.conformal import (
    actions,
    calibrate,
    chance_of_missing,
    design_effect,
    likeliest,
)


def calibrated(log_odds, groups, rate=0.1):
    """The true miss rate when new log odds are standard normal, and the promise."""
    chances, truth = expit(np.column_stack([-log_odds, log_odds])), np.ones(len(groups), dtype=int)
    cuts, [stated] = calibrate(
        chances, truth, groups, np.ones(2) / 2, ["low", "high"], np.array([rate])
    )
    return ndtr(logit(cuts[0, 1])), stated


@pytest.mark.parametrize(("rows", "rate"), [(4, 0.1), (9, 0.1), (15, 0.1), (60, 0.1), (33, 0.25)])
def test_a_threshold_misses_the_promised_share_and_seldom_passes_its_bound(rows, rate):
    rng = np.random.default_rng(0)
    runs = [calibrated(rng.normal(size=rows), np.arange(rows), rate) for _ in range(2000)]
    missed, stated = np.array([run[0] for run in runs]), runs[0][1]
    assert stated.rate == max(rate, 1 / (rows + 1))
    assert 0.9 * stated.rate < np.mean(missed) < 1.05 * stated.rate
    assert np.mean(missed > stated.upper) < 0.062


@pytest.mark.parametrize(("count", "correlation"), [(3, 0.9), (5, 0.6), (12, 0.9), (4, 0)])
def test_the_stated_rate_counts_groups(count, correlation):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(count), 15)
    runs = [
        calibrated(
            correlation**0.5 * rng.normal(size=count)[groups]
            + (1 - correlation) ** 0.5 * rng.normal(size=len(groups)),
            groups,
        )
        for _ in range(600)
    ]
    missed, stated = [run[0] for run in runs], runs[0][1]
    assert (stated.rows, stated.groups) == (len(groups), count)
    assert stated.rate == max(0.1, 1 / (count + 1))
    assert 0.08 < np.mean(missed) < 1.05 * stated.rate
    assert np.mean([rate > promise.upper for rate, promise in runs]) < 0.062


def test_the_design_effect_runs_from_one_to_the_size_of_a_group():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(2000), 5)
    shared, own = rng.normal(size=2000)[groups], rng.normal(size=len(groups))
    effects = [design_effect(values, groups) for values in (own, shared + own, shared)]
    assert effects == pytest.approx([1, 1 + 4 * 0.5, 5], abs=0.1)


@pytest.mark.parametrize(("past", "missed", "sites"), [(9, 4, 10), (59, 12, 50), (999, 130, 1000)])
def test_the_chance_of_missing_is_the_beta_binomial_tail(past, missed, sites):
    stated = calibrated(np.linspace(-2, 2, past), np.arange(past))[1]
    expected = betabinom.sf(missed - 1, sites, 0.1 * (past + 1), 0.9 * (past + 1))
    assert chance_of_missing(stated, missed, sites) == pytest.approx(expected, rel=0.03)


def test_rows_that_are_identical_by_chance_count_as_separate_sites():
    rng = np.random.default_rng(0)
    ticks = rng.integers(2, size=(300, 3)).astype(float)
    hazardous = 1 * (ticks.sum(axis=1) + rng.normal(size=300) > 1.5)
    [stated] = RiskGrader(LogisticRegression()).fit(ticks, hazardous).promises_
    assert (stated.rate, stated.groups) == (0.1, stated.rows)

    surveys = np.repeat(rng.normal(size=(20, 3)), 4, axis=0)
    [stated] = RiskGrader(LogisticRegression()).fit(surveys, 1 * (np.arange(80) < 20)).promises_
    assert (stated.rate, stated.groups) == (1 / 6, 5)


@pytest.mark.slow
def test_the_default_model_keeps_its_promise_for_each_grade(simulate):
    missed, exceeded = [], []
    for seed in range(60):
        new, truth = simulate(1500, seed=999 + seed, blur=0.8)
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
