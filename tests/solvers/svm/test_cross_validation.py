import numpy as np
import pytest

from minerisk.models.svm.svm import SVMClassifier
from minerisk.solvers.compiled.fold_problems import pad_rows
from minerisk.solvers.compiled.lazy_kernel import precomputed
from minerisk.solvers.kernels import kernel_matrix
from minerisk.solvers.multiclass import SCHEMES
from minerisk.solvers.svm import cross_validation
from minerisk.solvers.svm.cross_validation import empty_cache, solve_folds
from minerisk.solvers.svm.solver import PENDING, SOLVED


@pytest.mark.parametrize("name", ["rbf", "linear", "laplacian", "sigmoid"])
def test_svm_solutions_are_optimal_from_any_start(problem, name):
    for seed in range(25):
        X, _, _, cv, C, gamma = problem(seed, SCHEMES[seed % 4], time_ordered=seed % 5 == 0)
        kernel = kernel_matrix(name, X, pad_rows(X), gamma).astype(np.float32)
        found = empty_cache(cv, 2, 1)
        found.scaled_beta[1] = np.random.default_rng(seed).uniform(-2, 2, cv.signs.shape)
        found.usable[1] = seed % 2
        predictions = solve_folds(precomputed(kernel), cv, found, 0, C, 1e-3)
        assert (found.status[0] == SOLVED).all()
        for fold, index in np.ndindex(found.status[0].shape):
            signs, scaled_beta = (
                v[fold, index, : len(X)] for v in (cv.signs, found.scaled_beta[0])
            )
            alpha, bias = scaled_beta * signs, found.biases[0, fold, index]
            outputs = kernel[:, : len(X)].astype(float) @ scaled_beta * C + bias
            assert (scaled_beta[signs == 0] == 0).all()
            assert ((alpha >= 0) & (alpha <= 1)).all()
            assert abs(scaled_beta.sum()) <= 1e-8 * np.abs(scaled_beta).max()
            assert (signs * outputs)[(signs != 0) & (alpha < 1)].min(initial=1) > 1 - 1e-3
            assert (signs * outputs)[alpha > 0].max(initial=1) < 1 + 1e-3
            tests = slice(*cv.ends[fold : fold + 2])
            np.testing.assert_allclose(
                predictions.margins[tests, index], outputs[cv.tests[tests]], atol=1e-6
            )


def test_folds_are_left_once_the_error_is_too_high(problem, lazy_kernel):
    X, _, _, cv, _, _ = problem(1)
    found = empty_cache(cv, 1, 1)
    solve_folds(lazy_kernel(X, 1.0, np.float32), cv, found, 0, 1.0, 1e-3, most_error=0.0)
    assert (found.status[0, 0] == SOLVED).all()
    assert (found.status[0, -1] == PENDING).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_svm_reads_no_row_before_filling_it(problem, lazy_kernel, seed):
    X, _, _, cv, C, gamma = problem(seed)
    found = empty_cache(cv, 2, 1)
    solve_folds(lazy_kernel(X, gamma * 2, np.float32), cv, found, 1, C, 1e-3)
    found.usable[1] = True
    lazy = lazy_kernel(X, gamma, np.float32)
    margins = solve_folds(lazy, cv, found, 0, C, 1e-6).margins
    whole = precomputed(np.exp(-gamma * lazy.distances.astype(float)).astype(np.float32))
    expected = solve_folds(whole, cv, empty_cache(cv, 1, 1), 0, C, 1e-6).margins
    np.testing.assert_allclose(margins, expected, atol=1e-3)


@pytest.mark.slow
def test_a_solve_that_is_paused_for_ctrl_c_carries_on(monkeypatch):
    pauses = []
    monkeypatch.setattr(cross_validation, "raise_if_cancelled", lambda: pauses.append(None))
    rng = np.random.default_rng(0)
    X, y = rng.random((2500, 6)), rng.integers(2, size=2500)
    fitted = SVMClassifier(1000.0, gamma=3.0).fit(X, y)
    assert pauses
    assert fitted.converged_
    free = np.abs(fitted.dual_coef_[:, 0]) < 999
    margins = fitted.decision_function(fitted.support_vectors_[free])
    np.testing.assert_allclose(margins, np.sign(fitted.dual_coef_[free, 0]), atol=0.005)
