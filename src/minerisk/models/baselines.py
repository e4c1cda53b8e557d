"""The papers' baselines, fitted by scikit-learn and kept as plain arrays.

A model file holds no pickle, so each predicts from its arrays with NumPy alone.
"""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats, Ints
from minerisk.solvers.columns import column_ranges, divide_columns

_CHUNK_ROWS = 8192
_FAR = 1e30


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
    priors_ : the share of each class.
    means_, deviations_ : classes x factors. The deviation of an ignored factor is 0.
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

    Attributes
    ----------
    mean_, deviation_ : of each factor in training.
    hidden_weights_, hidden_biases_, output_weights_, output_biases_ : one output for each class.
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
    """A random forest with scikit-learn's defaults, but for the number of trees.

    Attributes
    ----------
    scale_ : a power of two for each factor. scikit-learn takes values within 1e-7 as equal, so
        without it the units would matter.
    roots_ : the first node of each tree. The nodes of all trees are numbered together.
    factors_, thresholds_ : the test at each node.
    children_ : nodes x 2, for "at most" and "above". A leaf is its own child.
    shares_ : nodes x classes.
    """

    def __init__(self, trees: int = 300, random_state: int | None = None) -> None:
        self.trees = trees
        self.random_state = random_state

    def _scaled(self, X: Floats) -> Floats:
        return (X / self.scale_).clip(-_FAR, _FAR).astype(np.float32)

    def _learn(self, X: Floats, labels: Ints) -> None:
        from sklearn.ensemble import RandomForestClassifier

        self.scale_: Floats = np.ldexp(1.0, np.frexp(np.abs(X).max(axis=0))[1] - 30)
        forest = RandomForestClassifier(self.trees, random_state=self.random_state)
        trees = [member.tree_ for member in forest.fit(self._scaled(X), labels).estimators_]
        sizes = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.c_[t.children_left, t.children_right] for t in trees])
        own, root = np.arange(len(children))[:, None], np.repeat(self.roots_, sizes)[:, None]
        self.children_ = np.where(children < 0, own, children + root).astype(np.int32)
        self.factors_ = np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.shares_ = np.concatenate([tree.value[:, 0] for tree in trees])

    def _probabilities(self, X: Floats) -> Floats:
        values, summed = self._scaled(X).astype(float), np.zeros((len(X), len(self.classes_)))
        together = max(1, 2 * _CHUNK_ROWS // len(X))
        for start in range(0, len(self.roots_), together):
            for leaves in self._leaves(values, self.roots_[start : start + together]):
                summed += self.shares_.take(leaves, axis=0)
        return summed / len(self.roots_)

    def _leaves(self, X: Floats, roots: Ints) -> Ints:
        """Trees x rows: the leaf at which each row ends."""
        leaves = np.repeat(roots, len(X))
        walking, nodes = np.arange(len(leaves)), leaves
        starts = np.tile(np.arange(len(X)) * X.shape[1], len(roots))
        while len(walking):
            # Setting finished rows aside costs as much as a step, so it is done every few steps.
            for _ in range(3):
                last = nodes
                above = X.take(starts + self.factors_.take(nodes)) > self.thresholds_.take(nodes)
                nodes = self.children_.take(2 * nodes + above).astype(np.intp)
            # Children come after their parents, so even a damaged forest cannot loop for ever.
            moving = np.flatnonzero((nodes > last) & (nodes > leaves[walking]))
            leaves[walking] = nodes
            walking, nodes, starts = walking[moving], nodes[moving], starts[moving]
        return leaves.reshape(len(roots), len(X))
