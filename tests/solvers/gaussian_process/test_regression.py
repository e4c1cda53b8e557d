import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from minerisk.solvers.gaussian_process.ordinal_probit import PseudoObservations
from minerisk.solvers.gaussian_process.regression import ARDKernel, ExactGP, LowRankGP

rng = np.random.default_rng(0)
X = rng.normal(size=(25, 3))
OBSERVED = PseudoObservations(rng.normal(size=(25, 2)), rng.uniform(0.5, 2, 25))
THETA = rng.normal(size=6) / 2


def covariance(name, theta, bias=4.0):
    weights, (signal_variance, linear_variance, noise) = np.exp(theta[:3]), np.exp(theta[3:])
    gaps = np.abs(X[:, None] - X) * weights
    stationary = np.exp(-gaps.sum(2) if name == "laplacian" else -(gaps**2).sum(2) / 2)
    linear = X * weights**2 / (weights**2).sum() @ X.T
    return signal_variance * stationary + linear_variance * linear + bias, np.diag(
        noise / OBSERVED.weights
    )


@pytest.mark.parametrize("name", ["laplacian", "rbf"])
class TestRegression:
    def test_the_gradient_is_that_of_the_gaussian_likelihood(self, name):
        def evidence(theta):
            return (
                multivariate_normal(cov=sum(covariance(name, theta)))
                .logpdf(OBSERVED.targets.T)
                .sum()
            )

        system = ExactGP(ARDKernel(name, THETA), X)
        system.solve(OBSERVED)
        expected = approx_fprime(THETA, evidence, 1e-7)
        np.testing.assert_allclose(system.likelihood_gradient(OBSERVED), expected, atol=1e-4)

    def test_left_out_outputs_equal_refits(self, name):
        solution = ExactGP(ARDKernel(name, THETA), X).solve(OBSERVED)
        for row in range(len(X)):
            rest = np.arange(len(X)) != row
            others = PseudoObservations(*(part[rest] for part in OBSERVED))
            refit = ExactGP(ARDKernel(name, THETA), X[rest]).solve(others).expansion
            np.testing.assert_allclose(solution.loo[row], refit(X[[row]])[0], atol=1e-9)

    def test_full_rank_equals_the_exact_machine_with_a_free_bias(self, name):
        kernel, noise = covariance(name, THETA, bias=1e7)
        expected = kernel @ np.linalg.solve(kernel + noise, OBSERVED.targets)
        fitted = LowRankGP(ARDKernel(name, THETA), X).solve(X, OBSERVED)
        np.testing.assert_allclose(fitted(X), expected, atol=1e-5)

    def test_low_rank_left_out_errors_are_as_large_as_the_exact_ones(self, name):
        rng = np.random.default_rng(1)
        rows = rng.normal(size=(150, 3))
        noisy = np.sin(2 * rows[:, :1]) + rng.normal(size=(150, 1))
        observed = PseudoObservations(noisy, rng.uniform(0.5, 2, 150))
        kernel = ARDKernel(name, np.log([1, 1, 1, 1, 0.1, 0.5]))
        exact, low_rank = ExactGP(kernel, rows).solve(observed), LowRankGP(kernel, rows)
        fitted = low_rank.solve(rows, observed)(rows)
        outputs, _ = low_rank.left_out(fitted, observed)
        errors = [np.abs(own - noisy).mean() for own in (fitted, outputs, exact.loo)]
        assert errors[0] < 0.85 * errors[2]
        assert errors[1] == pytest.approx(errors[2], rel=0.1)
