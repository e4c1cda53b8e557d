"""From the grades given to unseen sites to the figures that are reported."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minerisk.evaluation.intervals import by_site, rate
from minerisk.evaluation.results import CalibrationBin, Errors, Rate, Scores
from minerisk.grading import conformal
from minerisk.grading.fitted import Predictions
from minerisk.grading.safety.flags import OUTSIDE
from minerisk.grading.skill import ranked_probability_score, skill_level
from minerisk.utils.array_types import Bools, Floats, Ints

CALIBRATION_BINS = 10


class HeldOutPredictions(NamedTuple):
    """What a model said of some rows that it did not learn from. A row may appear again."""

    rows: Ints
    truth: Ints
    probabilities: Floats
    likely: Ints
    action: Ints
    outside: Bools
    guesses: Floats
    """The grades' shares in training."""
    threshold_grid: Ints
    """Rows x miss rates: the action grade at other miss rates."""

    @classmethod
    def of(
        cls, predicted: Predictions, rows: Ints, truth: Ints, shares: Floats, threshold_grid: Floats
    ) -> "HeldOutPredictions":
        chances = predicted.probabilities
        others = np.empty((len(rows), len(threshold_grid)), dtype=np.int8)
        for step, cuts in enumerate(threshold_grid):
            others[:, step] = np.maximum(conformal.actions(chances, cuts), predicted.floor)
        guesses, outside = np.tile(shares, (len(rows), 1)), predicted.flagged(*OUTSIDE)
        return cls(
            rows, truth, chances, predicted.likely, predicted.action, outside, guesses, others
        )

    @classmethod
    def joined(cls, parts: Sequence["HeldOutPredictions"]) -> "HeldOutPredictions":
        return cls._make(np.concatenate(field) for field in zip(*parts, strict=True))

    def take(self, chosen: Bools | Ints) -> "HeldOutPredictions":
        return type(self)._make(field[chosen] for field in self)


def score(
    held_out: HeldOutPredictions, grades: list[str], clusters: Ints, most_rows: int | None = None
) -> Scores:
    """``clusters`` numbers every row of the table. ``most_rows`` caps what the rows are worth."""
    truth, rows = held_out.truth, held_out.rows
    right = held_out.likely == truth
    errors, sites = by_site(ranked_probability_score(held_out.probabilities, truth), rows)
    guess_errors, _ = by_site(ranked_probability_score(held_out.guesses, truth), rows)
    counts = np.bincount(truth, minlength=len(grades))
    rates = _Rates(held_out, grades, clusters)
    likely = rates.errors(held_out.likely)
    bins = _calibration(held_out, len(rows) / len(sites))
    gaps = [abs(each.stated - each.observed) for each in bins]
    return Scores(
        accuracy=rate(right, rows, clusters, most_rows),
        commonest_grade=grades[counts.argmax()],
        commonest_accuracy=counts.max() / len(truth),
        recall={grade: rates.share(right, truth == k) for k, grade in enumerate(grades)},
        kappa=_kappa(np.array(likely.confusion)),
        rps=errors.mean(),
        guess_rps=guess_errors.mean(),
        skill=skill_level(errors, guess_errors, clusters[sites]),
        likely=likely,
        action=rates.errors(held_out.action),
        calibration=bins,
        calibration_error=np.average(gaps, weights=[each.count for each in bins]),
        trade_off=rates.trade_off(),
        outside=held_out.outside.mean(),
    )


class _Rates:
    def __init__(self, held_out: HeldOutPredictions, grades: list[str], clusters: Ints) -> None:
        self.held_out, self.grades, self.clusters = held_out, grades, clusters
        # A named grade that no site has had is neither the lowest nor the highest.
        known = held_out.guesses.sum(axis=0) + np.bincount(held_out.truth, minlength=len(grades))
        self.lowest, self.highest = np.flatnonzero(known)[[0, -1]]
        self.hazardous = held_out.truth > self.lowest
        self.below_highest = held_out.truth < self.highest

    def share(self, hits: Bools, chosen: Bools) -> Rate | None:
        rows = self.held_out.rows[chosen]
        return rate(hits[chosen], rows, self.clusters) if len(rows) else None

    def errors(self, given: Ints) -> Errors:
        truth, count = self.held_out.truth, len(self.grades)
        repeats = len(truth) / np.count_nonzero(np.bincount(self.held_out.rows))
        confusion = np.bincount(truth * count + given, minlength=count**2) / repeats
        return Errors(
            missed=self.share(given < truth, self.hazardous),
            over_graded=self.share(given > truth, self.below_highest),
            worst_called_safest=self.share(given == self.lowest, truth == self.highest),
            missed_by_grade={
                grade: self.share(given < k, truth == k)
                for k, grade in enumerate(self.grades[1:], 1)
            },
            confusion=confusion.reshape(count, count).tolist(),
        )

    def trade_off(self) -> list[tuple[float, float]]:
        if not (self.hazardous.any() and self.below_highest.any()):
            return []
        truth = self.held_out.truth
        return [
            ((given < truth)[self.hazardous].mean(), (given > truth)[self.below_highest].mean())
            for given in self.held_out.threshold_grid.T
        ]


def _kappa(confusion: Floats) -> float:
    """Cohen's kappa: the share of chance's errors that is avoided."""
    shares = confusion / confusion.sum()
    by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((np.trace(shares) - by_chance) / (1 - by_chance)) if by_chance < 1 else 0.0


def _calibration(held_out: HeldOutPredictions, repeats: float) -> list[CalibrationBin]:
    """Every grade's stated probability, in bins of equal width."""
    stated = held_out.probabilities.ravel()
    happened = (held_out.truth[:, None] == np.arange(held_out.probabilities.shape[1])).ravel()
    bins = np.minimum((stated * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    sums = zip(
        np.bincount(bins), np.bincount(bins, stated), np.bincount(bins, happened), strict=True
    )
    return [
        CalibrationBin(
            stated=said / count, observed=true / count, count=max(1, round(count / repeats))
        )
        for count, said, true in sums
        if count
    ]
