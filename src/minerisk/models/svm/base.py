"""What the SVM and LS-SVM share: a kernel expansion for each two-class problem, and a vote."""

import math
import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.messages import InputError, say
from minerisk.solvers.kernels import (
    KernelParams,
    KernelTable,
    kernel_terms,
    row_chunks,
    scale_gamma,
)
from minerisk.solvers.lssvm.solver import DualSolution
from minerisk.solvers.multiclass import SCHEMES, class_scores, code_matrix, decode
from minerisk.utils.array_types import Floats, Ints


def check_kernel_and_scheme(kernel: str, multiclass: str) -> None:
    """Refuse an unknown kernel or multi-class scheme, listing those that are accepted."""
    kernel_terms(str(kernel))
    if multiclass not in SCHEMES:
        raise InputError(
            "There is no multi-class scheme '{name}'. Choose from: {known}.",
            name=multiclass,
            known=", ".join(SCHEMES),
        )


def check_positive(name: str, value: Any) -> float:
    """The value, if it is a finite number above 0."""
    if not (isinstance(value, float | Real) and 0 < float(value) < math.inf):
        raise InputError("{name} must be a number above 0, not {value}.", name=name, value=value)
    return float(value)


def check_kernel_params(gamma: Any, degree: Any, coef0: Any) -> KernelParams:
    """The kernel's parameters, checked."""
    if not (isinstance(degree, int | Integral) and 1 <= int(degree) <= 20):
        raise InputError("degree must be a whole number from 1 to 20, not {value}.", value=degree)
    if not (isinstance(coef0, float | Real) and math.isfinite(coef0)):
        raise InputError("coef0 must be a number, not {value}.", value=coef0)
    return KernelParams(check_positive("gamma", gamma), int(degree), float(coef0))


def _checked_weights(given: Any, rows: int) -> Floats:
    weights = np.full(rows, given, dtype=float) if np.isscalar(given) else np.asarray(given, float)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must give each row a number of 0 or more.")
    if not weights.any():
        raise InputError("sample_weight must not be zero in every row.")
    return weights


class BaseKernelClassifier(ClassifierMixin, BaseEstimator):
    """The base of `SVMClassifier`, which lists the parameters, and of `LSSVMClassifier`."""

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        multiclass: str = "ovo",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.multiclass = multiclass
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight

    def _solve(self, X: Floats, labels: Ints, code: Floats, weights: Floats) -> DualSolution:
        """Solve the problems of a code matrix, for rows that are sorted by class."""
        raise NotImplementedError

    def _kernel(self, A: Floats, B: Floats) -> Floats:
        params = check_kernel_params(self.gamma_, self.degree, self.coef0)
        return KernelTable(self.kernel, A, B)(params)

    def resolve_gamma(self, X: Floats, weights: Floats | None = None) -> float:
        """The gamma that a fit on X would use."""
        if isinstance(self.gamma, str) and self.gamma == "scale":
            return scale_gamma(self.kernel, X, weights)
        return check_positive("gamma", self.gamma)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as two rows, and one of weight 0 as none."""
        check_kernel_and_scheme(self.kernel, self.multiclass)
        check_positive("C", self.C)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        given = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        self.gamma_ = self.resolve_gamma(X, given)
        weights = self._class_weights(y) * (1 if given is None else given)
        order = np.argsort(labels, kind="stable")
        X, code = X[order], code_matrix(self.multiclass, len(self.classes_))
        solution = self._solve(X, labels[order], code, weights[order])
        multipliers, self.intercept_, self.converged_ = solution
        used = multipliers.any(axis=1)
        self.support_vectors_, self.dual_coef_ = X[used], multipliers[used]
        if not self.converged_:
            advice = say("The solver did not converge. Scale the inputs, or lower C or gamma.")
            warnings.warn(str(advice), ConvergenceWarning, stacklevel=2)
        return self

    def _class_weights(self, y: Any) -> Floats:
        """Each row's weight by its class."""
        if self.class_weight is None:
            return np.ones(len(y))
        try:
            return _checked_weights(compute_sample_weight(self.class_weight, y), len(y))
        except ValueError as error:
            raise InputError(
                "class_weight must be 'balanced', or a weight of 0 or more by class, not {value}.",
                value=self.class_weight,
            ) from error

    def pairwise_decision(self, X: Any) -> Floats:
        """The raw margins, rows x two-class problems.

        One against one has the order and signs of ``SVC(decision_function_shape="ovo")``.
        """
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        margins = np.empty((len(X), len(self.intercept_)))
        for rows in row_chunks(len(X), len(self.support_vectors_)):
            kernel = self._kernel(X[rows], self.support_vectors_)
            margins[rows] = kernel @ self.dual_coef_ + self.intercept_
        return margins

    def decision_function(self, X: Any) -> Floats:
        """Each class's weakest margin, largest for the predicted class.

        With two classes, the one margin, positive for the second.
        """
        margins = self.pairwise_decision(X)
        if len(self.classes_) == 2:
            return margins[:, 0]
        return class_scores(self.multiclass, len(self.classes_), margins)

    def predict(self, X: Any) -> Any:
        """The class that the scheme picks. A tied vote goes to the larger sum of margins."""
        margins = self.pairwise_decision(X)
        return self.classes_[decode(self.multiclass, len(self.classes_), margins)]
