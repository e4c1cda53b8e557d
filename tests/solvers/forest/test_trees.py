import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from minerisk.solvers.forest.tree_builder import grow
from minerisk.solvers.forest.trees import random_forest

TARGETS = np.array([[-1.0, -1], [1, -1], [1, 1]])


@pytest.mark.parametrize("seed", range(5))
def test_the_first_split_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    bins, counts = rng.integers(0, 200, (4, 150), dtype=np.uint16), rng.integers(1, 4, 150) * 1.0
    classes = np.digitize(bins[seed % 4] + 40 * rng.normal(size=150), [70, 130])
    nodes, totals = np.zeros((300, 6), np.intp), np.zeros((300, 3))
    size = grow(
        bins,
        200,
        classes,
        TARGETS,
        np.arange(150),
        counts,
        rng.random(9),
        4,
        1.0,
        np.zeros(4),
        nodes,
        totals,
    )
    theirs = DecisionTreeRegressor(max_depth=1).fit(bins.T, TARGETS[classes], counts).tree_
    assert (nodes[0, 0], nodes[0, 1:3].mean()) == (theirs.feature[0], theirs.threshold[0])
    leaves = totals[:size][nodes[:size, 3] == 0]
    assert (np.count_nonzero(leaves, axis=1) == 1).all()
    np.testing.assert_array_equal(leaves.sum(axis=0), np.bincount(classes, counts))


def test_left_out_votes_know_nothing_of_their_own_row():
    rng = np.random.default_rng(0)
    X, classes = rng.normal(size=(600, 3)), rng.integers(0, 3, 600)
    forest, votes = random_forest(X, classes, TARGETS, 64, slice(None), 0, np.zeros(3))
    assert (forest(X).argmax(axis=1) == classes).mean() > 0.9
    assert (votes.argmax(axis=1) == classes).mean() == pytest.approx(1 / 3, abs=0.06)
