import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from minerisk.models.baselines import BackPropagation, Forest, NaiveBayes

NETWORK = MLPClassifier((2,), "tanh", solver="lbfgs", alpha=1.0, max_iter=500, random_state=1)
PAIRS = [
    (NaiveBayes(), GaussianNB(), 1e-12),
    (BackPropagation(2, random_state=1), make_pipeline(StandardScaler(), NETWORK), 1e-3),
]


def tables(classes):
    X, y = make_classification(9000, 6, n_informative=4, n_classes=classes, random_state=0)
    return X[:200], y[:200], X[200:]


@pytest.mark.parametrize(("ours", "theirs", "tolerance"), PAIRS)
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_scikit_learns(ours, theirs, tolerance, classes):
    X, y, new = tables(classes)
    expected = theirs.fit(X, y).predict_proba(new)
    np.testing.assert_allclose(ours.fit(X, y).predict_proba(new), expected, atol=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 4])
def test_the_forest_differs_from_scikit_learns_as_another_seed_does(classes):
    X, y = make_classification(900, 6, n_informative=4, n_classes=classes, random_state=0)
    forests = [Forest(150, 0), *(RandomForestClassifier(150, random_state=k) for k in (1, 2))]
    ours, theirs, other = (own.fit(X[:500], y[:500]).predict_proba(X[500:]) for own in forests)
    assert np.abs(ours - theirs).mean() < 1.2 * np.abs(other - theirs).mean()


@pytest.mark.parametrize("baseline", [*(pair[0] for pair in PAIRS), Forest(30, random_state=1)])
def test_units_do_not_matter(baseline):
    X, y, new = tables(3)
    expected = baseline.fit(X, y).predict(new[:300])
    np.testing.assert_array_equal(baseline.fit(X * 1e-12, y).predict(new[:300] * 1e-12), expected)


@pytest.mark.filterwarnings("error")
def test_an_unfinished_network_does_not_warn():
    rng = np.random.default_rng(0)
    X, y = rng.random((400, 20)), rng.integers(4, size=400)
    assert BackPropagation(30, random_state=0).fit(X, y).score(X, y) > 0.5


def test_a_damaged_forest_ends_or_raises():
    X, y, _ = tables(2)
    forest = Forest(5, random_state=0).fit(X, y)
    nodes = len(forest.trees_.children)
    forest.trees_.children = np.random.default_rng(0).integers(nodes, size=(nodes, 2))
    assert forest.predict(X).shape == y.shape
    forest.trees_.children += nodes
    with pytest.raises(IndexError):
        forest.predict(X)
