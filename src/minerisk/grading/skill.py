"""Whether a model's probabilities beat guessing."""

from typing import Literal

import numpy as np
from scipy.special import stdtrit

from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.groups import codes

Skill = Literal["clear", "weak", "none", "unknown"]
FEWEST_ROWS = 30
WEAK_GAIN = 0.15


def ranked_probability_score(probabilities: Floats, grades: Ints) -> Floats:
    """Each row's squared error in cumulative probability, averaged over the grade boundaries.

    Their mean is the ranked probability score, RPS.
    """
    boundaries = np.arange(max(1, probabilities.shape[1] - 1))
    gaps = probabilities.cumsum(axis=1)[:, boundaries] - (grades[:, None] <= boundaries)
    errors: Floats = np.square(gaps).mean(axis=1)
    return errors


def mean_variance(values: Floats, clusters: Ints) -> tuple[float, int]:
    """The variance of the values' mean when only clusters are independent, and their number."""
    totals = np.bincount(codes(clusters), values - values.mean())
    count = len(totals)
    return float(np.square(totals).sum() / len(values) ** 2 * count / max(1, count - 1)), count


def skill_level(errors: Floats, guess_errors: Floats, clusters: Ints) -> Skill:
    """Compare each site's ranked probability score with that of guessing.

    There is no skill unless the 95% interval of the gain lies above zero.
    """
    if len(errors) < FEWEST_ROWS:
        return "unknown"
    gains = guess_errors - errors
    variance, count = mean_variance(gains, clusters)
    large = gains.mean() > WEAK_GAIN * guess_errors.mean()
    if count < 2 or gains.mean() <= stdtrit(count - 1, 0.975) * np.sqrt(variance):
        return "unknown" if large else "none"
    return "clear" if large else "weak"
