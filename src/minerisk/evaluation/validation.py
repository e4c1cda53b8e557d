"""Nested validation: everything is refitted without the rows that it is then tested on."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from minerisk.evaluation.importance import permutation_importance
from minerisk.evaluation.metrics import HeldOutPredictions
from minerisk.grading.grader import RiskGrader
from minerisk.splitting import Folds, dependence_groups, forward_splits, truncate_splits
from minerisk.utils.array_types import Floats, Ints, Split

FOLDS = 5


@dataclass(eq=False)
class Sites:
    """Graded sites. ``y`` holds each one's place in ``grades``."""

    X: pd.DataFrame
    y: Ints
    grades: list[str]
    groups: Ints | None
    time_ordered: bool

    def clusters(self) -> Ints:
        return dependence_groups(self.X, self.groups, self.time_ordered)

    def split(self, folds: Folds) -> list[Split]:
        return list(folds.split(self.X, self.y, self.groups))

    def fit(self, grader: RiskGrader, rows: Ints | slice = slice(None)) -> RiskGrader:
        labels = np.array(self.grades, dtype=object)[self.y[rows]]
        groups = None if self.groups is None else self.groups[rows]
        fitted: RiskGrader = clone(grader).fit(self.X.iloc[rows], labels, groups)
        return fitted


class FoldResult(NamedTuple):
    """One outer fold."""

    held_out: HeldOutPredictions
    importance: Floats
    seconds: float
    described: Any = None
    """What ``describe`` made of the fitted grader, which is itself too large to keep."""


def repeats_for(sites: Sites) -> int:
    """Small tables are split more than once, since one split moves their figures most."""
    rows = len(sites.y)
    return 1 if sites.time_ordered or rows > 350 else 2 if rows > 150 else 3


def outer_splits(sites: Sites, seed: int) -> list[Split]:
    splits = [
        split
        for repeat in range(repeats_for(sites))
        for split in sites.split(Folds(FOLDS, sites.time_ordered, seed + 1000 * repeat))
    ]
    return truncate_splits(splits, sites.y)


def paper_splits(sites: Sites, tested: int, parts: int, repeats: int, seed: int) -> list[Split]:
    """Splits that test ``tested`` of every ``parts`` rows. A sequence is split once, at its end."""
    if sites.time_ordered:
        start = len(sites.y) * (parts - tested) // parts
        return list(forward_splits(len(sites.y), start, 1, sites.groups))
    splits = []
    for repeat in range(repeats):
        folds = [test for _, test in sites.split(Folds(parts, random_state=seed + 1000 * repeat))]
        if len(folds) > tested:
            splits.append((np.sort(np.hstack(folds[tested:])), np.sort(np.hstack(folds[:tested]))))
    return splits


def fit_and_score(
    grader: RiskGrader,
    sites: Sites,
    split: Split,
    raw_vote: bool = False,
    describe: Callable[[RiskGrader], Any] | None = None,
) -> FoldResult:
    """With ``raw_vote``, the likely grade is the estimator's own and not the calibrated one."""
    train, test = split
    start = time.thread_time()
    fitted = sites.fit(grader, train)
    seconds = time.thread_time() - start
    learned = fitted.fitted_
    unseen = learned.encoder.read(sites.X.iloc[test])
    held_out = HeldOutPredictions.of(
        learned.predict(unseen), test, sites.y[test], learned.shares, fitted.threshold_grid_
    )
    if raw_vote and learned.estimator is not None:
        held_out = held_out._replace(
            likely=learned.estimator.predict(learned.encoder.expand(unseen))
        )
    importance = permutation_importance(learned, unseen, sites.y[test], grader.random_state)
    return FoldResult(held_out, importance, seconds, describe and describe(fitted))
