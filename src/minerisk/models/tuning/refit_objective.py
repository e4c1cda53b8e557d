"""Mean fold accuracy as a search's objective, for any estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from minerisk.search.space import Space
from minerisk.utils.array_types import Floats, Split
from minerisk.utils.parallel import CancellablePool, raise_if_cancelled

DECIMALS = 12
"""Scores are rounded, so that equal accuracies compare equal whatever the order of their sums."""

SLACK = 1e-9
"""A candidate is dropped only when it is further than this below its cutoff."""

UNCONVERGED_SCORE = 0.0
"""A candidate whose solver gives up must not be chosen on the strength of a half-finished fit."""


@dataclass
class RefitObjective:
    """Fit a copy of the estimator on each fold, until the candidate cannot reach its cutoff."""

    estimator: Any
    X: Any
    y: Any
    splits: Sequence[Split]
    space: Space
    pool: CancellablePool

    def __call__(self, points: Floats, cutoffs: Floats) -> Floats:
        scores = self.pool.run_batch(lambda i: self._score(points[i], cutoffs[i]), len(points))
        return np.round(scores, DECIMALS)

    def _score(self, point: Floats, cutoff: float) -> float:
        candidate = clone(self.estimator).set_params(**self.space.decode(point))
        best_case = 1.0
        for train, test in self.splits:
            raise_if_cancelled()
            if best_case < cutoff - SLACK:
                return -np.inf
            seen = np.unique(self.y[train])
            if len(seen) == 1:  # Many estimators refuse one class, and there is one answer.
                accuracy = np.mean(self.y[test] == seen[0])
            else:
                fold = cross_validate(
                    candidate,
                    self.X,
                    self.y,
                    cv=[(train, test)],
                    scoring="accuracy",
                    error_score="raise",
                    return_estimator=True,
                    n_jobs=1,
                )
                if not converged(fold["estimator"][0]):
                    return UNCONVERGED_SCORE
                accuracy = fold["test_score"][0]
            best_case -= (1 - accuracy) / len(self.splits)
        return best_case


def converged(estimator: Any) -> bool:
    """False if a fitted estimator, or the last step of a pipeline, says that it did not."""
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return bool(getattr(last, "converged_", True))
