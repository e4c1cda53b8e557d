import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_softmax
from scipy.stats import multivariate_normal, norm

from minerisk.solvers.gaussian_process.ordinal_probit import Squares, matching_squares
from minerisk.solvers.gaussian_process.regression import Blend, ExactSystem, solve_low_rank
from minerisk.solvers.softmax_regression import fit_softmax, score_terms

rng = np.random.default_rng(0)
X = rng.normal(size=(25, 3))
SQUARES = Squares(rng.normal(size=(25, 2)), rng.uniform(0.5, 2, 25))
LOGS = rng.normal(size=6) / 2


def covariance(shape, logs, bias=4.0):
    weights, (curved, straight, noise) = np.exp(logs[:3]), np.exp(logs[3:])
    gaps = np.abs(X[:, None] - X) * weights
    curve = np.exp(-gaps.sum(2) if shape == "laplacian" else -(gaps**2).sum(2) / 2)
    plane = X * weights**2 / (weights**2).sum() @ X.T
    return curved * curve + straight * plane + bias, np.diag(noise / SQUARES.weights)


@pytest.mark.parametrize("shape", ["laplacian", "rbf"])
class TestBlend:
    def test_the_slope_is_that_of_the_gaussian_likelihood(self, shape):
        def evidence(logs):
            return (
                multivariate_normal(cov=sum(covariance(shape, logs)))
                .logpdf(SQUARES.targets.T)
                .sum()
            )

        system = ExactSystem(Blend(shape, LOGS), X)
        system.solve(SQUARES)
        expected = approx_fprime(LOGS, evidence, 1e-7)
        np.testing.assert_allclose(system.evidence_slope(SQUARES), expected, atol=1e-4)

    def test_left_out_outputs_equal_refits(self, shape):
        solution = ExactSystem(Blend(shape, LOGS), X).solve(SQUARES)
        for row in range(len(X)):
            rest = np.arange(len(X)) != row
            others = Squares(*(part[rest] for part in SQUARES))
            refit = ExactSystem(Blend(shape, LOGS), X[rest]).solve(others).expansion
            np.testing.assert_allclose(solution.left_out[row], refit(X[[row]])[0], atol=1e-9)

    def test_full_rank_equals_the_exact_machine_with_a_free_bias(self, shape):
        kernel, noise = covariance(shape, LOGS, bias=1e7)
        expected = kernel @ np.linalg.solve(kernel + noise, SQUARES.targets)
        fitted = solve_low_rank(Blend(shape, LOGS), X, X, SQUARES)
        np.testing.assert_allclose(fitted(X), expected, atol=1e-5)


@pytest.mark.parametrize(("grade", "low", "high"), [(0, -50, -1), (1, -1, 0.5), (2, 0.5, 50)])
def test_a_square_gives_the_moments_that_the_grade_gives(grade, low, high):
    level, variance = 0.8, 1.7

    def moment(power):
        def density(f):
            return norm.pdf(f, level, variance**0.5) * (norm.cdf(high - f) - norm.cdf(low - f))

        return quad(lambda f: f**power * density(f), -15, 15)[0]

    given = np.array([grade]), np.array([level]), np.array([variance]), np.array([-1, 0.5])
    [[target]], [weight] = matching_squares(*given)
    precision, mean = 1 / variance + weight, moment(1) / moment(0)
    assert (level / variance + weight * target) / precision == pytest.approx(mean)
    assert 1 / precision == pytest.approx(moment(2) / moment(0) - mean**2)


def test_a_wildly_mislabelled_row_stays_finite():
    squares = matching_squares(np.array([0, 1]), np.array([60.0, -60]), np.zeros(2), np.zeros(1))
    assert np.isfinite(squares.targets).all()
    assert squares.targets[0, 0] < 60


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
