"""What a sequence really teaches: which factors last, and how many rows make one observation.

A slowly drifting factor, such as air pressure, marks which stretch a row comes from. A model then
learns that stretch's grades from it, and is wrong once the factor drifts on.
"""

import numpy as np

from minerisk.utils.array_types import Bools, Floats, Ints

STRETCHES = 8
SLOW = 0.5
"""The share of a factor's variance that must lie between short stretches for it to be suspect."""
_MOST_ROWS, _FEWEST_ROWS, _MOST_FACTORS = 20_000, 200, 50
_KNOTS = np.array([-1.0, 0.0, 1.0])
_LEAST_GAIN, _DECISIVE = 0.02, 1.2


def lasting_factors(X: Floats, grades: Ints) -> Bools:
    """Which standardised factors to keep, of rows that are in time order.

    A slow factor is kept only if it helps a piecewise-linear fit to grade stretches that the fit
    has not seen. The least helpful goes first, and the rest are then tested again. One that the fit
    plainly needs always stays, since it may be the cause of a single event.
    """
    step = 1 + len(X) // _MOST_ROWS
    X, grades = X[::step], grades[::step]
    kept = np.ones(X.shape[1], dtype=bool)
    suspects = np.flatnonzero(_slow(X)).tolist() if len(X) >= _FEWEST_ROWS else []
    if not suspects or X.shape[1] > _MOST_FACTORS:
        return kept
    columns = np.column_stack([_bends(X), grades[:, None] > np.arange(grades.max())])
    sums = np.array([part.T @ part for part in np.array_split(columns, STRETCHES)])
    fitted = _error(sums, kept, unseen=False)
    suspects = [
        j for j in suspects if _error(sums, _less(kept, j), unseen=False) < _DECISIVE * fitted
    ]
    while suspects and kept.sum() > 1:
        without = [_error(sums, _less(kept, j)) for j in suspects]
        if min(without) > (1 + _LEAST_GAIN) * _error(sums, kept):
            break
        kept[suspects.pop(int(np.argmin(without)))] = False
    return kept


def rows_per_observation(X: Floats, grades: Ints) -> float:
    """How many neighbouring rows say as much as one independent row would.

    It is how much more the means of runs of residuals vary than they would if rows were
    independent. The latest rows are used.
    """
    X, grades = X[-_MOST_ROWS:], grades[-_MOST_ROWS:]
    columns = _bends(X)
    ridge = columns.T @ columns + np.eye(columns.shape[1])
    residuals = grades - columns @ np.linalg.solve(ridge, columns.T @ grades)
    run = int(np.sqrt(len(X)))
    means = residuals[: run * run].reshape(run, run).mean(axis=1)
    return max(1.0, float(run * means.var() / (residuals.var() + 1e-12)))


def _bends(X: Floats) -> Floats:
    """The columns of a fit that is piecewise linear in each factor; the last is constant."""
    bends = np.concatenate([X[..., None], np.maximum(X[..., None] - _KNOTS, 0)], axis=2)
    return np.column_stack([bends.reshape(len(X), -1), np.ones(len(X))])


def _slow(X: Floats) -> Bools:
    means = np.array([part.mean(axis=0) for part in np.array_split(X, 5 * STRETCHES)])
    slow: Bools = means.var(axis=0) > SLOW * X.var(axis=0)
    return slow


def _less(kept: Bools, factor: int) -> Bools:
    fewer: Bools = kept & (np.arange(len(kept)) != factor)
    return fewer


def _error(sums: Floats, kept: Bools, unseen: bool = True) -> float:
    """The squared error on each stretch of a ridge fit to the others, or to all, from Gram sums."""
    width = len(kept) * (len(_KNOTS) + 1)
    used = np.append(np.flatnonzero(np.repeat(kept, len(_KNOTS) + 1)), width)
    gram, moments = sums[:, used][:, :, used], sums[:, used, width + 1 :]
    system = gram.sum(0) - unseen * gram + np.eye(len(used))
    weights = np.linalg.solve(system, moments.sum(0) - unseen * moments)
    squares = np.trace(sums[:, width + 1 :, width + 1 :].sum(0))
    return float(squares + (weights * (gram @ weights - 2 * moments)).sum())
