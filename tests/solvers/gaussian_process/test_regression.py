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
