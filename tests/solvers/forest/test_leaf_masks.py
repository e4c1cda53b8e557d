import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from minerisk.solvers.forest.leaf_masks import leaf_masks
from minerisk.solvers.forest.trees import Tree, Trees


def as_trees(forest):
    grown = [estimator.tree_ for estimator in forest.estimators_]
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in grown]
    pairs = zip(grown, children, strict=True)
    return Trees.of([Tree(t.feature, t.threshold, own, t.value[:, 0]) for t, own in pairs])


@pytest.mark.parametrize("leaves", [2, 63, 64, 65, 128, 129, None])
def test_the_votes_are_scikit_learns(leaves):
    rng = np.random.default_rng(0)
    X, classes = rng.integers(0, 20, (700, 4)) * 1.0, rng.integers(0, 3, 700)
    forest = RandomForestClassifier(20, max_leaf_nodes=leaves, random_state=0).fit(X, classes)
    new = rng.integers(-2, 44, (2000, 4)) / 2  # Half of these values lie on a threshold.
    trees, theirs = as_trees(forest), forest.predict_proba(new)
    masked = sum(group(new) for group in leaf_masks(trees)).T / 20
    for votes in (masked, trees(new)):
        np.testing.assert_allclose(votes, theirs, atol=1e-12)


def test_trees_without_a_split():
    forest = RandomForestClassifier(3, min_samples_leaf=9, bootstrap=False)
    trees = as_trees(forest.fit(np.arange(4.0)[:, None], [0, 1, 1, 1]))
    np.testing.assert_allclose(trees(np.zeros((2000, 1))), [[0.25, 0.75]] * 2000)
