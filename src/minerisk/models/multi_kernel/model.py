"""Fitting the default model, without scikit-learn, which takes a second to import."""

from functools import cache
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from minerisk.models.multi_kernel.base_models import fit_gaussian_processes, fit_members
from minerisk.models.multi_kernel.directions import find_directions, read_constraints
from minerisk.models.multi_kernel.drift import lasting_factors, rows_per_observation
from minerisk.models.multi_kernel.ensemble import WeightedEnsemble
from minerisk.models.multi_kernel.fitting import FULL, QUICK, TrainingRows, mixture_weights
from minerisk.models.preprocessing.log_standardiser import LogStandardiser
from minerisk.solvers.nystroem import choose_landmarks
from minerisk.splitting import without_copies
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.groups import codes

LANDMARKS = 500
"""The most rows that a kernel is learned on, and the rank of the low-rank kernel."""
_SEARCHED_FOR_COPIES = 2000
_blas = cache(ThreadpoolController)


class MultiKernelModel:
    """``MultiKernelClassifier`` for inputs that are already checked. See it for the parameters."""

    def __init__(
        self,
        ordered: bool | None = None,
        sequence: bool = False,
        random_state: int | None = 0,
        monotonic_cst: Any = "auto",
        quick: bool = False,
    ) -> None:
        self.ordered = ordered
        self.sequence = sequence
        self.random_state = random_state
        self.monotonic_cst = monotonic_cst
        self.quick = quick

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share one of ``groups`` are less evidence for a direction."""
        self.classes_, grades = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs more than one class.")
        ordered = y.dtype.kind in "biuf" if self.ordered is None else self.ordered
        ordered = ordered or len(self.classes_) == 2
        names = getattr(self, "feature_names_in_", range(X.shape[1]))
        given = read_constraints(self.monotonic_cst, [str(name) for name in names], ordered)
        # Its many small matrices gain nothing from threads, and crawl if the cores are busy.
        with _blas().limit(limits=1):
            self._fit(X, grades, None if groups is None else codes(groups), ordered, given)
        return self

    def _fit(
        self, X: Floats, grades: Ints, groups: Ints | None, ordered: bool, signs: Floats
    ) -> None:
        if len(X) <= _SEARCHED_FOR_COPIES and not self.sequence:
            kept = without_copies(X, grades)
            X, grades, groups = X[kept], grades[kept], None if groups is None else groups[kept]
        scale, seed = LogStandardiser.of(X), self.random_state or 0
        X = scale(X)
        # A constant column would take a share of the kernel's width.
        used = (scale.spread > 0) | (scale.spread == 0).all()
        repeats = 1.0
        if self.sequence:
            used[used] = lasting_factors(X[:, used], grades)
            repeats = rows_per_observation(X[:, used], grades)
        X = X if used.all() else X[:, used]
        landmarks = choose_landmarks(grades, LANDMARKS, seed)
        rows = TrainingRows(X, grades, landmarks, repeats, QUICK if self.quick else FULL)
        gps = fit_gaussian_processes(rows, ordered)
        self.contradicted_ = np.zeros(len(signs), dtype=bool)
        if signs[used].any():
            signs[used], self.contradicted_[used] = find_directions(rows, gps, signs[used], groups)
        self.signs_ = np.nan_to_num(signs).astype(int)
        fits = fit_members(rows, gps, ordered, signs[used], seed)
        members, weights = [fit.member for fit in fits], mixture_weights(fits, rows)
        self.ensemble_ = WeightedEnsemble(self.classes_, scale, used, members, weights)

    def predict_proba(self, X: Any) -> Floats:
        return self.ensemble_.predict_proba(X)
