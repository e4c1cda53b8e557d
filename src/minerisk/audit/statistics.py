"""The measurements behind the audit. Arrays in, numbers out."""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from minerisk.utils.array_types import Bools, Floats, Ints

DECIDING_SHARE = 0.95
_SAMPLE = 20_000
_SMALLEST_SEQUENCE = 20
_FULL_WEIGHT_ROWS = 10
"""A grade with fewer rows weighs less, so that one odd row cannot hide a deciding column."""
SLIGHT = 0.1
"""A correlation of grades below this does not flatter a score."""
_OUTLIER_SPREADS = 4.0


def rows_of_each_grade(y: Ints, most: int = 2_000) -> Ints:
    """A seeded sample that holds all the rows of rare grades."""
    rng = np.random.default_rng(0)
    return np.concatenate([rng.permutation(np.flatnonzero(y == g))[:most] for g in np.unique(y)])


def decides_grade(column: pd.Series, y: Ints) -> bool:
    """Whether a rule on this column alone gives nearly every row its grade.

    The rule cuts a number into as many ranges as there are grades, or gives each category a
    grade; an empty cell is a value of its own. It must be right for ``DECIDING_SHARE`` of the
    rows, with grades weighed equally and unweighed, on more rows than luck would explain.
    """
    numeric = pd.api.types.is_float_dtype(column)
    value, known = pd.factorize(column, sort=numeric)
    grade, grades = pd.factorize(y)
    counts = np.zeros((len(known) + 1, len(grades)))
    np.add.at(counts, (value, grade), 1)
    sizes = counts.sum(axis=0)

    def best_share(weights: Floats) -> float:
        worth = counts * weights
        right = _best_ranges(worth[:-1]) if numeric else worth[:-1].max(axis=1, initial=0).sum()
        return float((right + worth[-1].max()) / worth.sum())

    share = best_share(np.ones(len(sizes)))
    if min(share, best_share(1 / sizes.clip(min=_FULL_WEIGHT_ROWS))) < DECIDING_SHARE:
        return False
    # Compare, in nats, the labellings that are possible with those that some rule would fit.
    rows, wrong = len(y), round(len(y) * (1 - share))
    possible = gammaln(rows + 1) - gammaln(sizes + 1).sum()
    rules = (len(sizes) if numeric else len(known)) * np.log(len(sizes))
    exceptions = gammaln(rows + 1) - gammaln(wrong + 1) - gammaln(rows - wrong + 1)
    return bool(possible - rules - exceptions > np.log(1000))


def _best_ranges(worth: Floats) -> float:
    """The most that one range for each grade can collect from sorted values (rows) by grades."""
    so_far = np.vstack([np.zeros(worth.shape[1]), worth.cumsum(axis=0)])
    best = so_far.max(axis=1)
    for _ in range(worth.shape[1] - 1):
        best = (so_far + np.maximum.accumulate(best[:, None] - so_far)).max(axis=1)
    return float(best[-1])


def neighbour_correlations(X: pd.DataFrame, order: Ints) -> Floats:
    """For each numeric column, the rank correlation between each row and the next.

    A column that only rises or only falls is left out: the table was sorted by it.
    """
    if len(order) < _SMALLEST_SEQUENCE:
        return np.empty(0)
    steps = np.arange(len(order) - 1)
    if len(steps) > _SAMPLE:
        steps = np.sort(np.random.default_rng(0).choice(steps, _SAMPLE, replace=False))
    found = []
    for name in X.select_dtypes("float"):
        values = X[name].to_numpy()
        pairs = pd.DataFrame({0: values[order[steps]], 1: values[order[steps + 1]]}).dropna()
        rises, falls = (pairs[1] > pairs[0]).any(), (pairs[1] < pairs[0]).any()
        if rises and falls:
            found.append(pairs.corr("spearman").iloc[0, 1])
    return np.array(found)[np.isfinite(found)]


def grade_persistence(y: Ints, moments: Floats, places: Ints | None = None) -> float:
    """The lag-1 autocorrelation of the grades' shares from each time to the next.

    It is 0 if it is slight, or if any of 999 shuffles of the times reaches it. With ``places``,
    each place is followed by itself, about its own mean.
    """
    place = np.zeros(len(y), dtype=np.intp) if places is None else places
    shares = pd.get_dummies(y, dtype=float).groupby([place, moments]).mean()
    gaps = (shares - shares.groupby(level=0).transform("mean")).to_numpy()
    place = shares.index.get_level_values(0).to_numpy()
    follows, total = np.diff(place) == 0, (gaps**2).sum()
    if follows.sum() < _SMALLEST_SEQUENCE or total < 1e-9:
        return 0.0

    def correlation(series: Floats) -> float:
        return float((series[1:] * series[:-1]).sum(axis=1) @ follows / total)

    found, rng = correlation(gaps), np.random.default_rng(0)
    shuffles = (
        gaps[np.argsort(place + rng.random(len(gaps)) / 2)]
        for _ in range(min(999, 10**6 // len(gaps)))
    )
    by_luck = found < SLIGHT or any(correlation(each) >= found - 1e-12 for each in shuffles)
    return 0.0 if by_luck else found


def intraclass_correlation(values: pd.DataFrame, groups: Ints) -> float:
    """The share of the columns' variance that lies between the groups, less what chance gives."""
    by_group = values.groupby(groups)
    freedom = (by_group.count() - 1).clip(lower=0).sum()
    within = (((values - by_group.transform("mean")) ** 2).sum() / freedom).sum(skipna=False)
    total = values.var().sum()
    return float(np.nan_to_num(1 - within / total)) if total > 0 else 0.0


def sorted_by_grade(y: Ints) -> bool:
    """Whether each grade's rows lie in one block."""
    return bool(np.count_nonzero(np.diff(y)) < np.count_nonzero(np.bincount(y)))


def outliers(values: Floats) -> Bools:
    """Values more than four times the 10th-to-90th percentile span outside that span.

    Mine data is heavy-tailed, so a column with a long upper tail is tested on its logarithms.
    """
    known = values[~np.isnan(values)]
    if len(known) < _FULL_WEIGHT_ROWS:
        return np.zeros(len(values), dtype=bool)
    low, middle, high = np.percentile(known[:: len(known) // _SAMPLE + 1], [10, 50, 90])
    reach = _OUTLIER_SPREADS * (high - low) or np.inf
    highest = high + reach
    if low >= 0 and high - middle > 2 * (middle - low):
        base = low or np.percentile(known[known > 0], 10)
        highest = max(highest, high * min(high / base, 1e3) ** (_OUTLIER_SPREADS / 2))
    far: Bools = (values < low - reach) | (values > highest)
    return far
