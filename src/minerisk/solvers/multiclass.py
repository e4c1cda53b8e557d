"""Reduce many classes to two-class problems, and decode their margins into a class.

The schemes are one-vs-one, one-vs-all, the decision DAG and a binary tree.
"""

from itertools import combinations

import numpy as np

from minerisk.utils.array_types import Floats, Ints

SCHEMES = ("ovo", "ova", "dag", "tree")

ONE_CLASS_MARGIN = 1e6
"""The margin of a problem that has training rows on one side only."""

_TIE_BREAK = 1e-9


def code_matrix(scheme: str, classes: int) -> Floats:
    """Problems x classes: +1 or -1 for the side that a class takes, 0 if it takes no part.

    ``ovo`` and ``dag`` set each class against each later one, ``ova`` each against all others, and
    ``tree`` each against all later ones. With two classes, the positive side is the second, as in
    scikit-learn.
    """
    if classes == 2:
        return np.array([[-1.0, 1.0]])
    unit = np.eye(classes)
    if scheme == "ova" and classes > 1:
        return 2 * unit - 1
    if scheme == "tree":
        return (unit - np.triu(np.ones_like(unit), 1))[:-1]
    pairs = [unit[a] - unit[b] for a, b in combinations(range(classes), 2)]
    return np.reshape(pairs, (-1, classes))


def decode(scheme: str, classes: int, margins: Floats) -> Ints:
    """The class that each row of margins (rows x problems) picks."""
    code = code_matrix(scheme, classes)
    if scheme == "dag" and classes > 2:
        return _decision_dag(classes, margins)
    if scheme == "ovo" and classes > 2:
        # Wins less losses rank classes as wins do. Margins add under one, so only settle ties.
        summed = margins @ code
        scores = np.sign(margins) @ code + summed / (2 * np.abs(summed).max(axis=1)[:, None] + 1)
    else:
        scores = _weakest_margins(scheme, code, margins)
    picked: Ints = scores.argmax(axis=1)
    return picked


def class_scores(scheme: str, classes: int, margins: Floats) -> Floats:
    """Rows x classes: each class's weakest margin, which varies continuously with the margins.

    It is largest for the winner, except where classes beat each other in a cycle. There the
    winner is lifted just above the rest.
    """
    scores = _weakest_margins(scheme, code_matrix(scheme, classes), margins)
    picked = decode(scheme, classes, margins)
    rows = np.flatnonzero(scores.argmax(axis=1) != picked)
    top = scores[rows].max(axis=1)
    scores[rows, picked[rows]] = top + _TIE_BREAK * (1 + np.abs(top))
    return scores


def _weakest_margins(scheme: str, code: Floats, margins: Floats) -> Floats:
    if len(code) == 0:
        return np.zeros((len(margins), 1))
    if scheme == "ova" and len(code) > 1:
        return margins.copy()
    return np.column_stack([(margins[:, side != 0] * side[side != 0]).min(1) for side in code.T])


def _decision_dag(classes: int, margins: Floats) -> Ints:
    """Compare the first and last classes left, and drop the loser (Platt et al., NIPS 1999)."""
    problem = np.zeros((classes, classes), dtype=np.intp)
    problem[np.triu_indices(classes, 1)] = np.arange(margins.shape[1])
    rows = np.arange(len(margins))
    first, last = np.zeros(len(rows), dtype=np.intp), np.full(len(rows), classes - 1)
    for _ in range(classes - 1):
        first_wins = margins[rows, problem[first, last]] >= 0
        first, last = first + ~first_wins, last - first_wins
    return first
