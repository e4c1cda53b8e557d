"""The goaf paper's machine."""

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.models.machine import Machine
from minerisk.solvers.kernels import EXACT_ROWS
from minerisk.solvers.least_squares import Expansion

TOLERANCE = 1e-3
"""Of the stopping rule, as in LIBSVM and scikit-learn."""


class SVMClassifier(Machine):
    """A soft-margin support vector machine. `Machine` lists the parameters and attributes.

    A two-class problem of more than 3,000 rows is solved with a kernel cache of fixed size.
    """

    def _solve(self, X: Floats, labels: Ints, code: Floats) -> Expansion:
        weights, biases, converged = np.zeros((len(X), len(code))), np.zeros(len(code)), True
        for problem, side in enumerate(code):
            rows = np.flatnonzero(side[labels])
            weights[rows, problem], biases[problem], solved = self._solve_one(
                X[rows], side[labels[rows]]
            )
            converged &= solved
        return Expansion(weights, biases, converged)

    def _solve_one(self, X: Floats, signs: Floats) -> tuple[Floats, float, bool]:
        # Imported here, so that grading with a saved model does not load the compiler.
        from minerisk.solvers.decomposition import solve_large
        from minerisk.solvers.svm_folds import solve_whole

        solver = solve_whole if len(X) <= EXACT_ROWS else solve_large
        return solver(self._kernel, X, signs, float(self.C), TOLERANCE)
