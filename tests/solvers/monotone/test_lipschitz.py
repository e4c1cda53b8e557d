import numpy as np
import pytest

from minerisk.solvers.monotone.lipschitz import LipschitzInterpolant

ONES = np.ones(3)


def test_values_that_obey_the_slopes_are_met_exactly():
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = np.column_stack([np.tanh(X[:, 0]) - 0.5 * X[:, 1] + np.sin(X[:, 2]), X[:, 0].clip(0)])
    fitted = LipschitzInterpolant.of(X, y, -ONES, ONES, np.array([1, -1, 0]))
    np.testing.assert_allclose(fitted(X), y, atol=1e-12)


def test_two_values_in_the_wrong_order_meet_in_the_middle():
    X, y, one = np.array([[0.0], [1]]), np.array([[3.0], [1]]), np.ones(1)
    np.testing.assert_allclose(LipschitzInterpolant.of(X, y, -9 * one, 9 * one, one)(X), 2)


@pytest.mark.parametrize("seed", range(5))
def test_slopes_keep_their_limits_and_signs_whatever_the_values(seed):
    rng = np.random.default_rng(seed)
    X, y, points = rng.normal(size=(60, 3)), rng.normal(size=(60, 2)), 3 * rng.normal(size=(500, 3))
    fitted = LipschitzInterpolant.of(X, y, -2 * ONES, 3 * ONES, np.array([1, -1, 0.5]))
    for step, lowest, highest in zip(0.3 * np.eye(3), [0, -2, -1], [3, 0, 3], strict=True):
        slopes = (fitted(points + step) - fitted(points)) / 0.3
        assert lowest - 1e-9 < slopes.min() < lowest + 1
        assert highest - 1 < slopes.max() < highest + 1e-9


def test_a_left_out_row_gets_what_the_other_rows_give():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y, limits = np.sin(X[:, :1]), (-ONES, ONES, 0 * ONES)
    others = LipschitzInterpolant.of(X[:-1], y[:-1], *limits)
    left_out = LipschitzInterpolant.of(X, y, *limits)(X, left_out=np.arange(len(X)))
    np.testing.assert_allclose(left_out[-1:], others(X[-1:]))
