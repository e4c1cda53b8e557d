"""Cross-validation splits that keep dependent rows together, and later rows out of training."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from minerisk.messages import InputError
from minerisk.utils.array_types import Floats, Ints, Split
from minerisk.utils.groups import codes, identical_rows, intersect, varies

GAP_SHARE = 0.01
"""The share of a sequence left unused between its training and its test rows."""
BLOCKS = 40
"""How many stretches of a sequence count as independent evidence."""
PLENTY_ROWS, PLENTY_OF_A_GRADE, MOST_TEST_ROWS = 10_000, 200, 250_000


@dataclass(frozen=True)
class Folds:
    """A scikit-learn splitter that never tests a row against its own duplicate or its own future.

    Rows of one group share a fold; without groups, identical rows do. Each grade is spread
    evenly over the folds, however rare it is. With ``time_ordered``, the last two thirds are
    tested in blocks, each against the rows before it less a gap, and identical rows are not
    grouped.
    A table with too few groups gets fewer folds, or none.
    """

    n_splits: int = 5
    time_ordered: bool = False
    random_state: int | None = 0

    def __post_init__(self) -> None:
        if self.n_splits < 2:
            raise InputError("There must be at least 2 folds, not {count}.", count=self.n_splits)

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        if self.time_ordered:
            # A model of less than a third of the sequence says little about a model of all of it.
            return forward_splits(len(y), len(y) // 3, self.n_splits, groups)
        members = identical_rows(X) if groups is None else codes(groups)
        rng = np.random.default_rng(self.random_state)
        fold = _assign_folds(codes(y), members, self.n_splits, rng)
        used = np.unique(fold)
        return (
            (np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in used if len(used) > 1
        )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits if y is None else sum(1 for _ in self.split(X, y, groups))


def make_splits(
    cv: Any, X: Any, y: Any, groups: Any = None, random_state: int | None = 0
) -> list[Split]:
    """The splits that ``cv`` means: None, a number of folds, a splitter or a list of splits."""
    if cv is None or isinstance(cv, Integral):
        cv = Folds(5 if cv is None else int(cv), random_state=random_state)
    splits = cv.split(X, y, groups) if hasattr(cv, "split") else cv
    return [(np.asarray(train), np.asarray(test)) for train, test in splits]


def without_copies(X: Any, grades: Ints) -> Ints:
    """The rows less those pasted in two or three times, which would pass for noiseless data.

    Inputs that recur more often, or with another grade, are taken for separate observations.
    """
    inputs = identical_rows(X)
    sites = intersect(inputs, grades)
    copies = np.bincount(sites)[sites]
    kept = (copies > 3) | (copies < np.bincount(inputs)[inputs])
    kept[np.unique(sites, return_index=True)[1]] = True
    return np.flatnonzero(kept)


def _assign_folds(grades: Ints, members: Ints, n_splits: int, rng: np.random.Generator) -> Ints:
    """Give each row a fold: groups first, largest first, then the lone rows grade by grade."""
    sizes = np.bincount(members)
    counts = np.zeros((len(sizes), grades.max() + 1), dtype=np.int32)
    np.add.at(counts, (members, grades), 1)
    shuffled = rng.permutation(len(sizes))
    order = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    # Placing a group is a Python step, so only the largest are placed one by one.
    placed = min(int((sizes > 1).sum()), 2000)
    fold = np.empty(len(sizes), dtype=np.intp)
    filled = np.zeros((n_splits, counts.shape[1]))
    rarity = 1.0 / counts.sum(axis=0) ** 2
    for group in order[:placed]:
        fold[group] = np.lexsort((filled.sum(axis=1), filled @ (counts[group] * rarity)))[0]
        filled[fold[group]] += counts[group]
    rest = order[placed:]
    main_grade = counts[rest].argmax(axis=1)
    for grade in range(counts.shape[1]):
        own = rest[main_grade == grade]
        # The next places of every fold, emptiest first, so that folds end up level.
        places = (filled[:, grade] + np.arange(len(own))[:, None]).ravel()
        tie = np.tile(filled.sum(axis=1) - filled[:, grade], len(own))
        fold[own] = np.lexsort((tie, places))[: len(own)] % n_splits
        np.add.at(filled, fold[own], counts[own])
    return fold[members]


def forward_splits(rows: int, start: int, n_splits: int, groups: Any = None) -> Iterator[Split]:
    """Test the rows from ``start`` on in blocks, each against earlier rows of other groups."""
    members = None if groups is None else codes(groups)
    gap = max(1, round(rows * GAP_SHARE))
    for test in np.array_split(np.arange(start, rows), n_splits):
        train = np.arange(max(0, test[0] - gap) if len(test) else 0)
        if members is not None:
            train = train[~np.isin(members[train], members[test])]
        if len(train):
            yield train, test


def in_time_order(cv: Any) -> bool:
    return isinstance(cv, Folds) and cv.time_ordered


def dependence_groups(X: Any, groups: Any, time_ordered: bool) -> Ints:
    """A number for each row, shared by rows that are not independent evidence.

    Those are the rows of a group or of one stretch of a sequence, or else identical rows.
    """
    if time_ordered:
        return np.arange(len(X)) // max(2, -(-len(X) // BLOCKS))
    return identical_rows(X) if groups is None else codes(groups)


def repeats_by_chance(X: Floats) -> bool:
    """Whether identical rows are explained by coarse columns, such as tick boxes or ratings.

    They are if shuffling each column by itself leaves at least half as many of them.
    """
    copies = len(X) - 1 - identical_rows(X).max()
    if not copies:
        return False
    shuffled = np.random.default_rng(0).permuted(X, axis=0)
    return bool(len(X) - 1 - identical_rows(shuffled).max() >= copies / 2)


def calibration_rows(
    X: Floats, grades: Ints, groups: Ints, time_ordered: bool
) -> tuple[Ints, Ints]:
    """The rows that set the thresholds, and their groups.

    Pasted copies are left out. Rows that share a group only because they are identical by chance
    each stand alone.
    """
    if time_ordered or not len(X):
        return np.arange(len(X)), groups
    if repeats_by_chance(X):
        varied = varies(codes(groups), identical_rows(X))
        groups = np.where(varied, groups, -1 - np.arange(len(X)))
    rows = without_copies(X, grades)
    return rows, groups[rows]


def truncate_splits(splits: list[Split], grades: Ints) -> list[Split]:
    """The last few splits of a long table, if they alone test plenty of rows of every grade."""
    tested = np.zeros(grades.max() + 1)
    present = np.bincount(grades) > 0
    for count, (_, test) in enumerate(reversed(splits), 1):
        tested += np.bincount(grades[test], minlength=len(tested))
        plenty = tested.sum() >= PLENTY_ROWS and tested[present].min() >= PLENTY_OF_A_GRADE
        if plenty or tested.sum() >= MOST_TEST_ROWS:
            return splits[-count:]
    return splits
