import numpy as np
import pytest

from minerisk.solvers.compiled.fold_problems import pad_rows
from minerisk.solvers.compiled.lazy_kernel import precomputed
from minerisk.solvers.kernels import kernel_matrix
from minerisk.solvers.lssvm import cross_validation as closed_form
from minerisk.solvers.lssvm.cross_validation import ClosedFormCV
from minerisk.solvers.multiclass import SCHEMES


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
def test_closed_form_folds_equal_refits(
    problem, lazy_kernel, scheme, time_ordered, slice_size, monkeypatch
):
    monkeypatch.setattr(closed_form, "_WORK_PER_CALL", slice_size)
    monkeypatch.delattr(closed_form, "_refit")
    for seed in range(15):
        X, labels, splits, cv, C, gamma = problem(seed, scheme, time_ordered)
        kernel = kernel_matrix("rbf", X, pad_rows(X), gamma)
        expected = brute_force_margins(kernel, labels, splits, cv, C)
        margins = ClosedFormCV(cv).predict(lazy_kernel(X, gamma, np.float64), C).margins
        np.testing.assert_allclose(margins, expected, rtol=0, atol=1e-6)


def test_folds_of_an_indefinite_kernel_equal_refits(problem):
    X, labels, splits, cv, _, _ = problem(0)
    kernel = kernel_matrix("sigmoid", X, pad_rows(X), 1.0, coef0=-1.0)
    assert np.linalg.eigvalsh(kernel[:, : len(X)]).min() < -1
    expected = brute_force_margins(kernel, labels, splits, cv, 10.0)
    margins = ClosedFormCV(cv).predict(precomputed(kernel), 10.0).margins
    np.testing.assert_allclose(margins, expected, atol=1e-6)


@pytest.mark.parametrize("gamma", [1e-9, 0.01, 3.0, 128.0, 1e300])
def test_lazy_rows_are_the_kernels(problem, lazy_kernel, gamma):
    X, _, _, cv, _, _ = problem(2)
    kernel = lazy_kernel(X, gamma, np.float64)
    ClosedFormCV(cv).predict(kernel, 1.0)
    np.testing.assert_allclose(
        kernel.values, kernel_matrix("rbf", X, pad_rows(X), gamma), rtol=1e-13
    )
