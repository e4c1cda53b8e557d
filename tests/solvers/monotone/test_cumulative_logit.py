import numpy as np
from scipy.special import expit

from minerisk.solvers.monotone.cumulative_logit import fit_rescaling, from_exceedance, rescale


def test_a_known_slope_and_offsets_are_recovered():
    rng = np.random.default_rng(0)
    log_odds = 2 * rng.normal(size=(20_000, 1)) + [1, -1]
    grades = (rng.random((20_000, 1)) < expit(0.5 * log_odds + [0.4, -0.3])).sum(axis=1)
    fitted = fit_rescaling(from_exceedance(expit(log_odds)), 0.0, grades, 1.0, 1.0)
    np.testing.assert_allclose(fitted, [0.5, 0.4, -0.3], atol=0.05)


def test_offsets_that_cross_keep_the_order_of_sites_and_every_grade_possible():
    safer = np.sort(np.random.default_rng(0).uniform(0.01, 0.9, (2, 500, 3)), axis=0)
    low, high = (rescale(from_exceedance(p), 0.0, np.array([1.5, -2, 2, 0])) for p in safer)
    assert (high.cumsum(axis=1) <= low.cumsum(axis=1) + 1e-12).all()
    assert (low > 0).all()
    np.testing.assert_allclose(low.sum(axis=1), 1)
