import numpy as np
import pytest
from sklearn.svm import SVC

from minerisk import InputError, LSSVMClassifier, SVMClassifier
from minerisk.models.svm import lssvm, svm


@pytest.fixture
def sites():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [70, 35, 15])
    return rng.normal(size=(120, 3)) + y[:, None], y, rng.integers(0, 4, 120)


@pytest.mark.parametrize("exact_rows", [3000, 20])
@pytest.mark.parametrize("class_weight", [None, "balanced", {2: 7.0, 0: 0.5}])
def test_weights_give_the_margins_of_svc(sites, class_weight, exact_rows, monkeypatch):
    monkeypatch.setattr(svm, "EXACT_ROWS", exact_rows)
    X, y, weights = sites
    options = {"C": 3, "gamma": 0.4, "class_weight": class_weight}
    ours = SVMClassifier(**options).fit(X, y, weights + 0.5)
    theirs = SVC(decision_function_shape="ovo", **options).fit(X, y, weights + 0.5)
    np.testing.assert_allclose(ours.pairwise_decision(X), theirs.decision_function(X), atol=0.01)


@pytest.mark.parametrize("kind", [SVMClassifier, LSSVMClassifier])
def test_a_weight_counts_as_that_many_rows(sites, kind):
    X, y, weights = sites
    weighted, repeated = (
        kind().fit(X, y, weights),
        kind().fit(X.repeat(weights, 0), y.repeat(weights)),
    )
    np.testing.assert_allclose(weighted.decision_function(X), repeated.decision_function(X), 1e-5)


def test_a_low_rank_fit_takes_weights_too(sites, monkeypatch):
    X, y, weights = sites
    exact = LSSVMClassifier(class_weight="balanced").fit(X, y, weights)
    monkeypatch.setattr(lssvm, "EXACT_ROWS", 20)
    low_rank = LSSVMClassifier(class_weight="balanced").fit(X, y, weights)
    np.testing.assert_allclose(low_rank.decision_function(X), exact.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("kind", [SVMClassifier, LSSVMClassifier])
def test_bad_weights_are_refused_by_name(sites, kind):
    X, y, weights = sites
    for bad in (weights - 1, weights[1:], 0 * weights):
        with pytest.raises(InputError, match="sample_weight"):
            kind().fit(X, y, bad)
    for bad in ("equal", {0: -1}):
        with pytest.raises(InputError, match="class_weight"):
            kind(class_weight=bad).fit(X, y)
