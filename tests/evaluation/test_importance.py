from types import SimpleNamespace

import numpy as np
from scipy.special import expit

from minerisk.evaluation.importance import MOST_FACTORS, permutation_importance


def test_a_wide_table_keeps_the_factors_that_matter_even_if_they_rarely_vary():
    rng, graded = np.random.default_rng(0), []
    sites = rng.normal(size=(300, 200))
    sites[:, 7], sites[::9, 3] = np.arange(300) % 30 == 0, np.nan

    def probabilities(rows):
        graded.append(len(rows))
        rows = np.nan_to_num(rows)
        chance = expit(2 * rows[:, 3] + 8 * rows[:, 7] + rows[:, 150] + rows.mean(axis=1) - 2)
        return np.column_stack([1 - chance, chance])

    truth = 1 * (rng.random(300) < probabilities(sites)[:, 1])
    losses = permutation_importance(
        SimpleNamespace(probabilities=probabilities), sites, truth, 0, 5
    )
    assert set(np.argsort(losses)[-3:]) == {3, 7, 150}
    assert np.count_nonzero(losses) == MOST_FACTORS
    assert sum(graded) < 7000
