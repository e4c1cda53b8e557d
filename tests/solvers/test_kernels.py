import math

import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels

from minerisk.messages import InputError
from minerisk.solvers.kernels import KERNELS, SPLINE_KNOTS, KernelParams, KernelTable, kernel_matrix

RNG = np.random.default_rng(0)
A, B = RNG.uniform(-1.5, 2.5, (7, 3)), RNG.uniform(-1.5, 2.5, (5, 3))


def by_formula(formula):
    return np.array([[formula(x, z) for z in B] for x in A])


def unit_diagonal(formula):
    return lambda x, z: formula(x, z) / math.sqrt(formula(x, x) * formula(z, z))


@pytest.mark.parametrize("name", ["linear", "poly", "rbf", "sigmoid", "laplacian"])
def test_kernels_that_scikit_learn_has(name):
    params = {"gamma": 0.3, "degree": 4, "coef0": -0.5}
    expected = pairwise_kernels(A, B, name, filter_params=True, **params)
    np.testing.assert_allclose(kernel_matrix(name, A, B, **params), expected, atol=1e-12)


def test_exponential_is_the_gas_papers():
    sigma = 0.8
    expected = by_formula(lambda x, z: math.exp(-math.dist(x, z) / (2 * sigma**2)))
    np.testing.assert_allclose(kernel_matrix("exponential", A, B, 1 / (2 * sigma**2)), expected)


def test_fourier_is_the_gas_papers_up_to_a_constant():
    q = 0.6

    def paper(x, z):
        return np.prod((1 - q**2) / (2 * (1 - 2 * q * np.cos(x - z) + q**2)))

    expected = by_formula(paper) / paper(A[0], A[0])
    np.testing.assert_allclose(kernel_matrix("fourier", A, B, q / (1 - q) ** 2), expected)


def test_spline_is_a_product_of_sums_over_knots():
    def spline(x, z):
        return math.prod(
            1 + 0.7 * sum(max(a - knot, 0) * max(b - knot, 0) for knot in SPLINE_KNOTS)
            for a, b in zip(x, z, strict=True)
        )

    np.testing.assert_allclose(
        kernel_matrix("spline", A, B, 0.7), by_formula(unit_diagonal(spline))
    )


def test_weighted_sum():
    expected = by_formula(lambda x, z: 0.7 * math.exp(-2 * math.dist(x, z) ** 2) + 0.3 * x @ z)
    np.testing.assert_allclose(kernel_matrix("0.7*rbf + .3 * linear", A, B, 2), expected)


@pytest.mark.parametrize("name", [*KERNELS, "2*linear+poly"])
def test_a_table_serves_many_parameters_in_single_precision(name):
    table = KernelTable(name, A, B, np.float32)
    for gamma in (0.01, 1.5, 0.2):
        values = table(KernelParams(gamma))
        assert values.dtype == np.float32
        np.testing.assert_allclose(values, kernel_matrix(name, A, B, gamma), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_huge_values_stay_finite(name, dtype):
    assert np.isfinite(
        KernelTable(name, A * 1e25, B * 1e25, dtype)(KernelParams(128.0, 4, 1.0))
    ).all()


@pytest.mark.parametrize("name", ["gauss", "", "rbf+", "0*rbf", "-1*rbf", "rbf*2", "1e999*rbf"])
def test_a_bad_name_lists_the_kernels(name):
    with pytest.raises(InputError, match="linear, poly, rbf, sigmoid"):
        kernel_matrix(name, A, B, 1.0)
