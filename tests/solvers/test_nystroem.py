import numpy as np
from sklearn.linear_model import Ridge

from minerisk.solvers.nystroem import choose_landmarks, normal_equations, whitening


def test_landmarks_hold_every_class():
    labels = np.repeat([0, 1, 2], [5000, 3, 1])
    chosen = choose_landmarks(labels, 50)
    assert len(set(chosen)) == 50
    assert np.bincount(labels[chosen]).tolist() == [46, 3, 1]


def test_whitening_leaves_out_null_directions():
    rows = np.random.default_rng(0).normal(size=(20, 4))
    whitener = whitening(rows @ rows.T)
    np.testing.assert_allclose(whitener.T @ rows @ rows.T @ whitener, np.eye(4), atol=1e-10)


def test_chunked_equations_give_ridge_regression():
    rng = np.random.default_rng(0)
    X, targets = rng.random((5000, 4)), rng.random((5000, 2))
    weights, biases = normal_equations(np.square, X, targets).solve(C=0.01)
    ridge = Ridge(alpha=100).fit(X**2, targets)
    np.testing.assert_allclose(weights, ridge.coef_.T)
    np.testing.assert_allclose(biases, ridge.intercept_)
