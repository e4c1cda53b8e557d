"""Surveys of one site that share no name and no value, but lie close together."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from minerisk.audit.dependence.near_duplicates import EMPTY, scaled_points, without_chains
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.groups import codes, identical_rows, join
from minerisk.utils.parallel import usable_cores

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _NEIGHBOURS = 24, 10_000, 12, 32
_FEWEST_SETS = 8
_FEWER = 0.9
_SEPARATE = 0.3
"""The silhouette that 70% of the rows must reach for the inputs alone to show the sets."""
_SMALL_GAIN, _LARGE_GAIN = 0.1, 0.25
_CHANGING = 2
"""An input changes between surveys if neighbours differ this much more in it than in others."""


class _Neighbours(NamedTuple):
    distances: Floats
    rows: Ints


def with_alike_sets(groups: Ints, X: pd.DataFrame, y: Ints) -> Ints:
    """These groups, joined by the table's alike sets if many of those are parted."""
    sets = _alike_sets(X, y)
    joined = groups if sets is None else join(groups, sets)
    return joined if _FEWEST_SETS <= joined.max() + 1 < _FEWER * (groups.max() + 1) else groups


def _alike_sets(X: pd.DataFrame, y: Ints) -> Ints | None:
    """A number for each row, if the table falls into small sets that would flatter a score.

    The inputs alone make the sets. The grades only show whether the sets matter.
    """
    numbers = X.select_dtypes("float")
    if numbers.shape[1] < 2 or not _FEWEST_ROWS <= len(X) <= _MOST_ROWS:
        return None
    identical = identical_rows(numbers)
    distinct = np.unique(identical, return_index=True)[1]
    points = scaled_points(numbers, distinct)[:, :_MOST_COLUMNS]
    if len(points) < _FEWEST_ROWS or points.shape[1] < 2:
        return None
    empty = points == EMPTY
    points = np.where(empty, np.nanmedian(np.where(empty, np.nan, points), axis=0), points)
    near = _neighbours(points)
    steps = np.abs(points - points[near.rows[:, 0]]).mean(axis=0)
    steady = steps <= _CHANGING * np.median(steps)
    if not steady.all() and steady.sum() > 2 and _is_fine(points[:, steady]):
        near = _neighbours(points[:, steady])
    sets = _sets(near)
    return codes(sets[identical]) if _are_surveys(sets, near, y[distinct]) else None


def _neighbours(points: Floats) -> _Neighbours:
    ranks = range(2, min(_NEIGHBOURS, len(points) // 3) + 2)
    distances, rows = KDTree(points, leafsize=128).query(points, ranks, workers=usable_cores())
    return _Neighbours(distances + 1e-9, rows)


def _is_fine(points: Floats) -> bool:
    """Whether the columns are measurements. Rows of equal ratings are no surveys of one site."""
    return all(len(np.unique(column)) >= _FEWEST_ROWS for column in points.T)


def _sets(near: _Neighbours) -> Ints:
    """Link two rows if each lies before the widest gap among the other's neighbours."""
    gaps = np.diff(np.log(near.distances))
    # By chance alone, the gaps between the first few neighbours are the widest.
    last = (gaps * np.sqrt(1 + np.arange(gaps.shape[1]))).argmax(axis=1)
    reach = near.distances[np.arange(len(last)), last]
    linked = near.distances <= np.minimum(reach[:, None], reach[near.rows])
    return without_chains(
        len(last), linked.nonzero()[0], near.rows[linked], near.distances[linked], _NEIGHBOURS
    )


def _are_surveys(sets: Ints, near: _Neighbours, y: Ints) -> bool:
    """Whether a row's own set tells its grade much better than the nearest other set does."""
    rows, own = np.arange(len(y)), sets[near.rows] == sets[:, None]
    outside = own.argmin(axis=1)
    wrong_inside, wrong_outside = y[near.rows[:, 0]] != y, y[near.rows[rows, outside]] != y
    gain = wrong_outside.mean() - wrong_inside.mean()
    count = sets.max() + 1
    # The rows of one set are one piece of evidence.
    error = np.sqrt((np.bincount(sets, 1.0 * wrong_outside - wrong_inside) ** 2).sum()) / len(y)
    if count < _FEWEST_SETS or gain < max(_SMALL_GAIN, 1.5 * error):
        return False
    within = (near.distances * own).sum(axis=1) / own.sum(axis=1).clip(min=1)
    silhouettes = own.any(axis=1) * (1 - within / near.distances[rows, outside])
    if np.quantile(silhouettes, 0.3) >= _SEPARATE:
        return True
    return bool(gain >= max(_LARGE_GAIN, 3 * error, 2 * wrong_inside.mean()))
