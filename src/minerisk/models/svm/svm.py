"""The goaf paper's classifier."""

import numpy as np

from minerisk.models.svm.base import BaseKernelClassifier
from minerisk.solvers.kernels import EXACT_ROWS
from minerisk.solvers.lssvm.solver import DualSolution
from minerisk.utils.array_types import Floats, Ints

TOLERANCE = 1e-3
"""Of the stopping rule, as in LIBSVM and scikit-learn."""


class SVMClassifier(BaseKernelClassifier):
    """A soft-margin support vector machine. It needs scaled inputs.

    A two-class problem of more than 3,000 rows is solved with a kernel cache of fixed size.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on errors.
    kernel : str, default="rbf"
        "linear", "poly", "rbf", "sigmoid", "exponential", "laplacian", "spline", "fourier", or a
        sum such as "0.7*rbf+0.3*linear".
    gamma : float or "scale", default="scale"
        The kernel's inverse width. "scale" takes it from the spread of the data.
    multiclass : {"ovo", "ova", "dag", "tree"}, default="ovo"
    degree : int, default=3
    coef0 : float, default=0.0
        These two are for "poly" and "sigmoid", as in scikit-learn.
    class_weight : dict or "balanced", optional
        Multiplies C for the rows of each class, as ``sample_weight`` in ``fit`` does for each row.

    Attributes
    ----------
    classes_ : ndarray
    gamma_ : float
    support_vectors_, dual_coef_, intercept_ : ndarray
        The rows with a weight, their weights (rows x two-class problems), and each problem's bias.
    converged_ : bool

    Examples
    --------
    >>> SVMClassifier().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def _solve(self, X: Floats, labels: Ints, code: Floats, weights: Floats) -> DualSolution:
        # Imported here, so that grading with a saved model does not load the compiler.
        from minerisk.solvers.svm.cross_validation import solve_precomputed
        from minerisk.solvers.svm.working_set import solve_working_sets

        # Equal rows become one, so that repeating a row and weighting it are the same problem.
        _, first, copy_of = np.unique(np.c_[labels, X], True, True, axis=0)
        weights = np.bincount(copy_of.ravel(), weights).astype(float)
        multipliers, biases, converged = np.zeros((len(X), len(code))), np.zeros(len(code)), True
        for problem, side in enumerate(code):
            signs = side[labels[first]] * weights
            if not len(rows := first[signs != 0]):
                continue
            solver = solve_precomputed if len(rows) <= EXACT_ROWS else solve_working_sets
            found = solver(self._kernel, X[rows], signs[signs != 0], float(self.C), TOLERANCE)
            multipliers[rows, problem], biases[problem], solved = found
            converged &= solved
        return DualSolution(multipliers, biases, converged)
