"""Calibration of ordered grades that keeps directions: Platt scaling of each P(grade >= k).

A softmax over the grades would not keep them, since it lets one grade's score move the others.
"""

import numpy as np
from scipy.special import expit, logit

from minerisk.solvers.softmax_regression import fit_softmax
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.running_sums import running_sums

_KEPT = 0.02
"""The share of the input that stays in the output, so that no grade becomes impossible."""


def boundary_log_odds(probabilities: Floats, floor: float) -> Floats:
    """Rows x boundaries: the log odds of lying above each boundary between grades."""
    log_odds: Floats = logit(floor + (1 - 2 * floor) * (1 - running_sums(probabilities[:, :-1])))
    return log_odds


def from_exceedance(above: Floats) -> Floats:
    """Each grade's probability, from that of lying above each boundary.

    Boundaries that cross are sorted. If no input falls, no sorted value falls either.
    """
    below = np.zeros((len(above), above.shape[1] + 2), order="F")
    below[:, 1:-1], below[:, -1] = 1 - above, 1
    crossed = np.flatnonzero((below[:, 1:-2] > below[:, 2:-1]).any(axis=1))
    below[crossed, 1:-1] = np.sort(below[crossed, 1:-1], axis=1)
    return below[:, 1:] - below[:, :-1]


def rescale(probabilities: Floats, floor: float, coefficients: Floats) -> Floats:
    """``coefficients`` holds one positive slope, then an offset for each boundary."""
    log_odds = coefficients[0] * boundary_log_odds(probabilities, floor) + coefficients[1:]
    return (1 - _KEPT) * from_exceedance(expit(log_odds)) + _KEPT * probabilities


def fit_rescaling(
    probabilities: Floats, floor: float, grades: Ints, slope_spread: float, offset_spread: float
) -> Floats:
    """The most probable coefficients, under a normal prior about a slope of 1 and no offsets."""
    log_odds = boundary_log_odds(probabilities, floor)
    count = log_odds.shape[1]
    # Each row and boundary is a case of two classes. The softmax's second term is not needed.
    terms = np.zeros((len(grades), count, 2, count + 2))
    terms[:, :, 1, 0], terms[:, :, 1, 2:] = log_odds, np.eye(count)
    above = (grades[:, None] > np.arange(count)).astype(np.intp).ravel()
    spread = np.concatenate([[slope_spread], np.full(count + 1, offset_spread)])
    fitted = fit_softmax(terms.reshape(-1, 2, count + 2), above, np.eye(count + 2)[0], spread)
    return np.delete(fitted, 1)
