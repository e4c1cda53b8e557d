"""How much a model relies on each factor, measured on rows that it did not learn from."""

import numpy as np

from minerisk.grading.fitted import FittedGrader
from minerisk.grading.skill import ranked_probability_score
from minerisk.utils.array_types import Floats, Ints

MOST_ROWS, WIDE_ROWS = 10_000, 4500
"""The most shuffled rows that one fold grades: usually, and in a wide table."""
MOST_FACTORS, SCREENED_SITES = 30, 10


def permutation_importance(grader: FittedGrader, sites: Floats, truth: Ints, seed: int) -> Floats:
    """The rise in RPS when each factor in turn is shuffled among the sites.

    A wide table is first tried on a few sites. The factors that move their probabilities least are
    not tried further, and get 0.
    """
    rng, factors = np.random.default_rng(seed), np.arange(sites.shape[1])
    order, most = rng.permutation(len(sites)), MOST_ROWS

    if len(factors) > MOST_FACTORS:
        few = sites[order[:SCREENED_SITES]]
        usual, moved = grader.probabilities(few), []
        for j in factors:
            # Both ends are tried, so that a factor is not passed over because it rarely varies.
            ends = np.sort(sites[:, j])[[0, max(0, np.isfinite(sites[:, j]).sum() - 1)]]
            changed = few.copy()
            changed[:, j] = np.resize(ends, len(few))
            moved.append(np.abs(grader.probabilities(changed) - usual).sum())
        factors, most = np.argsort(moved, kind="stable")[-MOST_FACTORS:], WIDE_ROWS
    chosen = np.resize(order, min(most // len(factors), 3 * len(sites)))
    sites, truth, losses = sites[chosen], truth[chosen], np.zeros(sites.shape[1])
    baseline = ranked_probability_score(grader.probabilities(sites), truth).mean()
    for j in factors:
        changed = sites.copy()
        changed[:, j] = rng.permutation(sites[:, j])
        losses[j] = ranked_probability_score(grader.probabilities(changed), truth).mean() - baseline
    return losses
