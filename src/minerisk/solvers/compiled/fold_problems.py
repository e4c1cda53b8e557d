"""The two-class problems of every cross-validation fold, as arrays for the compiled solvers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.simd import VECTOR_WIDTH, inlined
from minerisk.utils.array_types import Floats, Ints, Split


class FoldProblems(NamedTuple):
    """All that cross-validation needs and that no parameter changes."""

    code_matrix: Floats
    """Problems x classes: the side that each class takes."""
    signs: Floats
    """Folds x problems x padded rows: +1 or -1 for a training row, else 0."""
    tests: Ints
    """The test rows of all folds, end to end. Each fold's are in order."""
    ends: Ints
    """Fold f is tested on tests[ends[f]:ends[f + 1]]."""
    truth: Ints
    """The class of each test row."""


def make_fold_problems(code: Floats, labels: Ints, splits: Sequence[Split]) -> FoldProblems:
    """The SVM runs fastest when the rows are sorted by class, and the LS-SVM when by fold."""
    signs = np.zeros((len(splits), len(code), len(labels) + -len(labels) % VECTOR_WIDTH))
    for fold, (train, _) in enumerate(splits):
        signs[fold][:, train] = code[:, labels[train]]
    tests = np.concatenate([np.sort(test) for _, test in splits]).astype(np.int64)
    ends = np.cumsum([0, *(len(test) for _, test in splits)], dtype=np.int64)
    return FoldProblems(code, signs, tests, ends, labels[tests].astype(np.int64))


def pad_rows(X: Floats) -> Floats:
    """X with its last row repeated to fill whole blocks, as a kernel's columns must."""
    return np.pad(X, ((0, -len(X) % VECTOR_WIDTH), (0, 0)), mode="edge")


class FoldPredictions(NamedTuple):
    """One candidate's predictions for the test rows of all folds."""

    margins: Floats
    """Test rows x problems."""
    unanimous: Ints
    """The class that wins every problem it is in, or -1. Every scheme picks such a class."""


def empty_predictions(cv: FoldProblems) -> FoldPredictions:
    rows = len(cv.tests)
    return FoldPredictions(np.zeros((rows, len(cv.code_matrix))), np.zeros(rows, np.int64))


@inlined
def decode_unanimous(cv: FoldProblems, predictions: FoldPredictions, fold: int) -> float:
    """Fill `unanimous` for one fold, and return the share of its rows that are surely wrong."""
    problems, classes = cv.code_matrix.shape
    errors = 0
    for test in range(cv.ends[fold], cv.ends[fold + 1]):
        winner = -1
        for label in range(classes):
            wins = True
            for problem in range(problems):
                side = cv.code_matrix[problem, label]
                wins &= (side == 0) | (side * predictions.margins[test, problem] > 0)
            winner += wins * (label + 1)
        predictions.unanimous[test] = winner
        errors += (winner >= 0) & (winner != cv.truth[test])
    share: float = errors / max(1, cv.ends[fold + 1] - cv.ends[fold])
    return share
