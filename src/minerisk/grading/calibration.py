"""Any estimator's scores, and the probabilities made from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from minerisk.solvers.monotone.cumulative_logit import fit_rescaling, rescale
from minerisk.solvers.softmax_regression import fit_softmax, probabilities, score_terms
from minerisk.splitting import BLOCKS
from minerisk.utils.array_types import Floats, Ints

_MOST_ROWS = 50_000
_FLOOR = 1e-3
"""Added to a probability, so that one overconfident miss cannot flatten the calibration."""


def gives_margins(fitted: Any) -> bool:
    return not hasattr(fitted, "predict_proba") and hasattr(fitted, "decision_function")


def log_scores(chances: Floats) -> Floats:
    scores: Floats = np.log(chances + _FLOOR)
    return scores


def raw_scores(fitted: Any, X: Floats, present: Ints) -> Floats:
    """Log probabilities or margins, a column for each grade in ``present``.

    A grade that the estimator never saw gets the lowest score.
    """
    if gives_margins(fitted):
        own = np.asarray(fitted.decision_function(X), dtype=float)
        own = np.column_stack([-own, own]) / 2 if own.ndim == 1 else own
        # A polynomial's margins grow without bound away from the training rows.
        own = np.arcsinh(own)
        lowest = own.min(axis=1, keepdims=True) - 1
    else:
        knows_chances = hasattr(fitted, "predict_proba")
        own = fitted.predict_proba(X) if knows_chances else fitted.predict(X)[:, None]
        own = log_scores(own if knows_chances else own == fitted.classes_)
        lowest = np.full((len(X), 1), np.log(_FLOOR))
    scores: Floats = np.repeat(lowest, len(present), axis=1)
    scores[:, np.searchsorted(present, fitted.classes_)] = own
    return scores


@dataclass
class Calibration:
    """A softmax over scores, with one slope, a pull towards neighbouring grades, and offsets."""

    ordered: bool
    coefficients: Floats

    @classmethod
    def of(
        cls, scores: Floats, labels: Ints, *, ordered: bool, margins: bool, sequence: bool
    ) -> "Calibration":
        """Probabilities are left nearly alone unless the rows prove them wrong; margins are not."""
        classes, step = scores.shape[1], 1 + len(labels) // _MOST_ROWS
        slope, spreads = (2.0, (2.0, 2.0, 1.0)) if margins else (1.0, (0.15, 0.15, 0.1))
        prior = np.concatenate([[slope, 0], np.zeros(classes)])
        spread = np.concatenate([spreads[:2], np.full(classes, spreads[2])])
        spread *= _trust(labels[::step], sequence and not margins)
        terms = _terms(scores[::step], ordered)
        return cls(ordered, fit_softmax(terms, labels[::step], prior, spread))

    def __call__(self, scores: Floats) -> Floats:
        return probabilities(_terms(scores, self.ordered), self.coefficients)


@dataclass
class MonotoneCalibration:
    """One slope and an offset for the log odds of each boundary, which keeps every direction."""

    coefficients: Floats

    @classmethod
    def of(cls, scores: Floats, labels: Ints, *, sequence: bool) -> "MonotoneCalibration":
        step = 1 + len(labels) // _MOST_ROWS
        chances, trust = softmax(scores[::step], axis=1), _trust(labels[::step], sequence)
        return cls(fit_rescaling(chances, 0.0, labels[::step], 0.15 * trust, 0.14 * trust))

    def __call__(self, scores: Floats) -> Floats:
        return rescale(softmax(scores, axis=1), 0.0, self.coefficients)


def _trust(labels: Ints, sequence: bool) -> float:
    """A sequence proves no more than its stretches do, or its past drift would be learned."""
    return float(max(1, len(labels) / BLOCKS) ** -0.5) if sequence else 1.0


def _terms(scores: Floats, ordered: bool) -> Floats:
    return score_terms(scores, softmax(scores, axis=1), ordered)
