"""Nested validation: everything is refitted without the rows that it is then tested on."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from minerisk.evaluation.metrics import HeldOutPredictions
from minerisk.grading.out_of_fold import out_of_fold, search_of
from minerisk.grading.procedure import EncodedEstimator, GraderFit, GradingProcedure
from minerisk.splitting import Folds, dependence_groups, forward_splits, truncate_splits
from minerisk.utils.array_types import Floats, Ints, Split
from minerisk.utils.fit_time import fit_time

FOLDS = 5
ENOUGH_OF_A_GRADE = 100
"""The held-out sites of each grade from which an outer fold needs only two inner folds."""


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

    def part(self, rows: Ints) -> tuple[pd.DataFrame, Ints, Ints | None]:
        """The factors, grades and groups of some rows, which ascend."""
        X = self.X if len(rows) == len(self.X) else self.X.iloc[rows]
        return X, self.y[rows], None if self.groups is None else self.groups[rows]


class FoldResult(NamedTuple):
    """One outer fold."""

    held_out: HeldOutPredictions
    seconds: float
    described: Any = None
    """What ``describe`` made of the grader, the test sites and their grades."""


def repeats_for(sites: Sites) -> int:
    """Small tables are split twice, since one split moves their figures most."""
    return 1 if sites.time_ordered or len(sites.y) > 350 else 2


def partitions(sites: Sites, seed: int) -> list[list[Split]]:
    """The splits of each repeat."""
    return [
        sites.split(Folds(FOLDS, sites.time_ordered, seed + 1000 * repeat))
        for repeat in range(repeats_for(sites))
    ]


def outer_splits(repeats: list[list[Split]], grades: Ints) -> list[Split]:
    return truncate_splits([split for splits in repeats for split in splits], grades)


class NestedFits:
    """Fits a grader on all rows, or on those of an outer split. Several threads may call it.

    The inner folds are the other outer folds. So the estimator that lacks folds i and j serves both
    outer folds, and the outer estimators calibrate the final one: 5 folds need 16 fits, not 36.
    Each fit depends on its own rows alone, so who makes it first changes no result.
    """

    def __init__(self, grader: GradingProcedure, sites: Sites, repeats: list[list[Split]]) -> None:
        self.grader, self.sites, self.repeats = grader, sites, repeats
        self._fits: dict[tuple[bytes, bool], EncodedEstimator] = {}
        self._locks: dict[tuple[bytes, bool], Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A task on a cluster makes its own fits."""
        return NestedFits, (self.grader, self.sites, self.repeats)

    def __call__(self, rows: Ints | None = None) -> GraderFit:
        sites, quick = self.sites, rows is not None
        own = np.arange(len(sites.y)) if rows is None else rows
        part = table, grades, _ = sites.part(own)
        # A search is run once for each outer fold, so its inner fits belong to that fold alone.
        if not self.repeats or search_of(self.grader.estimator):
            return self.grader.fit(*part)
        learned, present = self._fit(own, False), np.unique(grades)

        def scores(train: Ints, test: Ints) -> Floats:
            return self._fit(own[train], quick).scores(table.iloc[test], present)

        splits = truncate_splits(self._inner_splits(rows), grades)
        held = out_of_fold(scores, grades, splits, len(sites.grades))
        return self.grader.calibrate(learned, held, *part)

    def _inner_splits(self, rows: Ints | None) -> list[Split]:
        """As places in ``rows``."""
        if rows is None:
            return self.repeats[0]
        if self.sites.time_ordered:
            return list(Folds(FOLDS, time_ordered=True).split(*self.sites.part(rows)))
        others = next(
            splits[k + 1 :] + splits[:k]
            for splits in self.repeats
            for k, (train, _) in enumerate(splits)
            if np.array_equal(rows, train)
        )
        tested = [np.isin(rows, test) for _, test in others]
        # The two folds beside this one choose it in turn, so their fits are still shared.
        if len(tested) > 2:
            beside, grades = [tested[0], tested[-1]], self.sites.y[rows]
            counts = np.bincount(grades, np.any(beside, axis=0))[np.unique(grades)]
            tested = beside if counts.min() >= ENOUGH_OF_A_GRADE else tested
        return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested if test.any()]

    def _fit(self, rows: Ints, quick: bool) -> EncodedEstimator:
        key = rows.tobytes(), quick
        with self._locks.setdefault(key, Lock()):
            if key not in self._fits:
                self._fits[key] = self.grader.fit_estimator(*self.sites.part(rows), quick)
        return self._fits[key]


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
    fits: NestedFits,
    split: Split,
    raw_vote: bool = False,
    describe: Callable[[GraderFit, Floats, Ints], Any] | None = None,
) -> FoldResult:
    """With ``raw_vote``, the likely grade is the estimator's own and not the calibrated one."""
    (train, test), sites = split, fits.sites
    start = fit_time()
    fitted = fits(train)
    seconds = fit_time() - start
    learned = fitted.fitted_
    unseen = learned.encoder.read(sites.X.iloc[test])
    held_out = HeldOutPredictions.of(
        learned.predict(unseen), test, sites.y[test], learned.shares, fitted.threshold_grid_
    )
    if raw_vote and learned.estimator is not None:
        held_out = held_out._replace(
            likely=learned.estimator.predict(learned.encoder.expand(unseen))
        )
    return FoldResult(held_out, seconds, describe and describe(fitted, unseen, sites.y[test]))
