import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, minmax_scale
from sklearn.svm import SVC

from minerisk.messages import InputError
from minerisk.models.preprocessing.pca import CorrelationPCA
from minerisk.models.preprocessing.scalers import MeanScaler
from minerisk.models.svm.lssvm import LSSVMClassifier
from minerisk.models.svm.svm import SVMClassifier
from minerisk.models.tuning import classifier, kernel_objective
from minerisk.models.tuning.classifier import TunedClassifier, default_space
from minerisk.search.evolution import DifferentialEvolution
from minerisk.search.genetic import GeneticAlgorithm
from minerisk.search.grid import GridSearch
from minerisk.solvers.kernels import KERNELS
from minerisk.solvers.multiclass import SCHEMES
from minerisk.splitting import Folds, make_splits

CLASSIFIERS = [SVMClassifier, LSSVMClassifier]
SEARCHES = [DifferentialEvolution(6, 3), GeneticAlgorithm(6, 3), GridSearch(3)]
X, Y = make_classification(90, 5, n_informative=3, n_classes=3, random_state=1)
X = minmax_scale(X)
SPLITS = make_splits(5, X, Y)


def assert_score_is_that_of_refits(tuned, splits):
    refits = cross_val_score(tuned.best_estimator_, X, Y, cv=splits, error_score="raise")
    # An SVM's margins are only so exact, so one row on the boundary may fall either way.
    rows = 1 if isinstance(tuned.estimator, SVMClassifier) else 0
    assert tuned.best_score_ == pytest.approx(refits.mean(), abs=rows / len(Y) + 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("search", SEARCHES, ids=repr)
@pytest.mark.parametrize("kernel", [*KERNELS, "0.7*rbf+0.3*linear"])
def test_every_kernel_is_tuned_by_every_search(estimator, search, kernel):
    tuned = TunedClassifier(estimator(kernel=kernel), search, cv=SPLITS, random_state=0).fit(X, Y)
    assert tuned.best_params_.keys() == default_space(kernel).keys()
    assert tuned.best_score_ > 0.45
    if (estimator, kernel) != (SVMClassifier, "sigmoid"):  # Which has many local optima.
        assert_score_is_that_of_refits(tuned, SPLITS)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("multiclass", SCHEMES)
@pytest.mark.parametrize("time_ordered", [False, True])
def test_shared_folds_give_the_search_of_plain_refits(
    monkeypatch, estimator, multiclass, time_ordered
):
    y = Y.copy()
    y[40], y[:15] = -1, 2  # A grade of one row, and an early fold that knows one grade.
    space, folds = {"C": (1, 1000), "gamma": (0.1, 30)}, Folds(time_ordered=time_ordered)
    tuned = TunedClassifier(estimator(multiclass=multiclass), SEARCHES[0], space, folds, None, 0)
    params, history = tuned.fit(X, y).best_params_, tuned.history_
    monkeypatch.setattr(classifier, "PRECOMPUTED_ROWS", {})
    assert tuned.fit(X, y).best_params_ == params
    np.testing.assert_allclose(tuned.history_, history)


def test_the_whole_search_is_that_over_svc():
    space = {"C": (1, 1000), "gamma": (0.1, 30)}
    ours, theirs = (
        TunedClassifier(estimator, DifferentialEvolution(8, 6), space, random_state=0).fit(X, Y > 0)
        for estimator in (SVMClassifier(), SVC())
    )
    assert ours.best_params_ == theirs.best_params_
    np.testing.assert_allclose(ours.history_, theirs.history_)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("search", [DifferentialEvolution(), GeneticAlgorithm(), GridSearch()])
def test_threads_change_nothing(estimator, search):
    one, many = (TunedClassifier(estimator(), search, None, 5, n, 0).fit(X, Y) for n in (None, 3))
    assert one.best_params_ == many.best_params_
    np.testing.assert_array_equal(one.history_, many.history_)
    assert one.history_[one.converged_generation_] == one.best_score_
    assert (one.history_[: one.converged_generation_] < one.best_score_).all()


def test_a_full_cache_forgets_old_solutions(monkeypatch):
    monkeypatch.setattr(kernel_objective, "WARM_START_BYTES", 40_000)
    tuned = TunedClassifier(SVMClassifier(), DifferentialEvolution(), cv=SPLITS, random_state=0)
    assert_score_is_that_of_refits(tuned.fit(X, Y), SPLITS)


def test_groups_reach_the_folds():
    groups = np.arange(len(Y)) // 9
    tuned = TunedClassifier(LSSVMClassifier(), SEARCHES[0], cv=GroupKFold(3), random_state=0)
    assert_score_is_that_of_refits(tuned.fit(X, Y, groups), list(GroupKFold(3).split(X, Y, groups)))


def test_without_splits_the_estimator_keeps_its_parameters():
    tuned = TunedClassifier(SVMClassifier(C=7.0), SEARCHES[0], cv=[]).fit(X, Y)
    assert (tuned.best_params_, tuned.best_score_, len(tuned.history_)) == ({}, None, 0)
    np.testing.assert_array_equal(tuned.predict(X), SVMClassifier(C=7.0).fit(X, Y).predict(X))


def test_a_best_value_on_the_edge_is_named():
    space = {"C": (1e-3, 1.0), "gamma": (3.0, 3.0)}
    tuned = TunedClassifier(SVMClassifier(), GridSearch(3), space, SPLITS).fit(X, Y)
    assert (tuned.best_params_, tuned.edge_params_) == ({"C": 1.0, "gamma": 3.0}, ["C"])


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_a_candidate_that_does_not_converge_is_not_chosen(estimator):
    space = {"gamma": [1e-10, 1.0]}
    tuned = TunedClassifier(estimator(1000.0, "poly"), GridSearch(), space, SPLITS)
    tuned.fit(1e5 + 1e3 * X[:, :2], Y)
    assert tuned.best_params_ == {"gamma": 1e-10}
    assert tuned.converged_


@pytest.mark.parametrize("first", [MeanScaler(), CorrelationPCA()])
def test_tuning_in_a_pipeline_ignores_units_and_constant_columns(first):
    model = make_pipeline(
        first, TunedClassifier(SVMClassifier(), SEARCHES[0], None, SPLITS, None, 0)
    )
    expected = model.fit(X, Y).predict(X)
    other = np.c_[X * 1e-12, np.full(len(X), 5.0)]
    np.testing.assert_array_equal(model.fit(other, Y).predict(other), expected)


def test_a_pipeline_on_a_frame_with_text_and_gaps_is_tuned():
    frame = pd.DataFrame(
        {"depth": np.where(X[:, 1] > 0.2, X[:, 0], np.nan), "rock": list("abc" * 30)}
    )
    columns = make_column_transformer((SimpleImputer(), ["depth"]), (OneHotEncoder(), ["rock"]))
    tuned = TunedClassifier(make_pipeline(columns, SVC()), GridSearch(2), cv=SPLITS).fit(frame, Y)
    assert tuned.best_params_.keys() == {"svc__C", "svc__gamma"}
    refits = cross_val_score(tuned.best_estimator_, frame, Y, cv=SPLITS)
    assert tuned.best_score_ == pytest.approx(refits.mean())


def test_any_estimator_is_tuned_given_a_space():
    tuned = TunedClassifier(KNeighborsClassifier(), SEARCHES[0], cv=SPLITS, random_state=0)
    with pytest.raises(InputError, match="no default search space"):
        tuned.fit(X, Y)
    tuned.set_params(space={"n_neighbors": range(1, 9), "weights": ["uniform", "distance"]})
    assert_score_is_that_of_refits(tuned.fit(X, Y), SPLITS)
    assert tuned.predict_proba(X).shape == (90, 3)
    assert not hasattr(tuned, "decision_function")


@pytest.mark.slow
def test_the_compiler_is_not_loaded_until_a_fit_needs_it():
    script = "import sys, minerisk.models.tuning.classifier; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
