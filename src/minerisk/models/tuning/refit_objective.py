"""The mean score of the folds as a search's objective, for any estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer
from sklearn.utils import get_tags

from minerisk.messages import InputError
from minerisk.search.space import Space
from minerisk.utils.array_types import Floats, Ints, Split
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
    scoring: Any = None
    """None for accuracy, whose known best value lets a candidate be dropped early."""
    fold_scores: dict[bytes, Floats] = field(default_factory=dict)
    """By the bytes of each point that was scored on every fold."""

    def __call__(self, points: Floats, cutoffs: Floats) -> Floats:
        scores = self.pool.run_batch(lambda i: self._score(points[i], cutoffs[i]), len(points))
        return np.round(scores, DECIMALS)

    def _score(self, point: Floats, cutoff: float) -> float:
        candidate = clone(self.estimator).set_params(**self.space.decode(point))
        scores = np.ones(len(self.splits))
        for fold, split in enumerate(self.splits):
            raise_if_cancelled()
            if self.scoring is None and scores.mean() < cutoff - SLACK:
                return -np.inf
            # Many estimators refuse one class, and there is then only one answer.
            one_class = len(np.unique(self.y[split[0]])) == 1
            fitted = clone(DummyClassifier() if one_class else candidate)
            train, test = ((_rows(self.X, rows, split[0], fitted), self.y[rows]) for rows in split)
            if not converged(fitted.fit(*train)):
                scores[:] = UNCONVERGED_SCORE if self.scoring is None else -np.inf
                break
            scores[fold] = self._tested(fitted, *test)
        self.fold_scores[point.tobytes()] = scores
        return float(scores.mean())

    def _tested(self, fitted: Any, X: Any, y: Any) -> float:
        try:
            return float(get_scorer(self.scoring or "accuracy")(fitted, X, y))
        except AttributeError as error:  # Such as a score of probabilities, for an SVM.
            raise InputError(
                "scoring={name} cannot be used here: {cause}", name=self.scoring, cause=error
            ) from error


def _rows(X: Any, rows: Ints, train: Ints, estimator: Any) -> Any:
    """Some rows of X. Of a precomputed kernel, only their columns for the training rows."""
    chosen = getattr(X, "iloc", X)[rows]
    return np.asarray(chosen)[:, train] if get_tags(estimator).input_tags.pairwise else chosen


def converged(estimator: Any) -> bool:
    """False if a fitted estimator, or the last step of a pipeline, says that it did not."""
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return bool(getattr(last, "converged_", True))
