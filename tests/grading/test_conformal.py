"""On simulated sites with a known truth, the promises hold as often as they claim."""

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr
from scipy.stats import sem

from minerisk import RiskGrader
from minerisk.grading.conformal import promise, thresholds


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
