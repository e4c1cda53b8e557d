"""The gas paper's classifier."""

import numpy as np

from minerisk.models.svm.base import BaseKernelClassifier
from minerisk.solvers.kernels import EXACT_ROWS
from minerisk.solvers.lssvm.solver import DualSolution, solve_least_squares
from minerisk.solvers.nystroem import NystroemLSSVM
from minerisk.utils.array_types import Floats, Ints


class LSSVMClassifier(BaseKernelClassifier):
    """A least-squares SVM with a bias. Its base class lists the parameters and attributes.

    The gas paper's gamma is `C` here, and its sigma is ``(2 * gamma) ** -0.5``. Past 3,000 rows,
    the kernel is replaced by a low-rank one on 500 of the rows.
    """

    def _solve(self, X: Floats, labels: Ints, code: Floats) -> DualSolution:
        if len(X) <= EXACT_ROWS:
            return solve_least_squares(self._kernel(X, X), code[:, labels], self.C)
        model = NystroemLSSVM(self._kernel, X, labels)
        weights = np.zeros((len(X), len(code)))
        weights[model.landmarks], biases = model.solve(code, self.C)
        return DualSolution(weights, biases, converged=True)
