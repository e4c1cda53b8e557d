"""The gas paper's classifier."""

import numpy as np

from minerisk.models.svm.base import BaseKernelClassifier
from minerisk.solvers.kernels import EXACT_ROWS
from minerisk.solvers.lssvm.solver import DualSolution, solve_least_squares
from minerisk.solvers.nystroem import NystroemLSSVM
from minerisk.utils.array_types import Floats, Ints


class LSSVMClassifier(BaseKernelClassifier):
    """A least-squares SVM with a bias. Its attributes are those of `SVMClassifier`.

    Past 3,000 rows, the kernel is replaced by its Nystroem approximation on 500 of the rows.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on squared errors, which the gas paper calls gamma.
    gamma : float or "scale", default="scale"
        The kernel's inverse width. The gas paper's sigma is ``(2 * gamma) ** -0.5``.
    kernel, multiclass, degree, coef0, class_weight
        As in `SVMClassifier`.

    Examples
    --------
    >>> LSSVMClassifier().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def _solve(self, X: Floats, labels: Ints, code: Floats, weights: Floats) -> DualSolution:
        if len(X) <= EXACT_ROWS:
            return solve_least_squares(self._kernel(X, X), code[:, labels] * weights, self.C)
        model = NystroemLSSVM(self._kernel, X, labels, weights)
        multipliers = np.zeros((len(X), len(code)))
        multipliers[model.landmarks], biases = model.solve(code, self.C)
        return DualSolution(multipliers, biases, converged=True)
