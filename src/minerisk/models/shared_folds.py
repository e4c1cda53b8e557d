"""Mean fold accuracy of our machines, with one set of distances for all candidates and folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minerisk.arrays import Floats, Split
from minerisk.models.machine import Machine, check_machine, check_positive, kernel_shape
from minerisk.models.objectives import DECIMALS, SLACK, UNCONVERGED_SCORE
from minerisk.models.svm import TOLERANCE
from minerisk.search.space import Space
from minerisk.solvers.closed_form import fold_margins
from minerisk.solvers.crew import Crew
from minerisk.solvers.kernels import KernelTable, Shape
from minerisk.solvers.plan import make_plan, pad_rows
from minerisk.solvers.schemes import sides, winners
from minerisk.solvers.svm_dual import PENDING, SOLVED, UNCONVERGED
from minerisk.solvers.svm_folds import solve_folds

ARCHIVE_BYTES = 100 * 2**20
"""The most memory for the earlier solutions from which an SVM's candidates start."""

Candidate = tuple[float, Shape]
"""C, and the parameters of the kernel."""

Result = Floats | float
"""The margins of the test rows or, for a candidate that was not finished, its score."""


class _SharedObjective:
    _precision: type[np.floating[Any]]

    def __init__(
        self, machine: Machine, X: Any, y: Any, splits: Sequence[Split], space: Space, crew: Crew
    ) -> None:
        check_machine(machine.kernel, machine.multiclass)
        self._scheme, self._space, self._crew = machine.multiclass, space, crew
        self._params = machine.get_params() | {"gamma": machine.resolve_gamma(X)}
        self._known: dict[Candidate, float] = {}

        classes, labels = np.unique(y, return_inverse=True)
        tested_in = np.full(len(labels), -1)
        for fold, (_, test) in enumerate(splits):
            tested_in[test] = fold
        order = np.lexsort((tested_in, labels))
        moved_to = order.argsort()
        moved = [(moved_to[train], moved_to[test]) for train, test in splits]
        self._plan = make_plan(sides(self._scheme, len(classes)), labels[order], moved)
        self._table = KernelTable(machine.kernel, X[order], pad_rows(X[order]), self._precision)
        sizes = np.diff(self._plan.ends)
        self._weights = np.repeat(1 / sizes / len(sizes), sizes)

    def _evaluate(self, candidates: list[Candidate], points: Floats, bars: Floats) -> list[Result]:
        raise NotImplementedError

    def __call__(self, points: Floats, bars: Floats) -> Floats:
        candidates = [self._candidate(point) for point in points]
        # A point proposed twice is solved once, to the lower of its bars.
        by_bar = np.argsort(-bars, kind="stable").tolist()
        new = {candidates[i]: i for i in by_bar if candidates[i] not in self._known}
        places = list(new.values())
        results = self._evaluate(list(new), points[places], bars[places]) if new else []
        finished = {}
        for candidate, result in zip(new, results, strict=True):
            if not isinstance(result, float):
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

    def _accuracies(self, margins: list[Floats]) -> Floats:
        picked = winners(self._scheme, self._plan.code.shape[1], np.concatenate(margins))
        right = picked.reshape(len(margins), -1) == self._plan.truth
        accuracies: Floats = (right * self._weights).sum(axis=1).round(DECIMALS)
        return accuracies


class LSSVMObjective(_SharedObjective):
    """All folds of a candidate come from one factorisation."""

    _precision = np.float64

    def _evaluate(self, candidates: list[Candidate], points: Floats, bars: Floats) -> list[Result]:
        def job(index: int) -> Result:
            C, shape = candidates[index]
            margins = fold_margins(self._table(shape), self._plan, C)
            return UNCONVERGED_SCORE if margins is None else margins

        return self._crew.map(job, len(candidates))


class SVMObjective(_SharedObjective):
    """Each fold starts from its own solution for the nearest candidate of an earlier batch.

    Batches do not depend on the number of threads, so neither does any result.
    """

    _precision = np.float32

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        signs = self._plan.signs
        self._capacity = max(1, ARCHIVE_BYTES // max(1, signs.nbytes))
        self._shares: list[Floats] = [np.zeros(signs.shape)]
        self._points = np.full((1, len(self._space.choices)), 9.0)
        self._solved = np.ones((1, len(signs)), dtype=bool)

    def _evaluate(self, candidates: list[Candidate], points: Floats, bars: Floats) -> list[Result]:
        distances = np.square(points[:, None] - self._points).sum(axis=2)
        nearest = np.where(self._solved.T, distances[:, None], np.inf).argmin(axis=2).tolist()
        most_errors = (1 - bars + SLACK).tolist()

        def job(index: int) -> Any:
            C, shape = candidates[index]
            shares = np.array([self._shares[i][fold] for fold, i in enumerate(nearest[index])])
            kernel = self._table(shape)
            return solve_folds(kernel, self._plan, C, TOLERANCE, shares, most_errors[index])

        found = self._crew.map(job, len(candidates))
        status = np.array([solutions.status for solutions in found])
        self._shares = [*self._shares, *(solutions.shares for solutions in found)][
            -self._capacity :
        ]
        self._points = np.concatenate([self._points, points])[-self._capacity :]
        solved = (status == SOLVED).all(axis=2)
        self._solved = np.concatenate([self._solved, solved])[-self._capacity :]
        failed, dropped = ((status == state).any(axis=(1, 2)) for state in (UNCONVERGED, PENDING))
        return [
            UNCONVERGED_SCORE if failed[i] else -np.inf if dropped[i] else solutions.margins
            for i, solutions in enumerate(found)
        ]
