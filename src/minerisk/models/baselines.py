"""The papers' baselines, kept as plain arrays.

A model file holds no pickle, so each predicts from its arrays with NumPy alone.
"""

import warnings
from itertools import islice
from math import isqrt
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.solvers.forest.trees import Growth, Trees, random_trees
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.safe_scaling import column_ranges, divide_columns

_CHUNK_ROWS = 8192
_FAR = 1e30
_BINS = 4096


class _Baseline(ClassifierMixin, BaseEstimator):
    def _learn(self, X: Floats, labels: Ints) -> None:
        raise NotImplementedError

    def _probabilities(self, X: Floats) -> Floats:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._learn(X, labels)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        starts = range(0, len(X), _CHUNK_ROWS)
        return np.concatenate([self._probabilities(X[at : at + _CHUNK_ROWS]) for at in starts])

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class NaiveBayes(_Baseline):
    """Gaussian naive Bayes. A factor that was constant in training is ignored.

    Attributes
    ----------
    priors_ : ndarray of shape (classes,)
    means_, deviations_ : ndarray of shape (classes, factors)
        The deviation of an ignored factor is 0.

    Examples
    --------
    >>> NaiveBayes().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def _learn(self, X: Floats, labels: Ints) -> None:
        from sklearn.naive_bayes import GaussianNB

        fitted = GaussianNB().fit(X, labels)
        self.priors_, self.means_ = fitted.class_prior_, fitted.theta_
        self.deviations_ = np.sqrt(fitted.var_) * (column_ranges(X)[1] > 0)

    def _probabilities(self, X: Floats) -> Floats:
        logs = []
        for prior, mean, deviation in zip(self.priors_, self.means_, self.deviations_, strict=True):
            standard = divide_columns(X - mean, deviation).clip(-_FAR, _FAR)
            spread = np.log(deviation[deviation > 0]).sum()
            logs.append(np.log(prior) - spread - np.square(standard).sum(axis=1) / 2)
        probabilities: Floats = softmax(np.column_stack(logs), axis=1)
        return probabilities


class BackPropagation(_Baseline):
    """A network with one hidden layer of tanh units, on standardised factors, fitted by L-BFGS.

    Parameters
    ----------
    hidden : int, default=10
        The number of hidden units.
    random_state : int, optional

    Attributes
    ----------
    mean_, deviation_ : ndarray of shape (factors,)
    hidden_weights_, hidden_biases_, output_weights_, output_biases_ : ndarray

    Examples
    --------
    >>> BackPropagation(3, 0).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def __init__(self, hidden: int = 10, random_state: int | None = None) -> None:
        self.hidden = hidden
        self.random_state = random_state

    def _learn(self, X: Floats, labels: Ints) -> None:
        from sklearn.neural_network import MLPClassifier

        self.mean_, self.deviation_ = X.mean(axis=0), X.std(axis=0) * (column_ranges(X)[1] > 0)
        network = MLPClassifier(
            (self.hidden,),
            activation="tanh",
            solver="lbfgs",
            alpha=1.0,
            max_iter=500,
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(divide_columns(X - self.mean_, self.deviation_), labels)
        self.hidden_weights_, weights = network.coefs_
        self.hidden_biases_, biases = network.intercepts_
        # Two classes get one logistic output, which is a softmax whose first output is zero.
        missing = len(self.classes_) - len(biases)
        self.output_weights_ = np.pad(weights, ((0, 0), (missing, 0)))
        self.output_biases_ = np.pad(biases, (missing, 0))

    def _probabilities(self, X: Floats) -> Floats:
        standard = divide_columns(X - self.mean_, self.deviation_)
        hidden = np.tanh(standard @ self.hidden_weights_ + self.hidden_biases_)
        probabilities: Floats = softmax(hidden @ self.output_weights_ + self.output_biases_, axis=1)
        return probabilities


class Forest(_Baseline):
    """Breiman's random forest, with scikit-learn's defaults but for the number of trees.

    Each tree is grown in full on a bootstrap sample, by the Gini impurity, and each split tries the
    square root of the factors. A factor of over 4,096 distinct values is split at its quantiles.

    Parameters
    ----------
    trees : int, default=300
    random_state : int, optional

    Attributes
    ----------
    scale_ : ndarray of shape (factors,)
        Powers of two, which bring the factors within the range of single precision.
    trees_ : Trees

    Examples
    --------
    >>> Forest(20, 0).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def __init__(self, trees: int = 300, random_state: int | None = None) -> None:
        self.trees = trees
        self.random_state = random_state

    def _scaled(self, X: Floats) -> Floats:
        return (X / self.scale_).clip(-_FAR, _FAR).astype(np.float32).astype(float)

    def _learn(self, X: Floats, labels: Ints) -> None:
        self.scale_: Floats = np.ldexp(1.0, np.frexp(np.abs(X).max(axis=0))[1] - 30)
        # The squared error of these targets is the Gini impurity.
        targets, free = np.eye(len(self.classes_)), np.zeros(X.shape[1])
        growth = Growth(drawn=len(X), tried=isqrt(X.shape[1]), leaf=1, bins=_BINS)
        grown = random_trees(self._scaled(X), labels, targets, growth, self.random_state, free)
        self.trees_ = Trees.of([tree for tree, _ in islice(grown, self.trees)])

    def _probabilities(self, X: Floats) -> Floats:
        return self.trees_(self._scaled(X))
