"""The two-class problems of every fold, laid out for the compiled solvers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.simd import LANES, inner
from minerisk.utils.array_types import Floats, Ints, Split


class Plan(NamedTuple):
    """All that cross-validation needs and that no parameter changes."""

    code: Floats
    """Problems x classes: the side that each class takes."""
    signs: Floats
    """Folds x problems x padded rows: +1 or -1 for a training row, else 0."""
    tests: Ints
    """The test rows of all folds, end to end."""
    ends: Ints
    """Fold f is tested on tests[ends[f]:ends[f + 1]]."""
    truth: Ints
    """The class of each test row."""
    most_rows: int
    """The size of the largest problem, over all folds together."""
    most_left_out: int
    """The most rows of one problem that a fold leaves out."""


def make_plan(code: Floats, labels: Ints, splits: Sequence[Split]) -> Plan:
    """Solvers run fastest when the rows are sorted by class, and then by fold."""
    signs = np.zeros((len(splits), len(code), len(labels) + -len(labels) % LANES))
    for fold, (train, _) in enumerate(splits):
        signs[fold][:, train] = code[:, labels[train]]
    tests = np.concatenate([test for _, test in splits]).astype(np.int64)
    ends = np.cumsum([0, *(len(test) for _, test in splits)], dtype=np.int64)
    sizes = signs.any(axis=0).sum(axis=1)
    left_out = sizes - np.count_nonzero(signs, axis=2)
    truth = labels[tests].astype(np.int64)
    return Plan(
        code, signs, tests, ends, truth, int(sizes.max(initial=0)), int(left_out.max(initial=0))
    )


def pad_rows(X: Floats) -> Floats:
    """X with its last row repeated to fill whole blocks, as a kernel's columns must."""
    return np.pad(X, ((0, -len(X) % LANES), (0, 0)), mode="edge")


class Votes(NamedTuple):
    """What one candidate says of the test rows."""

    margins: Floats
    """Test rows x problems."""
    clear: Ints
    """The class that wins every problem it is in, or -1. Every scheme picks such a class."""


def empty_votes(plan: Plan) -> Votes:
    return Votes(np.zeros((len(plan.tests), len(plan.code))), np.zeros(len(plan.tests), np.int64))


@inner
def count_clear_votes(plan: Plan, votes: Votes, fold: int) -> float:
    """Find the clear winners of a fold, and return the share of its rows that they get wrong."""
    problems, classes = plan.code.shape
    errors = 0
    for test in range(plan.ends[fold], plan.ends[fold + 1]):
        winner = -1
        for rival in range(classes):
            wins = True
            for problem in range(problems):
                side = plan.code[problem, rival]
                wins &= (side == 0) | (side * votes.margins[test, problem] > 0)
            winner += wins * (rival + 1)
        votes.clear[test] = winner
        errors += (winner >= 0) & (winner != plan.truth[test])
    share: float = errors / max(1, plan.ends[fold + 1] - plan.ends[fold])
    return share
