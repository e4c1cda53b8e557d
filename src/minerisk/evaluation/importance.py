"""How much a model relies on each factor, measured on rows that it did not learn from."""

import numpy as np

from minerisk.grading.fitted import FittedGrader
from minerisk.grading.skill import ranked_probability_score
from minerisk.utils.array_types import Floats, Ints

MOST_ROWS = 22_000
"""The most shuffled rows that all folds together grade."""
SHUFFLES = 2
"""How often one fold tries each site, at most."""
MOST_FACTORS, SCREENED_SITES = 30, 10


def permutation_importance(
    grader: FittedGrader, sites: Floats, truth: Ints, seed: int, folds: int
) -> Floats:
    """The rise in RPS when each factor in turn is shuffled among the sites of one of the folds.

    A wide table is first tried on a few sites. The factors that move their probabilities least are
    not tried further, and get 0.
    """
    rng, factors = np.random.default_rng(seed), np.arange(sites.shape[1])
    order = rng.permutation(len(sites))

    if len(factors) > MOST_FACTORS:
        few = sites[order[:SCREENED_SITES]]
        usual, moved = grader.probabilities(few), []
        for j in factors:
            # Both ends are tried, so that a factor is not passed over because it rarely varies.
            ends = np.sort(sites[:, j])[[0, max(0, np.isfinite(sites[:, j]).sum() - 1)]]
            changed = few.copy()
            changed[:, j] = np.resize(ends, len(few))
            moved.append(np.abs(grader.probabilities(changed) - usual).sum())
        factors = np.argsort(moved, kind="stable")[-MOST_FACTORS:]
    chosen = np.resize(order, min(MOST_ROWS // folds // len(factors), SHUFFLES * len(sites)))
    sites, truth, losses = sites[chosen], truth[chosen], np.zeros(sites.shape[1])
    trials = np.tile(sites, (1 + len(factors), 1, 1))
    for trial, j in zip(trials[1:], factors, strict=True):
        trial[:, j] = rng.permutation(sites[:, j])
    chances = grader.probabilities(trials.reshape(-1, sites.shape[1]))
    errors = ranked_probability_score(chances, np.tile(truth, len(trials)))
    baseline, *shuffled = errors.reshape(len(trials), -1).mean(axis=1)
    losses[factors] = shuffled - baseline
    return losses
