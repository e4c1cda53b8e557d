"""Kernel ridge regression by the Nystroem approximation, in linear time and fixed memory.

With landmarks Z, the features of a row are k(x, Z) W, where W whitens k(Z, Z). Ridge regression
on them with a free bias is the LS-SVM whose kernel is k(x, Z) k(Z, Z)^+ k(Z, z).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minerisk.solvers.kernels import Kernel
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled

LANDMARKS = 500

_CHUNK_ROWS = 2048
_NEGLIGIBLE = 1e-10


def choose_landmarks(labels: Ints, count: int, seed: int = 0) -> Ints:
    """Positions of up to `count` random rows, with some of every class however rare it is."""
    if count >= len(labels):
        return np.arange(len(labels))
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    classes = np.unique(labels)
    reserved = np.zeros(len(labels), dtype=bool)
    for label in classes:
        reserved[np.flatnonzero(labels[shuffled] == label)[: count // (4 * len(classes))]] = True
    return np.sort(np.concatenate([shuffled[reserved], shuffled[~reserved]])[:count])


def whitening(kernel: Floats) -> Floats:
    """W such that W' K W = I, leaving out directions in which K is negligible or negative."""
    values, vectors = np.linalg.eigh(kernel)
    kept = values > _NEGLIGIBLE * np.abs(values).max()
    whitener: Floats = vectors[:, kept] / np.sqrt(values[kept])
    return whitener


class NormalEquations(NamedTuple):
    """F'F and F'T, for features F whose last column is all ones, and targets T.

    Those of separate sets of rows add up to those of their union.
    """

    gram: Floats
    moments: Floats

    def solve(self, C: float) -> tuple[Floats, Floats]:
        """The weights (features x targets) and biases that minimise |w|^2 + C |errors|^2."""
        solution = np.linalg.solve(self.gram + np.diag(self._ridge(C)), self.moments)
        return solution[:-1], solution[-1]

    def degrees_of_freedom(self, C: float) -> float:
        """The sum of the rows' leverages in that fit."""
        ridge = self._ridge(C)
        return float(len(ridge) - ridge @ np.diag(np.linalg.inv(self.gram + np.diag(ridge))))

    def _ridge(self, C: float) -> Floats:
        # The floor keeps the system regular when 1 / C vanishes beside huge kernel values.
        ridge: Floats = np.maximum(1 / C, 1e-14 * np.diag(self.gram))
        ridge[-1] = 0
        return ridge


def normal_equations(
    features: Callable[[Floats], Floats], X: Floats, targets: Floats, weights: Floats | None = None
) -> NormalEquations:
    """Sum the normal equations over chunks of X. `targets` is rows x targets; `weights`, rows."""
    width = features(X[:1]).shape[1] + 1
    gram, moments = np.zeros((width, width)), np.zeros((width, targets.shape[1]))
    for start in range(0, len(X), _CHUNK_ROWS):
        raise_if_cancelled()
        rows = slice(start, start + _CHUNK_ROWS)
        chunk = np.ones((len(X[rows]), width))
        chunk[:, :-1] = features(X[rows])
        wanted = targets[rows]
        if weights is not None:
            root = np.sqrt(weights[rows, None])
            chunk *= root
            wanted = wanted * root
        gram += chunk.T @ chunk
        moments += chunk.T @ wanted
    return NormalEquations(gram, moments)


class NystroemLSSVM:
    """The normal equations of each class, from which those of any two-class problem are summed."""

    def __init__(self, kernel: Kernel, X: Floats, labels: Ints, weights: Floats) -> None:
        self.landmarks = choose_landmarks(labels, LANDMARKS)
        centres = X[self.landmarks]
        self._whitener = whitening(kernel(centres, centres))

        def features(rows: Floats) -> Floats:
            return kernel(rows, centres) @ self._whitener

        self._classes = [
            normal_equations(features, X[own], np.ones((len(own), 1)), weights[own])
            for own in (np.flatnonzero(labels == label) for label in range(labels.max() + 1))
        ]

    def solve(self, code: Floats, C: float) -> tuple[Floats, Floats]:
        """The weights (landmarks x problems) and biases for a code matrix (problems x classes)."""
        grams, moments = (np.array(parts) for parts in zip(*self._classes, strict=True))
        weights, biases = np.zeros((self._whitener.shape[1], len(code))), np.zeros(len(code))
        for problem, side in enumerate(code):
            summed = NormalEquations(
                np.tensordot(side**2, grams, 1), np.tensordot(side, moments, 1)
            )
            weights[:, [problem]], biases[[problem]] = summed.solve(C)
        return self._whitener @ weights, biases
