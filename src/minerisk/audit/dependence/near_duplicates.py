"""Rows that describe the same case twice, exactly or with small changes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.groups import codes, components, identical_rows

EMPTY = -1000.0
"""Where an empty cell lies on the common scale."""
_TOLERANCES = 0.12 * 0.8 ** np.arange(40)
"""Differences that may count as a small change, on the scale of ``_common_scale``."""
_OVER_CHANCE = 4
_FAR_NEIGHBOUR, _CLOSER_BY = 25, 6
"""Near-duplicates are 6 times closer than a typical row is to its 25th neighbour."""
_COARSE = 0.75
_FALSE_COPIES, _LOCAL_CASES = 0.05, 12
"""The share of the rows taken for copies that may be chance neighbours, and how many past cases
show how crowded a row's surroundings are."""
_SAMPLE = 5_000
_SEARCHED_COLUMNS = 12
_NEIGHBOURS = 4
_MERGED_SHARE, _SLIP_COLUMNS = 0.2, 6
"""A small table with this share of near-duplicates and this many columns was copied from
several sources, so one column of a pair may differ freely, as after a slip in copying."""

_Pairs = tuple[Ints, Ints, Floats]
"""First rows, second rows and their distances."""


def near_duplicate_groups(X: pd.DataFrame, identical: Ints) -> Ints:
    """A number for each row, shared by identical rows and by rows that are nearly so.

    Two rows are near when every input is within a tolerance. The tolerance narrows until such
    pairs are far commoner than with each column shuffled by itself: in a table with few or
    coarse columns, closeness proves nothing. ``identical`` numbers rows by first appearance.
    """
    distinct = np.unique(identical, return_index=True)[1]
    points = scaled_points(X, distinct)
    if min(points.shape) < 2:
        return identical
    first, second, distance = map(np.concatenate, zip(*_near_pairs(points), strict=True))
    largest = min(max(len(points) // 20, 10), 50)
    return codes(without_chains(len(points), first, second, distance, largest)[identical])


def near_past_cases(past: Floats, new: Floats, exact: bool = False) -> Bools:
    """Which new rows repeat a past case, exactly or, unless ``exact``, with small changes.

    None does if the inputs are so coarse that most made-up rows would equal a past case too.
    """
    made_up = np.random.default_rng(0).permuted(past, axis=0)
    if _share_groups(identical_rows(np.vstack([past, made_up])), len(past)).mean() > _COARSE:
        return np.zeros(len(new), dtype=bool)
    both = pd.DataFrame(np.vstack([past, new]))
    identical = identical_rows(both)
    copies = _share_groups(identical, len(past))
    if exact:
        return copies
    near = _share_groups(near_duplicate_groups(both, identical), len(past)) & ~copies
    if not near.any():
        return copies
    points = scaled_points(both, np.arange(len(both)))
    distinct = np.unique(identical[: len(past)], return_index=True)[1]
    chances = np.where(copies, 0.0, 1.0)
    chances[near] = _chance_of_neighbour(points[distinct], points[len(past) :][near])
    # The Benjamini-Hochberg procedure.
    ranked = np.sort(chances)
    passed = ranked <= _FALSE_COPIES * np.arange(1, len(new) + 1) / len(new)
    seen: Bools = chances <= ranked[passed].max(initial=0)
    return seen


def _chance_of_neighbour(past: Floats, new: Floats) -> Floats:
    """How likely an unrelated site is to lie as near to a past case as each new row does.

    The cases within a distance grow as a power of it. That power is the intrinsic dimension.
    """
    far = min(_LOCAL_CASES, len(past) - 1)
    if far < 4:
        return np.zeros(len(new))
    tree = _tree(past)
    inner, outer = tree.query(past, [far // 2 + 1, far + 1])[0].T
    dimension = np.log(far / (far // 2)) / max(np.median(np.log(outer / inner)), 1e-9)
    nearest, farthest = tree.query(new, [1, far])[0].T
    chances: Floats = far * (nearest / farthest) ** min(dimension, past.shape[1])
    return chances


def _share_groups(groups: Ints, first: int) -> Bools:
    """Which of the later rows are in a group with one of the ``first`` rows."""
    return np.isin(groups[first:], groups[:first])


def scaled_points(X: pd.DataFrame, rows: Ints) -> Floats:
    """The rows on one scale for all columns, the most varied column first."""
    variety = X.iloc[rows[:: len(rows) // _SAMPLE + 1]].nunique(dropna=False)
    names = variety[variety > 1].sort_values(ascending=False, kind="stable").index
    points = np.empty((len(rows), len(names)))
    for position, name in enumerate(names):
        column = X[name].iloc[rows]
        numeric = pd.api.types.is_float_dtype(column)
        points[:, position] = _common_scale(column.to_numpy()) if numeric else codes(column)
    return points


def _common_scale(values: Floats) -> Floats:
    """A scale whose unit is at most an interquartile range. Empty cells lie far off.

    Amounts are compared by their ratio, so that a long tail does not crush the small ones.
    """
    known = values[~np.isnan(values)]
    quartiles = np.percentile(known[:: len(known) // _SAMPLE + 1], [25, 50, 75])
    low, middle, high = quartiles
    if known.min() >= 0 and middle > 0 and high > low:
        offset = middle / 10
        scaled = np.log(values + offset) / min(np.log((high + offset) / (low + offset)), 1.0)
    else:
        scaled = np.arcsinh((values - middle) / (high - low or np.abs(known - middle).mean() or 1))
    placed: Floats = np.nan_to_num(scaled, copy=False, nan=EMPTY)
    return placed


def _near_pairs(points: Floats) -> Iterator[_Pairs]:
    rows, width = points.shape
    searched = points[:, :_SEARCHED_COLUMNS]
    by_chance = _nearest(_tree(np.random.default_rng(0).permuted(searched, axis=0)))
    tree = _tree(searched)
    radius = _tolerance(_nearest(tree), by_chance, _far_neighbour_distance(tree) / _CLOSER_BY)
    pairs = _checked(points, *_candidates(tree, radius), radius, slips=0)
    yield pairs
    merged = rows <= _SAMPLE and len(np.unique(pairs[0])) >= _MERGED_SHARE * rows
    if merged and width >= _SLIP_COLUMNS:
        for left_out in range(searched.shape[1]):
            tree = _tree(np.delete(searched, left_out, axis=1))
            yield _checked(points, *_candidates(tree, radius / 2), radius / 2, slips=1)


def _tree(points: Floats) -> KDTree:
    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


def _nearest(tree: KDTree) -> Floats:
    """The sorted distances from a sample of the rows to their nearest neighbours."""
    sample = tree.data[:: tree.n // _SAMPLE + 1]
    found = tree.query(sample, k=[2], p=np.inf, distance_upper_bound=2 * _TOLERANCES[0])[0]
    return np.sort(found.ravel())


def _far_neighbour_distance(tree: KDTree) -> float:
    """From a typical row to its 25th neighbour. Related columns bring all rows close together."""
    sample, enough = tree.data[:: tree.n // 200 + 1], _CLOSER_BY * _TOLERANCES[0]
    return float(
        np.median(tree.query(sample, [_FAR_NEIGHBOUR], p=np.inf, distance_upper_bound=enough)[0])
    )


def _tolerance(observed: Floats, by_chance: Floats, widest: float) -> float:
    """The widest tolerance at which rows meet far more often than by chance; 0 if none does."""
    met, expected = np.searchsorted(observed, _TOLERANCES), np.searchsorted(by_chance, _TOLERANCES)
    never_by_chance = (met > 0) & (by_chance[0] >= 2 * _TOLERANCES)
    significant = never_by_chance | (met >= _OVER_CHANCE * (expected + 2))
    return float(_TOLERANCES[significant].clip(max=widest).max(initial=0))


def _candidates(tree: KDTree, radius: float) -> tuple[Ints, Ints]:
    """Each row's few nearest neighbours inside the radius."""
    if not radius:
        return tree.indices[:0], tree.indices[:0]
    points, firsts, seconds = tree.data, [], []
    # Rows that are neighbours in the tree are asked about together, which keeps the cache warm.
    for rows in np.array_split(tree.indices, len(points) // 50_000 + 1):
        found = tree.query(points[rows], k=_NEIGHBOURS, p=np.inf, distance_upper_bound=radius)[1]
        real = (found < len(points)) & (found != rows[:, None])
        firsts.append(rows[real.nonzero()[0]])
        seconds.append(found[real])
    return np.concatenate(firsts), np.concatenate(seconds)


def _checked(points: Floats, first: Ints, second: Ints, radius: float, slips: int) -> _Pairs:
    """The pairs that are inside the radius in every column but ``slips`` of them."""
    distance = np.zeros(len(first))
    outside = np.zeros(len(first), dtype=np.int32)
    for column in points.T:
        gap = np.abs(column[first] - column[second])
        outside += gap >= radius
        np.maximum(distance, gap, out=distance)
    near = outside <= slips
    return first[near], second[near], distance[near]


def without_chains(rows: int, first: Ints, second: Ints, distance: Floats, largest: int) -> Ints:
    """Group linked rows. Where small steps add up to a long chain, cut its longer links."""
    while True:
        group = components(rows, first, second)
        chained = (np.bincount(group) > largest)[group[first]]
        if not chained.any():
            return group
        kept = ~chained | (distance < np.quantile(distance[chained], 0.6))
        first, second, distance = first[kept], second[kept], distance[kept]
