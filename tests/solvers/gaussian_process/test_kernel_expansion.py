import numpy as np
import pytest
from scipy.optimize import approx_fprime

from minerisk.solvers.gaussian_process.kernel_expansion import KernelExpansion

rng = np.random.default_rng(0)
X = rng.normal(size=(12, 3))
FITTED = KernelExpansion(
    "rbf", rng.random(3), X, rng.normal(size=(12, 1)), rng.normal(size=(3, 1)), np.ones(1)
)
POINT = rng.normal(size=(1, 3))


def test_gradients_equal_finite_differences():
    expected = approx_fprime(POINT[0], lambda x: FITTED(x[None]).item(), 1e-7)
    np.testing.assert_allclose(FITTED.gradients(POINT)[0], expected, atol=1e-5)


@pytest.mark.parametrize("columns", [[True, False, True], [True, True, True]])
def test_partial_dependence_is_the_mean_over_the_rows(columns):
    expected = FITTED(np.where(columns, X, POINT)).mean()
    assert FITTED.averaged_over(np.array(columns), X)(POINT).item() == pytest.approx(expected)
