"""The distribution of the rise from the current reading to the peak within the horizon.

Every row of a log shows a rise, so a limit that was never reached still has a probability. Two
estimates are averaged. A quantile regression forest (Meinshausen, JMLR 7, 2006) learns the shape
from similar past rows. A log-logistic distribution, whose location and steepness are linear in the
inputs, carries on where the log has no similar rows. The rises of all rows together get a share
too, since a calm sensor near its limit can still jump.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from minerisk.solvers.forest.trees import Trees
from minerisk.utils.array_types import Floats, Ints

_OVERALL_SHARE = 0.3
_LEAST_STEEPNESS = 1.0
_FARTHEST = 8
"""Standardised inputs are clipped here, so that one wild sensor cannot decide a forecast."""


@dataclass
class LinearRise:
    columns: Ints
    """The inputs that are used."""
    centres: Floats
    spreads: Floats
    weights: Floats
    """(1 + inputs) x 2: an intercept and slopes, for the log-odds of a typical rise and for how
    fast they fall."""
    typical: float
    """The standard deviation of the rises."""

    def sizes(self, rises: Floats) -> Floats:
        return np.log(np.maximum(rises, 0) / self.typical + 0.5) - 0.5

    def tails(self, described: Floats, rises: Floats) -> Floats:
        """The chance of passing each rise, for rows that ``__call__`` has described."""
        steepness = np.maximum(described[:, -1:], _LEAST_STEEPNESS)
        chances: Floats = expit(described[:, -2:-1] - steepness * self.sizes(rises))
        return chances

    def standardised(self, inputs: Floats) -> Floats:
        scaled: Floats = (inputs[:, self.columns] - self.centres) / self.spreads
        return scaled.clip(-_FARTHEST, _FARTHEST)

    def __call__(self, inputs: Floats) -> Floats:
        """The standardised inputs, then the log-odds of a typical rise and the steepness."""
        scaled = self.standardised(inputs)
        return np.hstack([scaled, scaled @ self.weights[1:] + self.weights[0]], dtype=np.float32)


@dataclass
class RiseModel:
    linear: LinearRise
    forest: Trees
    """Each leaf holds the share of its rises that pass each knot."""
    knots: Floats
    resolution: float
    """The sensor's smallest step."""

    def __call__(self, inputs: Floats, margins: Floats) -> tuple[Floats, Floats]:
        """The chance of rising by each margin (rows x limits), and the 90% quantile of the rise."""
        described, knots = self.linear(inputs), self.knots
        at_knots, overall = self.forest(described), self.forest.shares[0]
        margins = margins - self.resolution / 2
        upper = np.searchsorted(knots, margins).clip(1, len(knots) - 1)
        along = ((margins - knots[upper - 1]) / (knots[upper] - knots[upper - 1])).clip(0, 1)
        rows, beyond = np.arange(len(inputs))[:, None], (knots[-1] / margins.clip(knots[-1])) ** 4
        by_forest = at_knots[rows, upper - 1] * (1 - along) + at_knots[rows, upper] * along

        def mixed(by_forest: Floats, by_all: Floats, rises: Floats) -> Floats:
            # A geometric mean, in which a forest that saw no such rise does not give 0.
            by_line = self.linear.tails(described, rises)
            learned = np.sqrt((0.9 * by_forest + 0.1 * by_line) * by_line)
            chances: Floats = (1 - _OVERALL_SHARE) * learned + _OVERALL_SHARE * by_all
            return chances

        tails = mixed(at_knots, overall, knots)
        passed = ((tails[:, :-1] - 0.1) / (tails[:, :-1] - tails[:, 1:] + 1e-12)).clip(0, 1)
        high = knots[0] * (tails[:, 0] > 0.1) + passed @ np.diff(knots)
        return mixed(by_forest * beyond, np.interp(margins, knots, overall) * beyond, margins), high
