import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from minerisk.solvers.softmax_regression import fit_softmax, score_terms


@pytest.mark.parametrize("sign", [1, -1])
def test_the_softmax_equals_a_general_optimiser_and_never_inverts_scores(sign):
    labels = np.arange(60) % 3
    scores = np.random.default_rng(1).normal(size=(60, 3)) + sign * np.eye(3)[labels]
    terms, prior, spread = score_terms(scores, scores, True), np.eye(5)[0], np.full(5, 2.0)

    def loss(point):
        fit = log_softmax(terms @ point, axis=1)[np.arange(60), labels].sum()
        return (((point - prior) / spread) ** 2).sum() / 2 - fit

    expected = minimize(
        loss, prior, bounds=[(0.02, None), (0, None)] + [(None, None)] * 3, tol=1e-12
    ).x
    np.testing.assert_allclose(fit_softmax(terms, labels, prior, spread), expected, atol=1e-3)
