"""How much a model relies on each factor, measured on rows that it did not learn from."""

import numpy as np

from minerisk.grading.fitted import FittedGrader
from minerisk.grading.skill import ranked_probability_score
from minerisk.utils.array_types import Floats, Ints

MOST_CELLS = 20_000
"""The most shuffled cells that one fold tries, over all its factors."""


def permutation_importance(grader: FittedGrader, sites: Floats, truth: Ints, seed: int) -> Floats:
    """The rise in RPS when each factor in turn is shuffled among the sites."""
    rng = np.random.default_rng(seed)
    count = min(max(200, MOST_CELLS // sites.shape[1]), 3 * len(sites))
    chosen = np.resize(rng.permutation(len(sites)), count)
    sites, truth = sites[chosen], truth[chosen]
    baseline = ranked_probability_score(grader.probabilities(sites), truth).mean()
    losses = np.empty(sites.shape[1])
    for j in range(sites.shape[1]):
        shuffled = sites.copy()
        shuffled[:, j] = rng.permutation(sites[:, j])
        losses[j] = ranked_probability_score(grader.probabilities(shuffled), truth).mean()
    return losses - float(baseline)
