import numpy as np
import pytest
from scipy.optimize import minimize

from minerisk.solvers.forest.isotonic_leaves import isotonic, touching_leaves
from minerisk.solvers.forest.trees import random_forest


def test_only_leaves_that_meet_across_a_directed_factor_are_paired():
    # The root splits factor 0. Its children split factor 1, at 0 and at 1.
    factors, thresholds = np.array([0, 1, 1, 0, 0, 0, 0]), np.array([0.0, 0, 1, 0, 0, 0, 0])
    pairs = touching_leaves(
        factors, thresholds, np.array([1, 3, 5, 0, 0, 0, 0]), np.array([-1.0, 0])
    )
    assert sorted(pairs.tolist()) == [[5, 3], [5, 4], [6, 4]]


@pytest.mark.parametrize("seed", range(3))
def test_isotonic_regression_equals_a_general_optimiser(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.random(10), rng.uniform(1, 4, 10)
    pairs = np.argwhere(np.triu(rng.random((10, 10)) < 0.25, 1)).copy()
    order = {"type": "ineq", "fun": lambda v: v[pairs[:, 1]] - v[pairs[:, 0]]}
    expected = minimize(lambda v: weights @ (v - values) ** 2, values, constraints=order, tol=1e-12)
    fitted = isotonic(values, weights, pairs)
    np.testing.assert_allclose(fitted, expected.x, atol=0.01)
    assert (order["fun"](fitted) >= 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_grown_on_noise_keeps_its_directions(seed):
    rng = np.random.default_rng(seed)
    X, classes = rng.normal(size=(400, 4)).round(seed % 2), rng.integers(0, 2, 400)
    targets, signs = np.array([[-1.0], [1]]), np.array([1.0, -1, 0, 0])
    tree, _ = random_forest(X, classes, targets, 1, slice(None), seed, signs)
    points = 1.5 * rng.normal(size=(5000, 4))
    moved = points + signs * rng.exponential(0.5, points.shape) * (rng.random(points.shape) < 0.7)
    change = tree(points).cumsum(axis=1) - tree(moved).cumsum(axis=1)
    assert change.min() > -1e-12
    assert change.max() > 0.1
    assert tree(points).min() >= 0
