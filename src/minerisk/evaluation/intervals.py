"""Intervals for rates, and tests of a model's promise and of one method's lead over others."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from minerisk.evaluation.results import PromiseStatus, Rate
from minerisk.grading.conformal import Promise, chance_of_missing
from minerisk.grading.skill import Skill, mean_variance
from minerisk.utils.array_types import Bools, Floats, Ints

SIGNIFICANCE = 0.05
_Z = float(ndtri(0.975))


def by_site(values: Floats | Bools, rows: Ints) -> tuple[Floats, Ints]:
    """Each distinct site's mean over repeats, and its row."""
    counts = np.bincount(rows)
    sites = np.flatnonzero(counts)
    return np.bincount(rows, values)[sites] / counts[sites], sites


def effective_sites(hits: Bools, rows: Ints, clusters: Ints, most_rows: int | None = None) -> float:
    """How many independent sites the evidence is worth, as Korn and Graubard count them.

    Repeats of a site count once. Sites of one cluster count for less as far as they err together.
    """
    means, sites = by_site(hits, rows)
    share, count = float(hits.mean()), min(len(sites), most_rows or len(sites))
    variance, independent = mean_variance(means, clusters[sites])
    if independent == len(sites):
        return count
    spread = share * (1 - share) / variance if variance > 1e-18 else independent
    t = float(stdtrit(max(2, independent - 1), 0.975))
    return min(count, max(independent, spread)) * (_Z / t) ** 2


def rate(hits: Bools, rows: Ints, clusters: Ints, most_rows: int | None = None) -> Rate:
    """Wilson's 95% interval, for as many independent sites as the evidence is worth."""
    share, count = float(hits.mean()), int(np.count_nonzero(np.bincount(rows)))
    pull = _Z**2 / effective_sites(hits, rows, clusters, most_rows)
    middle = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    low, high = np.clip([middle - half, middle + half], [0, share], [share, 1])
    return Rate(estimate=share, low=low, high=high, rows=min(count, most_rows or count))


def promise_statuses(
    promises: Sequence[Promise], truth: Ints, action: Ints, clusters: Ints
) -> dict[str, PromiseStatus]:
    """What new sites say of the promise of each grade from 1 up.

    It holds if the whole interval of the missed share lies within the model's bound. It is broken
    if a sound model would miss so many with a chance under 5%, shared among the grades.
    """
    found: dict[str, PromiseStatus] = {}
    level = SIGNIFICANCE / max(1, sum(bool(promise.rows) for promise in promises))
    for grade, promise in enumerate(promises, 1):
        rows = np.flatnonzero(truth == grade)
        found[promise.grade] = "too few to tell" if promise.rows else "no promise"
        if promise.rows and len(rows):
            missed = action[rows] < grade
            sites = effective_sites(missed, rows, clusters)
            if rate(missed, rows, clusters).high <= promise.upper:
                found[promise.grade] = "holds"
            elif chance_of_missing(promise, missed.mean() * sites, sites) < level:
                found[promise.grade] = "broken"
    return found


def overlap_factor(splits: int, skill: Skill) -> float:
    """How far to widen the variance of a gap in accuracy, because folds train on each other's rows.

    Models that learn little change most from fold to fold, which can double the variance.
    benchmarks/honesty.py measures the false leads that these factors leave.
    """
    return 1.0 if splits == 1 else 1.25 if skill == "clear" else 2.0


def lead_p_values(hits: Bools, rows: Ints, clusters: Ints, best: int, overlap: float) -> Floats:
    """For each method, the chance of trailing the best this far if all methods were equal.

    ``hits`` is methods x predictions, all of the same ``rows``. Each gap gets McNemar's test,
    summed by cluster, with repeats of a site counted once. Tukey's range of all the methods allows
    for the best having been picked afterwards.
    """
    from scipy.stats import studentized_range

    gaps, sites = zip(*(by_site(1.0 * hits[best] - own, rows) for own in hits), strict=True)
    totals = np.array([np.bincount(clusters[sites[0]], gap) for gap in gaps])
    errors = np.sqrt(overlap * np.square(totals).sum(axis=1))
    ranges = np.sqrt(2) * np.abs(totals.sum(axis=1)) / errors.clip(min=1e-12)
    p_values: Floats = studentized_range.sf(ranges, max(2, len(hits)), np.inf)
    return p_values
