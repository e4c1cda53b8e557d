"""Intervals for rates, and tests of whether two methods differ."""

import numpy as np
from scipy.special import bdtr, ndtri, stdtr, stdtrit

from minerisk.evaluation.results import Rate
from minerisk.grading.skill import mean_variance
from minerisk.utils.array_types import Bools, Floats, Ints


def by_site(values: Floats | Bools, rows: Ints) -> tuple[Floats, Ints]:
    """Each distinct site's mean over repeats, and its row."""
    counts = np.bincount(rows)
    sites = np.flatnonzero(counts)
    return np.bincount(rows, values)[sites] / counts[sites], sites


def rate(hits: Bools, rows: Ints, clusters: Ints, most_rows: int | None = None) -> Rate:
    """Wilson's 95% interval, for as many independent sites as the evidence is worth.

    Repeats of a site count once. Sites of one cluster count for less as far as they err together.
    """
    means, sites = by_site(hits, rows)
    share, count = float(hits.mean()), min(len(sites), most_rows or len(sites))
    variance, independent = mean_variance(means, clusters[sites])
    worth, z = float(count), float(ndtri(0.975))
    if independent < len(sites):
        spread = share * (1 - share) / variance if variance > 1e-18 else independent
        worth = min(count, max(independent, spread))
        z = float(stdtrit(max(2, independent - 1), 0.975))
    pull = z * z / worth
    middle = (share + pull / 2) / (1 + pull)
    half = z * np.sqrt((share * (1 - share) + pull / 4) / worth) / (1 + pull)
    low, high = np.clip([middle - half, middle + half], [0, share], [share, 1])
    return Rate(estimate=share, low=low, high=high, rows=count)


def difference_p_value(first: list[Bools], second: list[Bools], test_per_train: float) -> float:
    """Two-tailed, from two methods' hits on each of the same test sets.

    Folds share training rows, so the t-test's variance is widened as Nadeau and Bengio propose.
    A single test set gets McNemar's exact test.
    """
    if len(first) == 1:
        wins, losses = int((first[0] & ~second[0]).sum()), int((second[0] & ~first[0]).sum())
        return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    gaps = np.array([a.mean() - b.mean() for a, b in zip(first, second, strict=True)])
    error = np.sqrt(gaps.var(ddof=1) * (1 / len(gaps) + test_per_train))
    return 2 * float(stdtr(len(gaps) - 1, -abs(gaps.mean()) / max(error, 1e-12)))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """Allow for having made several comparisons."""
    adjusted, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[name]))
        adjusted[name] = highest
    return adjusted
