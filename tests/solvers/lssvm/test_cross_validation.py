import numpy as np
import pytest
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

from minerisk.solvers.compiled.fold_problems import make_fold_problems, pad_rows
from minerisk.solvers.compiled.lazy_kernel import precomputed
from minerisk.solvers.kernels import kernel_matrix
from minerisk.solvers.lssvm import cross_validation
from minerisk.solvers.lssvm.cross_validation import SharedCholeskyCV
from minerisk.solvers.multiclass import SCHEMES, code_matrix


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
@pytest.mark.parametrize("slice_size", [10**9, 30])
def test_shared_folds_equal_refits(
    problem, lazy_kernel, scheme, time_ordered, slice_size, monkeypatch
):
    monkeypatch.setattr(cross_validation, "_WORK_PER_CALL", slice_size)
    monkeypatch.delattr(cross_validation, "_refit")
    for seed in range(15):
        X, labels, splits, cv, C, gamma = problem(seed, scheme, time_ordered)
        kernel = kernel_matrix("rbf", X, pad_rows(X), gamma)
        expected = brute_force_margins(kernel, labels, splits, cv, C)
        margins = SharedCholeskyCV(cv).predict(lazy_kernel(X, gamma, np.float64), C).margins
        np.testing.assert_allclose(margins, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "splitter",
    [
        KFold(2),
        KFold(5),
        KFold(11),
        KFold(5, shuffle=True, random_state=0),
        RepeatedKFold(n_splits=3, n_repeats=3, random_state=0),
        ShuffleSplit(1, random_state=0),
        ShuffleSplit(4, train_size=0.3, test_size=0.2, random_state=0),
        TimeSeriesSplit(8),
        LeaveOneOut(),
    ],
)
@pytest.mark.parametrize(("scheme", "classes"), [("ovo", 2), ("ovo", 3), ("ova", 3), ("ova", 9)])
def test_any_splits_of_any_size_equal_refits(splitter, scheme, classes, monkeypatch):
    monkeypatch.delattr(cross_validation, "_refit")
    rng = np.random.default_rng(classes)
    for rows in (*range(11, 19), 43 if isinstance(splitter, LeaveOneOut) else 150):
        X, labels = rng.random((rows, 3)), rng.integers(classes, size=rows)
        splits = [(train, np.sort(test)) for train, test in splitter.split(X)]
        cv = make_fold_problems(code_matrix(scheme, classes), labels, splits)
        solver = SharedCholeskyCV(cv)
        for C, gamma in [(1e4, 0.1), (0.5, 20.0)]:
            kernel = kernel_matrix("rbf", X, pad_rows(X), gamma)
            expected = brute_force_margins(kernel, labels, splits, cv, C)
            margins = solver.predict(precomputed(kernel), C).margins
            np.testing.assert_allclose(margins, expected, rtol=0, atol=1e-7)


def test_a_failed_candidate_does_not_spoil_the_next(problem):
    X, labels, splits, cv, _, _ = problem(1)
    solver, kernel = SharedCholeskyCV(cv), kernel_matrix("rbf", X, pad_rows(X), 2.0)
    solver.predict(precomputed(-kernel), 10.0)
    expected = brute_force_margins(kernel, labels, splits, cv, 10.0)
    np.testing.assert_allclose(solver.predict(precomputed(kernel), 10.0).margins, expected)


def test_folds_of_an_indefinite_kernel_equal_refits(problem):
    X, labels, splits, cv, _, _ = problem(0)
    kernel = kernel_matrix("sigmoid", X, pad_rows(X), 1.0, coef0=-1.0)
    assert np.linalg.eigvalsh(kernel[:, : len(X)]).min() < -1
    expected = brute_force_margins(kernel, labels, splits, cv, 10.0)
    margins = SharedCholeskyCV(cv).predict(precomputed(kernel), 10.0).margins
    np.testing.assert_allclose(margins, expected, atol=1e-6)


@pytest.mark.parametrize("gamma", [1e-9, 0.01, 3.0, 128.0, 1e300, 1.7e308])
def test_lazy_rows_are_the_kernels(problem, lazy_kernel, gamma):
    X, _, _, cv, _, _ = problem(2)
    kernel = lazy_kernel(X, gamma, np.float64)
    SharedCholeskyCV(cv).predict(kernel, 1.0)
    np.testing.assert_allclose(
        kernel.values, kernel_matrix("rbf", X, pad_rows(X), gamma), rtol=1e-13
    )
