"""Mean fold accuracy of an SVM or LS-SVM, from distances that are computed only once."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from minerisk.models.svm.base import (
    BaseKernelClassifier,
    check_kernel_and_scheme,
    check_kernel_params,
    check_positive,
)
from minerisk.models.svm.svm import TOLERANCE
from minerisk.models.tuning.refit_objective import DECIMALS, SLACK, UNCONVERGED_SCORE
from minerisk.search.space import Space
from minerisk.solvers.compiled.fold_problems import FoldPredictions, make_fold_problems, pad_rows
from minerisk.solvers.compiled.lazy_kernel import LazyKernel, precomputed
from minerisk.solvers.compiled.simd import aligned_empty
from minerisk.solvers.kernels import KernelParams, KernelTable
from minerisk.solvers.lssvm.cross_validation import SharedCholeskyCV
from minerisk.solvers.multiclass import code_matrix, decode
from minerisk.solvers.svm.cross_validation import empty_cache, solve_folds
from minerisk.solvers.svm.solver import PENDING, SOLVED, UNCONVERGED
from minerisk.utils.array_types import Floats, Split
from minerisk.utils.parallel import CancellablePool

WARM_START_BYTES = 100 * 2**20
WARM_START_SLOTS = 640
"""The most memory for the earlier solutions that an SVM starts from, and the most of them."""

Candidate = tuple[float, KernelParams]
"""C, and the parameters of the kernel."""

Result = FoldPredictions | float
"""The predictions or, for a candidate that was not finished, its score."""


class _KernelObjective:
    _precision: type[np.floating[Any]]
    _by_class_first: bool
    """Rows are sorted by class and by fold, in the order that suits the solver."""

    def __init__(
        self,
        estimator: BaseKernelClassifier,
        X: Any,
        y: Any,
        splits: Sequence[Split],
        space: Space,
        pool: CancellablePool,
    ) -> None:
        check_kernel_and_scheme(estimator.kernel, estimator.multiclass)
        self._scheme, self._space, self._pool = estimator.multiclass, space, pool
        self._params = estimator.get_params() | {"gamma": estimator.resolve_gamma(X)}
        self._known: dict[Candidate, tuple[float, Floats]] = {}
        self.fold_scores: dict[bytes, Floats] = {}
        self._thread = threading.local()

        classes, labels = np.unique(y, return_inverse=True)
        tested_in = np.full(len(labels), -1)
        for fold, (_, test) in enumerate(splits):
            tested_in[test] = fold
        order = np.lexsort((tested_in, labels) if self._by_class_first else (labels, tested_in))
        moved_to = order.argsort()
        moved = [(moved_to[train], moved_to[test]) for train, test in splits]
        self._cv = make_fold_problems(code_matrix(self._scheme, len(classes)), labels[order], moved)
        self._table = KernelTable(estimator.kernel, X[order], pad_rows(X[order]), self._precision)
        self._distances = self._table.distances()
        sizes = np.diff(self._cv.ends)
        self._fold_means = np.repeat(np.diag(1 / sizes), sizes, axis=0)

    def _evaluate(self, candidates: list[Candidate], cutoffs: Floats) -> list[Result]:
        raise NotImplementedError

    def __call__(self, points: Floats, cutoffs: Floats) -> Floats:
        candidates = self._candidates(points)
        # A point proposed twice is solved once, to the lower of its cutoffs.
        by_cutoff = np.argsort(-cutoffs, kind="stable").tolist()
        new = {candidates[i]: i for i in by_cutoff if candidates[i] not in self._known}
        results = self._evaluate(list(new), cutoffs[list(new.values())])
        finished = {}
        for candidate, result in zip(new, results, strict=True):
            if isinstance(result, FoldPredictions):
                finished[candidate] = result
            elif result > -np.inf:
                self._known[candidate] = result, np.full(self._fold_means.shape[1], result)
        if finished:
            folds = self._accuracies([*finished.values()])
            means = folds.mean(axis=1).round(DECIMALS).tolist()
            self._known.update(zip(finished, zip(means, folds, strict=True), strict=True))
        scores = np.full(len(points), -np.inf)
        for i, candidate in enumerate(candidates):
            if known := self._known.get(candidate):
                scores[i], self.fold_scores[points[i].tobytes()] = known
        return scores

    def _candidates(self, points: Floats) -> list[Candidate]:
        searched = self._space.decode_columns(points)
        C, *kernel = (
            searched.get(name, [self._params[name]] * len(points))
            for name in ("C", *KernelParams._fields)
        )
        penalties = [check_positive("C", value) for value in C]
        return list(zip(penalties, map(check_kernel_params, *kernel), strict=True))

    def _kernel(self, params: KernelParams) -> LazyKernel:
        if self._distances is None:
            return precomputed(self._table(params))
        if not hasattr(self._thread, "values"):
            rows, columns = self._distances.shape
            self._thread.values = aligned_empty(rows, columns, self._precision)
        return LazyKernel(self._thread.values, self._distances, params.gamma)

    def _accuracies(self, predictions: list[FoldPredictions]) -> Floats:
        """Candidates x folds."""
        margins, picked = (np.array(parts) for parts in zip(*predictions, strict=True))
        unclear = np.nonzero(picked < 0)
        if len(unclear[0]):
            picked[unclear] = decode(self._scheme, self._cv.code_matrix.shape[1], margins[unclear])
        accuracies: Floats = (picked == self._cv.truth) @ self._fold_means
        return accuracies


class LSSVMObjective(_KernelObjective):
    """The folds of a candidate share the factorisation of their common rows."""

    _precision, _by_class_first = np.float64, False

    def _evaluate(self, candidates: list[Candidate], cutoffs: Floats) -> list[Result]:
        def job(index: int) -> Result:
            C, params = candidates[index]
            if not hasattr(self._thread, "solver"):
                self._thread.solver = SharedCholeskyCV(self._cv)
            return self._thread.solver.predict(self._kernel(params), C) or UNCONVERGED_SCORE

        return self._pool.run_batch(job, len(candidates))


def _coordinates(C: float, params: KernelParams) -> tuple[float, ...]:
    """A smaller gamma and a larger C nearly cancel, so such candidates are placed close."""
    log_gamma = math.log(params.gamma)
    return math.log(C) + 2 * log_gamma, 1.5 * log_gamma, 10.0 * params.degree, 3 * params.coef0


class SVMObjective(_KernelObjective):
    """Each fold starts from its own solution for the nearest candidate of an earlier batch.

    Batches do not depend on the number of threads, so neither does any result.
    """

    _precision, _by_class_first = np.float32, True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        slots = min(WARM_START_SLOTS, max(2, WARM_START_BYTES // (self._cv.signs.nbytes + 1)))
        self._cache = empty_cache(self._cv, slots, len(_coordinates(1.0, KernelParams(1.0))))
        self._used = 0

    def _evaluate(self, candidates: list[Candidate], cutoffs: Floats) -> list[Result]:
        # At most half of the cache is overwritten at once, so the rest can be started from.
        most = len(self._cache.points) // 2
        results = []
        for at in range(0, len(candidates), most):
            results += self._solve_batch(candidates[at : at + most], cutoffs[at : at + most])
        return results

    def _solve_batch(self, candidates: list[Candidate], cutoffs: Floats) -> list[Result]:
        cache, most_errors = self._cache, (1 - cutoffs + SLACK).tolist()
        slots = (self._used + np.arange(len(candidates), dtype=np.int64)) % len(cache.points)
        self._used += len(slots)
        cache.points[slots] = [_coordinates(*candidate) for candidate in candidates]
        cache.usable[slots], cache.status[slots], cache.work[slots] = False, PENDING, 0

        def job(index: int) -> FoldPredictions:
            (C, params), slot = candidates[index], int(slots[index])
            kernel, most_error = self._kernel(params), most_errors[index]
            return solve_folds(kernel, self._cv, cache, slot, C, TOLERANCE, most_error)

        predictions = self._pool.run_batch(job, len(candidates))
        status = cache.status[slots]
        cache.usable[slots] = (status == SOLVED).all(axis=2)
        failed, dropped = ((status == state).any(axis=(1, 2)) for state in (UNCONVERGED, PENDING))
        return [
            UNCONVERGED_SCORE if failed[i] else -np.inf if dropped[i] else predictions[i]
            for i in range(len(predictions))
        ]
