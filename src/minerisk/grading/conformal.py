"""Conformal thresholds for the action grade, and the miss rates that they promise."""

from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.special import betainc, betaincinv, expit, logit

from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.groups import codes
from minerisk.utils.running_sums import running_sums

_ROUNDING = 1e-9
_NEVER = 2.0


class Promise(BaseModel):
    """What the action grade promises for new sites of one hazardous grade."""

    grade: str
    rows: int
    """The held-out sites of this grade that set its threshold."""
    groups: int | None = None
    """How many independent groups those sites form. None in a model of format 1."""
    rate: float
    """The share under-graded on average: the rate asked for, or more if groups are too few."""
    upper: float
    """The share that this one model exceeds with a chance of at most 5%."""


def exceedance(probabilities: Floats) -> Floats:
    """For each grade, the probability of that grade or a worse one."""
    return running_sums(probabilities[:, ::-1])[:, ::-1]


def likeliest(probabilities: Floats) -> Ints:
    """The most probable grade. Equal probabilities go to the more dangerous one."""
    best = probabilities >= probabilities.max(axis=1, keepdims=True) - _ROUNDING
    grades: Ints = probabilities.shape[1] - 1 - best[:, ::-1].argmax(axis=1)
    return grades


def actions(probabilities: Floats, cuts: Floats) -> Ints:
    """The highest grade whose threshold is reached.

    The threshold of grade k is capped at 1 / (k + 1). If k is the likeliest or the median grade,
    P(grade >= k) is at least that, so the action grade is never below either of them.
    """
    grades = np.arange(len(cuts))
    caps = 1 / (grades + 1) - _ROUNDING
    reached = exceedance(probabilities) >= np.minimum(cuts * (1 - _ROUNDING), caps)
    highest: Ints = (reached * grades).max(axis=1)
    return highest


def calibrate(
    probabilities: Floats,
    truth: Ints,
    groups: Ints,
    shares: Floats,
    labels: list[str],
    rates: Floats,
) -> tuple[Floats, list[Promise]]:
    """The thresholds (rates x grades) that held-out sites give, and the promises of ``rates[0]``.

    A site gets at least grade k when P(grade >= k) reaches the threshold of k. A new site is
    equally likely to fall in any of the n + 1 gaps between n independent sites of its grade, so
    the r-th lowest misses r / (n + 1). If d sites of a group are worth only one (the design
    effect), the rank is found among n / d sets of d sites, and the middle of that set is taken.
    A grade without held-out sites is given when it is likelier than its ``shares`` in training.
    """
    tails, usual = exceedance(probabilities), exceedance(shares[None])[0]
    cuts = np.tile(np.where(shares > 0, usual, _NEVER), (len(rates), 1))
    cuts[:, 0] = 0
    promises = [Promise(grade=label, rows=0, groups=0, rate=1, upper=1) for label in labels]
    for k in np.unique(truth[truth > 0]):
        own = np.flatnonzero(truth == k)
        own = own[np.argsort(tails[own, k], kind="stable")]
        members, ranks = codes(groups[own]), np.arange(1.0, len(own) + 1)
        effect = design_effect(ranks, members)
        wanted = rates * (len(own) + effect) - (effect - 1) / 2
        log_odds = logit(tails[own, k].clip(1e-300, 1 - _ROUNDING))
        cuts[:, k] = expit(np.interp(wanted, ranks, log_odds))
        count = int(members.max()) + 1
        rate = max(rates[0], 1 / (count + 1))
        upper = max(rate, _bound(rate, min(count, len(own) / effect)))
        promises[k] = Promise(grade=labels[k], rows=len(own), groups=count, rate=rate, upper=upper)
    return cuts, promises[1:]


def design_effect(values: Floats, groups: Ints) -> float:
    """How many rows are worth one independent row. ``groups`` are numbered 0, 1, 2, ...

    This is Kish's formula, with the correlation within groups from a one-way analysis of variance.
    Where that cannot be estimated, the rows of a group are taken to be all alike.
    """
    rows, sizes = len(values), np.bincount(groups).astype(float)
    typical_size = float(sizes @ sizes) / rows
    if len(sizes) in (1, rows) or not np.ptp(values):
        return typical_size
    means = np.bincount(groups, values) / sizes
    within = np.square(values - means[groups]).sum() / (rows - len(sizes))
    between = sizes @ np.square(means - values.mean()) / (len(sizes) - 1)
    size = (rows - typical_size) / (len(sizes) - 1)
    correlation = (between - within) / (between + (size - 1) * within)
    return 1 + (typical_size - 1) * max(0.0, float(correlation))


def chance_of_missing(promise: Promise, missed: float, sites: float) -> float:
    """The chance that a sound model misses at least this many of so many independent new sites.

    This is a beta-binomial tail: both the past sites and the new ones are samples.
    """
    # The bound falls as the past sites grow in number, so it tells how many they were worth.
    counts = np.geomspace(1, 1e8, 400)
    count = counts[np.abs(_bound(promise.rate, counts) - promise.upper).argmin()]
    true_rates = _bound(promise.rate, count, (np.arange(500) + 0.5) / 500)
    return float(betainc(missed, sites - missed + 1, true_rates).mean()) if missed else 1.0


def _bound(rate: float, count: Any, level: Any = 0.95) -> Any:
    """The share missed by the r-th lowest of n independent sites follows Beta(r, n + 1 - r)."""
    rank = np.clip(rate * (count + 1), 1, count)
    return betaincinv(rank, count + 1 - rank, level)
