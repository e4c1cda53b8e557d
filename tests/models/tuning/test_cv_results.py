import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from minerisk import (
    DifferentialEvolution,
    GridSearch,
    InputError,
    LSSVMClassifier,
    SVMClassifier,
    TunedClassifier,
)

SPACE = {"C": [0.01, 1.0, 30.0], "gamma": [0.05, 8.0]}
FOLDS = StratifiedKFold(3)


@pytest.fixture
def sites():
    y = np.repeat([0, 1, 2], [50, 25, 12])
    return np.random.default_rng(0).normal(size=(87, 2)) + y[:, None], y


@pytest.mark.slow
@pytest.mark.parametrize("scoring", [None, "balanced_accuracy", "matthews_corrcoef"])
@pytest.mark.parametrize(
    "estimator", [SVMClassifier(), LSSVMClassifier(), SVMClassifier(class_weight="balanced")]
)
def test_the_results_are_those_of_scikit_learns_search(sites, estimator, scoring):
    ours = TunedClassifier(estimator, GridSearch(), SPACE, FOLDS, scoring=scoring).fit(*sites)
    theirs = GridSearchCV(estimator, SPACE, cv=FOLDS, scoring=scoring).fit(*sites)
    tables = [
        pd.DataFrame(each.cv_results_).filter(regex="param_|_score").astype(float)
        for each in (ours, theirs)
    ]
    own, peer = (t.sort_values(["param_C", "param_gamma"], ignore_index=True) for t in tables)
    pd.testing.assert_frame_equal(own, peer[own.columns], atol=1e-9)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


def test_candidates_that_the_search_dropped_are_finished_on_the_data_that_it_had(sites):
    X, y = sites
    tuned, twin = (
        TunedClassifier(SVMClassifier(), DifferentialEvolution(8, 4), random_state=0).fit(X, y)
        for _ in range(2)
    )
    expected = twin.cv_results_["mean_test_score"]
    X *= 100
    scores = tuned.cv_results_["mean_test_score"]
    assert (len(scores), scores.max()) == (40, tuned.best_score_)
    assert scores.min() > 0.3
    np.testing.assert_array_equal(scores, expected)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "acuracy", ["accuracy", "f1_macro"]])
def test_a_score_that_cannot_apply_is_refused_by_name(sites, scoring):
    with pytest.raises(InputError, match="scoring"):
        TunedClassifier(SVMClassifier(), GridSearch(), SPACE, scoring=scoring).fit(*sites)
