"""Mean fold accuracy of our machines, with one set of distances for all candidates and folds."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from minerisk.models.svm.base import Machine, check_machine, check_positive, kernel_shape
from minerisk.models.svm.svm import TOLERANCE
from minerisk.models.tuning.refit_objective import DECIMALS, SLACK, UNCONVERGED_SCORE
from minerisk.search.space import Space
from minerisk.solvers.compiled.fold_problems import Votes, make_plan, pad_rows
from minerisk.solvers.compiled.lazy_kernel import Deferred, complete
from minerisk.solvers.kernels import KernelTable, Shape
from minerisk.solvers.lssvm.cross_validation import ClosedForm
from minerisk.solvers.multiclass import sides, winners
from minerisk.solvers.svm.cross_validation import empty_archive, solve_folds
from minerisk.solvers.svm.solver import PENDING, SOLVED, UNCONVERGED
from minerisk.utils.array_types import Floats, Split
from minerisk.utils.parallel import Crew

ARCHIVE_BYTES = 100 * 2**20
ARCHIVE_SLOTS = 640
"""The most memory for the earlier solutions that an SVM starts from, and the most of them."""

Candidate = tuple[float, Shape]
"""C, and the parameters of the kernel."""

Result = Votes | float
"""The votes on the test rows or, for a candidate that was not finished, its score."""


class _SharedObjective:
    _precision: type[np.floating[Any]]

    def __init__(
        self, machine: Machine, X: Any, y: Any, splits: Sequence[Split], space: Space, crew: Crew
    ) -> None:
        check_machine(machine.kernel, machine.multiclass)
        self._scheme, self._space, self._crew = machine.multiclass, space, crew
        self._params = machine.get_params() | {"gamma": machine.resolve_gamma(X)}
        self._known: dict[Candidate, float] = {}
        self._thread = threading.local()

        classes, labels = np.unique(y, return_inverse=True)
        tested_in = np.full(len(labels), -1)
        for fold, (_, test) in enumerate(splits):
            tested_in[test] = fold
        order = np.lexsort((tested_in, labels))
        moved_to = order.argsort()
        moved = [(moved_to[train], moved_to[test]) for train, test in splits]
        self._plan = make_plan(sides(self._scheme, len(classes)), labels[order], moved)
        self._table = KernelTable(machine.kernel, X[order], pad_rows(X[order]), self._precision)
        self._distances = self._table.distances()
        sizes = np.diff(self._plan.ends)
        self._weights = np.repeat(1 / sizes / len(sizes), sizes)

    def _evaluate(self, candidates: list[Candidate], bars: Floats) -> list[Result]:
        raise NotImplementedError

    def __call__(self, points: Floats, bars: Floats) -> Floats:
        candidates = [self._candidate(point) for point in points]
        # A point proposed twice is solved once, to the lower of its bars.
        by_bar = np.argsort(-bars, kind="stable").tolist()
        new = {candidates[i]: i for i in by_bar if candidates[i] not in self._known}
        results = self._evaluate(list(new), bars[list(new.values())])
        finished = {}
        for candidate, result in zip(new, results, strict=True):
            if isinstance(result, Votes):
                finished[candidate] = result
            elif result > -np.inf:
                self._known[candidate] = result
        if finished:
            self._known.update(zip(finished, self._accuracies([*finished.values()]), strict=True))
        return np.array([self._known.get(candidate, -np.inf) for candidate in candidates])

    def _candidate(self, point: Floats) -> Candidate:
        params = self._params | self._space.decode(point)
        shape = kernel_shape(params["gamma"], params["degree"], params["coef0"])
        return check_positive("C", params["C"]), shape

    def _kernel(self, shape: Shape) -> Deferred:
        if self._distances is None:
            return complete(self._table(shape))
        if not hasattr(self._thread, "values"):
            self._thread.values = np.empty_like(self._distances)
        return Deferred(self._thread.values, self._distances, shape.gamma)

    def _accuracies(self, votes: list[Votes]) -> Floats:
        margins, picked = (np.array(parts) for parts in zip(*votes, strict=True))
        unclear = np.nonzero(picked < 0)
        if len(unclear[0]):
            picked[unclear] = winners(self._scheme, self._plan.code.shape[1], margins[unclear])
        accuracies: Floats = ((picked == self._plan.truth) * self._weights).sum(axis=1)
        return accuracies.round(DECIMALS)


class LSSVMObjective(_SharedObjective):
    """All folds of a candidate come from one factorisation."""

    _precision = np.float64

    def _evaluate(self, candidates: list[Candidate], bars: Floats) -> list[Result]:
        def job(index: int) -> Result:
            C, shape = candidates[index]
            if not hasattr(self._thread, "solver"):
                self._thread.solver = ClosedForm(self._plan)
            return self._thread.solver.votes(self._kernel(shape), C) or UNCONVERGED_SCORE

        return self._crew.map(job, len(candidates))


def _coordinates(C: float, shape: Shape) -> tuple[float, ...]:
    """A smaller gamma and a larger C nearly cancel, so such candidates are placed close."""
    log_gamma = math.log(shape.gamma)
    return math.log(C) + 2 * log_gamma, 1.5 * log_gamma, 10.0 * shape.degree, 3 * shape.coef0


class SVMObjective(_SharedObjective):
    """Each fold starts from its own solution for the nearest candidate of an earlier batch.

    Batches do not depend on the number of threads, so neither does any result.
    """

    _precision = np.float32

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        slots = min(ARCHIVE_SLOTS, max(2, ARCHIVE_BYTES // (self._plan.signs.nbytes + 1)))
        self._archive = empty_archive(self._plan, slots, len(_coordinates(1.0, Shape(1.0))))
        self._used = 0

    def _evaluate(self, candidates: list[Candidate], bars: Floats) -> list[Result]:
        # At most half of the archive is overwritten at once, so the rest can be started from.
        most = len(self._archive.points) // 2
        waves = (slice(start, start + most) for start in range(0, len(candidates), most))
        return [result for wave in waves for result in self._wave(candidates[wave], bars[wave])]

    def _wave(self, candidates: list[Candidate], bars: Floats) -> list[Result]:
        archive, most_errors = self._archive, (1 - bars + SLACK).tolist()
        slots = (self._used + np.arange(len(candidates), dtype=np.int64)) % len(archive.points)
        self._used += len(slots)
        archive.points[slots] = [_coordinates(*candidate) for candidate in candidates]
        archive.usable[slots], archive.status[slots], archive.work[slots] = False, PENDING, 0

        def job(index: int) -> Votes:
            (C, shape), slot = candidates[index], int(slots[index])
            kernel, most_error = self._kernel(shape), most_errors[index]
            return solve_folds(kernel, self._plan, archive, slot, C, TOLERANCE, most_error)

        votes = self._crew.map(job, len(candidates))
        status = archive.status[slots]
        archive.usable[slots] = (status == SOLVED).all(axis=2)
        failed, dropped = ((status == state).any(axis=(1, 2)) for state in (UNCONVERGED, PENDING))
        return [
            UNCONVERGED_SCORE if failed[i] else -np.inf if dropped[i] else votes[i]
            for i in range(len(votes))
        ]
