"""Intervals for rates, and tests of whether two methods differ."""

import numpy as np
from scipy.special import ndtri, stdtrit

from minerisk.evaluation.results import Rate
from minerisk.grading.skill import mean_variance
from minerisk.utils.array_types import Bools, Floats, Ints

TRAINING_NOISE = 1.5
"""Test rows alone understate the variance of a gap in accuracy, because the training rows are a
sample too, and folds share them. This factor allows for that; benchmarks/honesty.py measures it."""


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


def lead_p_values(hits: Bools, rows: Ints, clusters: Ints, best: int) -> Floats:
    """For each method, the chance of trailing the best this far if all methods were equal.

    ``hits`` is methods x predictions, all of the same ``rows``. Each gap gets McNemar's test,
    summed by cluster, with repeats of a site counted once. Tukey's range of all the methods allows
    for the best having been picked afterwards.
    """
    from scipy.stats import studentized_range

    gaps, sites = zip(*(by_site(1.0 * hits[best] - own, rows) for own in hits), strict=True)
    totals = np.array([np.bincount(clusters[sites[0]], gap) for gap in gaps])
    errors = np.sqrt(TRAINING_NOISE * np.square(totals).sum(axis=1))
    ranges = np.sqrt(2) * np.abs(totals.sum(axis=1)) / errors.clip(min=1e-12)
    p_values: Floats = studentized_range.sf(ranges, max(2, len(hits)), np.inf)
    return p_values
