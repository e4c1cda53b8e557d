import numpy as np
import pytest

from minerisk.models.svm.svm import SVMClassifier
from minerisk.solvers.compiled.fold_problems import make_fold_problems, pad_rows
from minerisk.solvers.compiled.lazy_kernel import LazyKernel, precomputed
from minerisk.solvers.kernels import KernelTable, kernel_matrix
from minerisk.solvers.lssvm import cross_validation as closed_form
from minerisk.solvers.lssvm.cross_validation import ClosedFormCV
from minerisk.solvers.multiclass import SCHEMES, code_matrix
from minerisk.solvers.svm import cross_validation
from minerisk.solvers.svm.cross_validation import empty_cache, solve_folds
from minerisk.solvers.svm.solver import PENDING, SOLVED
from minerisk.splitting import Folds


def problem(seed, scheme="ovo", time_ordered=False):
    """Overlapping classes of uneven size, some rows repeated, and their folds."""
    rng = np.random.default_rng(seed)
    rows, classes = rng.integers(60, 140), rng.integers(2, 5)
    labels = rng.permutation(np.arange(rows) % classes)
    labels = labels if time_ordered else np.sort(labels)
    X = rng.random((rows, rng.integers(1, 6))) + 0.2 * labels[:, None]
    X[rng.integers(rows, size=8)] = X[rng.integers(rows, size=8)]
    splits = list(Folds(time_ordered=time_ordered, random_state=seed).split(X, labels))
    C, gamma = 2 ** rng.uniform(-5, 15), 2 ** rng.uniform(-10, 7)
    return (
        X,
        labels,
        splits,
        make_fold_problems(code_matrix(scheme, classes), labels, splits),
        C,
        gamma,
    )


def lazy_kernel(X, gamma, dtype):
    distances = KernelTable("rbf", X, pad_rows(X), dtype).distances()
    return LazyKernel(np.full_like(distances, np.nan), distances, gamma)


def brute_force(kernel, signs, train, test, C):
    rows = train[signs[train] != 0]
    if len(set(signs[rows])) < 2:
        return np.full(len(test), 1e6 * np.sign(signs[rows].sum()))
    ones = np.ones((len(rows), 1))
    system = np.block([[0, ones.T], [ones, kernel[np.ix_(rows, rows)] + np.eye(len(rows)) / C]])
    bias, *alpha = np.linalg.solve(system, [0, *signs[rows]])
    return kernel[np.ix_(test, rows)] @ alpha + bias


def brute_force_margins(kernel, labels, splits, cv, C):
    return np.vstack(
        [
            np.column_stack(
                [brute_force(kernel, side[labels], *split, C) for side in cv.code_matrix]
            )
            for split in splits
        ]
    )


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("time_ordered", [False, True])
@pytest.mark.parametrize("slice_size", [10**9, 30**3])
def test_closed_form_folds_equal_refits(scheme, time_ordered, slice_size, monkeypatch):
    monkeypatch.setattr(closed_form, "_WORK_PER_CALL", slice_size)
    monkeypatch.delattr(closed_form, "_refit")
    for seed in range(15):
        X, labels, splits, cv, C, gamma = problem(seed, scheme, time_ordered)
        kernel = kernel_matrix("rbf", X, pad_rows(X), gamma)
        expected = brute_force_margins(kernel, labels, splits, cv, C)
        margins = ClosedFormCV(cv).predict(lazy_kernel(X, gamma, np.float64), C).margins
        np.testing.assert_allclose(margins, expected, rtol=0, atol=1e-6)


def test_folds_of_an_indefinite_kernel_equal_refits():
    X, labels, splits, cv, _, _ = problem(0)
    kernel = kernel_matrix("sigmoid", X, pad_rows(X), 1.0, coef0=-1.0)
    assert np.linalg.eigvalsh(kernel[:, : len(X)]).min() < -1
    expected = brute_force_margins(kernel, labels, splits, cv, 10.0)
    margins = ClosedFormCV(cv).predict(precomputed(kernel), 10.0).margins
    np.testing.assert_allclose(margins, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["rbf", "linear", "laplacian", "sigmoid"])
def test_svm_solutions_are_optimal_from_any_start(name):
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


def test_folds_are_left_once_the_error_is_too_high():
    X, _, _, cv, _, _ = problem(1)
    found = empty_cache(cv, 1, 1)
    solve_folds(lazy_kernel(X, 1.0, np.float32), cv, found, 0, 1.0, 1e-3, most_error=0.0)
    assert (found.status[0, 0] == SOLVED).all()
    assert (found.status[0, -1] == PENDING).all()


@pytest.mark.parametrize("gamma", [1e-9, 0.01, 3.0, 128.0, 1e300])
def test_deferred_rows_are_the_kernels(gamma):
    X, _, _, cv, _, _ = problem(2)
    kernel = lazy_kernel(X, gamma, np.float64)
    ClosedFormCV(cv).predict(kernel, 1.0)
    np.testing.assert_allclose(
        kernel.values, kernel_matrix("rbf", X, pad_rows(X), gamma), rtol=1e-13
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_svm_reads_no_row_before_filling_it(seed):
    X, _, _, cv, C, gamma = problem(seed)
    found = empty_cache(cv, 2, 1)
    solve_folds(lazy_kernel(X, gamma * 2, np.float32), cv, found, 1, C, 1e-3)
    found.usable[1] = True
    lazy = lazy_kernel(X, gamma, np.float32)
    margins = solve_folds(lazy, cv, found, 0, C, 1e-6).margins
    whole = precomputed(np.exp(-gamma * lazy.distances.astype(float)).astype(np.float32))
    expected = solve_folds(whole, cv, empty_cache(cv, 1, 1), 0, C, 1e-6).margins
    np.testing.assert_allclose(margins, expected, atol=1e-3)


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
