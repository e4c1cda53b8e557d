"""Scores for rows that the estimator did not learn from, and probabilities made from them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from minerisk.arrays import Floats, Ints, Split
from minerisk.folds import BLOCKS
from minerisk.grading.estimators import raw_scores, settled
from minerisk.solvers.softmax import fit_softmax, probabilities, score_terms

_MOST_ROWS = 50_000


class HeldOut(NamedTuple):
    rows: Ints
    scores: Floats
    guesses: Floats
    """The grades' shares among the rows that each row's estimator learned from."""


def hold_out(fitted: Any, X: Floats, grades: Ints, splits: list[Split], count: int) -> HeldOut:
    """Refit on each split. A row whose grade its estimator never saw says nothing, and is left out.

    A search is not repeated: its chosen parameters are.
    """
    present = np.unique(grades)
    parts = [HeldOut(np.zeros(0, dtype=np.intp), np.zeros((0, len(present))), np.zeros((0, count)))]
    for train, test in splits:
        shares = np.bincount(grades[train], minlength=count) / max(1, len(train))
        rows = test[shares[grades[test]] > 0]
        if np.count_nonzero(shares) > 1 and len(rows):
            estimator = clone(settled(fitted)).fit(X[train], grades[train])
            scores = raw_scores(estimator, X[rows], present)
            parts.append(HeldOut(rows, scores, np.tile(shares, (len(rows), 1))))
    return HeldOut(*(np.concatenate(part) for part in zip(*parts, strict=True)))


@dataclass
class Calibration:
    """A softmax over scores, with one slope, a pull towards neighbouring grades, and offsets."""

    ordered: bool
    coefficients: Floats

    @classmethod
    def of(
        cls, scores: Floats, labels: Ints, *, ordered: bool, margins: bool, sequence: bool
    ) -> "Calibration":
        """Probabilities are left nearly alone unless the rows prove them wrong; margins are not.

        A sequence proves no more than its stretches do, or its past drift would be learned.
        """
        classes, step = scores.shape[1], 1 + len(labels) // _MOST_ROWS
        slope, spreads = (2.0, (2.0, 2.0, 1.0)) if margins else (1.0, (0.15, 0.15, 0.1))
        prior = np.concatenate([[slope, 0], np.zeros(classes)])
        spread = np.concatenate([spreads[:2], np.full(classes, spreads[2])])
        if sequence and not margins:
            spread /= np.sqrt(max(1, len(labels[::step]) / BLOCKS))
        terms = _terms(scores[::step], ordered)
        return cls(ordered, fit_softmax(terms, labels[::step], prior, spread))

    def __call__(self, scores: Floats) -> Floats:
        return probabilities(_terms(scores, self.ordered), self.coefficients)


def _terms(scores: Floats, ordered: bool) -> Floats:
    return score_terms(scores, softmax(scores, axis=1), ordered)
