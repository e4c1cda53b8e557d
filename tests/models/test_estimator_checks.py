import doctest
import sys
from dataclasses import is_dataclass

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.utils.estimator_checks import check_estimator

from minerisk.models.baselines import BackPropagation, Forest, NaiveBayes
from minerisk.models.preprocessing.pca import CorrelationPCA
from minerisk.models.preprocessing.scalers import MeanScaler, RangeScaler
from minerisk.models.svm.lssvm import LSSVMClassifier
from minerisk.models.svm.svm import SVMClassifier
from minerisk.models.tuning.classifier import TunedClassifier
from minerisk.search.evolution import DifferentialEvolution
from minerisk.search.genetic import GeneticAlgorithm
from minerisk.search.grid import GridSearch

CLASSIFIERS = [
    SVMClassifier(),
    SVMClassifier(multiclass="dag", kernel="0.5*laplacian+0.5*linear"),
    LSSVMClassifier(),
    LSSVMClassifier(multiclass="tree", kernel="fourier"),
    NaiveBayes(),
    BackPropagation(hidden=3, random_state=0),
    Forest(trees=5, random_state=0),
    TunedClassifier(SVMClassifier(), DifferentialEvolution(5, 2), random_state=0),
    TunedClassifier(LSSVMClassifier(), GeneticAlgorithm(5, 2), random_state=0),
]
ESTIMATORS = [
    *CLASSIFIERS,
    MeanScaler(),
    RangeScaler(),
    CorrelationPCA(),
    TunedClassifier(Forest(random_state=0), GridSearch(), {"trees": [3]}, cv=2, random_state=0),
]


def sites(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(0).normal(size=(len(y), 3)) + 2 * y[:, None], y


def is_plain(value):
    if isinstance(value, BaseEstimator) or is_dataclass(value):
        public = {name: own for name, own in vars(value).items() if name[0] != "_"}
        return type(value).__module__.startswith("minerisk.") and is_plain(public)
    if isinstance(value, dict | list | tuple):
        return all(map(is_plain, value.items() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str, np.ndarray)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(
    "public",
    [*dict.fromkeys(map(type, ESTIMATORS)), DifferentialEvolution, GeneticAlgorithm, GridSearch],
)
def test_the_docstrings_example_runs(public):
    names = dict(vars(sys.modules[public.__module__]))
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_state_is_plain_data(estimator):
    assert is_plain(clone(estimator).fit(*sites([20, 20, 20])))


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("counts", [(30, 10, 1), (30, 10, 3), (2, 2), (1, 1), (5,)])
def test_rare_grades_are_kept(classifier, counts):
    X, y = sites(counts)
    fitted = clone(classifier).fit(X, y)
    assert fitted.classes_.tolist() == list(range(len(counts)))
    assert fitted.score(X, y) >= max(counts) / len(y)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_constant_columns_give_no_nan(classifier):
    X, y = sites([20, 10, 10])
    once = np.arange(len(y)) == 0
    for table in (np.c_[X, np.full(len(y), 0.1), once], np.full_like(X, 0.1)):
        fitted = clone(classifier).fit(table, y)
        outputs = getattr(fitted, "predict_proba", None) or fitted.decision_function
        assert np.isfinite(outputs(table + 1)).all()


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_one_row_alone_is_as_in_a_batch(classifier):
    X, y = sites([20, 10, 10])
    fitted = clone(classifier).fit(X, y)
    outputs = getattr(fitted, "predict_proba", None) or fitted.decision_function
    alone = np.vstack([outputs([row]) for row in X + 0.5])
    np.testing.assert_allclose(alone, outputs(X + 0.5), rtol=0, atol=1e-9)
