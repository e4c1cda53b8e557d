"""Which way danger moves with each factor: as the user gives it, or as the table shows it.

Three things are measured for a factor. Its *overall trend* is its rank correlation with the grade.
Its *own effect* is its slope with the other factors held fixed. It *turns* if danger clearly moves
against that slope, in a part of its range or at some values of the other factors.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from minerisk.messages import InputError
from minerisk.models.multi_kernel.ensemble import OrdinalGP
from minerisk.models.multi_kernel.fitting import Fit, TrainingRows, relevance
from minerisk.solvers.additive_probit import AdditiveProbit, fit_additive_probit, segments
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.safe_scaling import divide_columns

FALSE_DIRECTIONS = 0.02
"""The chance that any factor of a table without effects passes for clear."""
SUPPORTING = 2.0
"""The standard errors at which one measure supports another that is clear."""
LEAST_SLOPE = 0.05
"""A smaller effect, in probits for each standard deviation, is none however many rows show it."""
LEANING = 0.9
"""The sign of a factor that is likely to have a direction, but not shown to have one."""
MOST_COLUMNS = 60
"""Only so many of the most relevant columns are examined, since time grows with their cube."""
_OPPOSING = 1.5
_TURN_SHARE = 0.15
"""A move back that is smaller than this share of a factor's whole effect is no turn."""
_TURN_ERRORS, _TURN_GRADIENT = 1.3, 2.5
"""A hint of a turn: a curve's standard errors, or a GP's gradient times the root of its rows."""


def read_constraints(monotonic_cst: Any, names: Sequence[str], ordered: bool) -> Floats:
    """For each factor 1, -1 or 0, or NaN if its direction is to be learned."""
    if monotonic_cst is None or isinstance(monotonic_cst, str):
        entries = [0 if monotonic_cst is None else monotonic_cst] * len(names)
    elif isinstance(monotonic_cst, Mapping):
        by_name = {str(name): entry for name, entry in monotonic_cst.items()}
        if unknown := [name for name in by_name if name not in names]:
            raise InputError(
                "monotonic_cst names {unknown}, but the factors are: {names}.",
                unknown=", ".join(unknown),
                names=", ".join(names),
            )
        entries = [by_name.get(name, 0) for name in names]
    elif isinstance(monotonic_cst, pd.Series):
        return read_constraints(monotonic_cst.to_dict(), names, ordered)
    else:
        entries = list(monotonic_cst) if np.iterable(monotonic_cst) else []
    known = [isinstance(entry, Real | str) and entry in (1, -1, 0, "auto") for entry in entries]
    if len(entries) != len(names) or not all(known):
        raise InputError(
            'monotonic_cst must be "auto", None, or 1, -1, 0 or "auto" for each of the {count} '
            "factors, as a list or as a dict by name.",
            count=len(names),
        )
    unknown_sign = np.nan if ordered else 0
    signs = np.array([unknown_sign if entry == "auto" else entry for entry in entries], dtype=float)
    if signs.any() and not ordered:
        raise InputError(
            "A direction needs the order of the grades, from safest to most dangerous."
        )
    return signs


class Directions(NamedTuple):
    signs: Floats
    """1, -1 or 0 for each column, or ``LEANING`` either way."""
    contradicted: Bools


def find_directions(
    rows: TrainingRows, gps: list[Fit], given: Floats, groups: Ints | None
) -> Directions:
    """Keep the ``given`` signs, and learn those that are NaN."""
    columns = np.sort(np.argsort(-relevance(gps), kind="stable")[:MOST_COLUMNS])
    sample = np.union1d(np.arange(len(rows.X))[rows.scored], rows.landmarks)
    X, grades = rows.X[np.ix_(sample, columns)], rows.grades[sample]
    additive = fit_additive_probit(X, grades)
    # Rows that repeat each other, in time or within a group, are less evidence.
    repeats = max(1.0, rows.repeats * len(X) / len(rows.X))
    if groups is not None:
        totals = np.bincount(groups[sample], additive.residuals)
        repeats = max(
            repeats, float(totals @ totals / (np.square(additive.residuals).sum() + 1e-12))
        )
    trend = _rank_correlations(X, grades) * np.sqrt(len(X) / repeats)
    slope, effect, moves, move_errors = _own_effects(X, additive, repeats)
    gradients = _gradients(gps[1].member, rows.X[rows.landmarks])[:, columns]
    clear = -ndtri(FALSE_DIRECTIONS / 2 / max(4, len(given)))

    signs, opposed = np.zeros(len(given)), np.zeros(len(given), dtype=bool)
    for sign in (1, -1):
        overall, own, sizeable = sign * trend, sign * effect, sign * slope > LEAST_SLOPE
        # How clearly the factor turns: 1 is a hint, and 2 is clear.
        back = np.where(-sign * moves > _TURN_SHARE * np.abs(moves).max(axis=0), -sign * moves, 0)
        turn_errors = (back / move_errors).max(axis=0)
        along, against = (np.maximum(way * gradients, 0).sum(axis=0) for way in (sign, -sign))
        against *= (against > _TURN_SHARE * along) * np.sqrt(len(gradients))
        turn = np.maximum(turn_errors / _TURN_ERRORS, against / _TURN_GRADIENT)
        # An own effect against the overall trend may come from correlated factors alone.
        shown = own > np.where(overall > -SUPPORTING, clear, 2 * clear)
        shown = sizeable & (shown | ((overall > clear) & (own > SUPPORTING)))
        leaning = (overall > clear) & (own > -_OPPOSING)
        signs[columns] += sign * np.select(
            [shown & (turn < 1), (shown | leaning) & (turn < 2)], [1, LEANING]
        )
        opposed[columns] |= (given[columns] == -sign) & (shown | leaning)
        opposed[columns] |= (given[columns] == sign) & (turn_errors > clear)
    return Directions(np.where(np.isnan(given), signs, given), opposed)


def _rank_correlations(X: Floats, grades: Ints) -> Floats:
    ranks = pd.DataFrame(np.column_stack([X, grades])).rank().to_numpy() - (len(X) + 1) / 2
    ranks = divide_columns(ranks, np.linalg.norm(ranks, axis=0))
    correlations: Floats = ranks[:, -1] @ ranks[:, :-1]
    return correlations


def _own_effects(
    X: Floats, model: AdditiveProbit, repeats: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each curve's mean slope, and that in standard errors; its moves, and their standard errors.

    A move is the curve's rise between two of its knots or ends.
    """
    scores = divide_columns(X - X.mean(axis=0), X.std(axis=0))
    mean = np.einsum("rj,rjs->js", scores, segments(X, model.knots)) / len(X)
    lowest, highest = np.quantile(X, [0.03, 0.97], axis=0)
    points = segments(np.vstack([lowest, model.knots.T, highest]), model.knots)
    starts, ends = np.triu_indices(len(points), 1)
    contrasts = np.concatenate([mean[None], points[ends] - points[starts]])
    sizes = np.einsum("cjs,js->cj", contrasts, model.slopes)
    variances = np.einsum("cja,jab,cjb->cj", contrasts, model.covariances, contrasts)
    errors = np.sqrt(repeats * variances.clip(0)) + 1e-9
    return sizes[0], sizes[0] / errors[0], sizes[1:], errors[1:]


def _gradients(gp: OrdinalGP, X: Floats) -> Floats:
    """The latent danger's gradient at each row, weighted by how near the row is to a cutpoint."""
    distances = np.square(gp.expansion(X) - gp.cutpoints) / (1 + gp.variance)
    near = np.exp(-distances / 2).sum(axis=1, keepdims=True) + 1e-12
    gradients: Floats = gp.expansion.gradients(X) * near / near.sum()
    return gradients
