"""A kernel matrix whose rows the compiled solvers fill in from distances, when they need them.

An SVM reads only the rows of its support vectors. Filling them inside the solver also makes a whole
candidate one call that leaves Python's lock free, which is what lets threads gain on small tables.
"""

import math
from typing import NamedTuple

from minerisk.solvers.compiled.simd import LANES, fill, inner, larger, load, power_of_two, store
from minerisk.solvers.kernels import STEEPEST
from minerisk.utils.array_types import Floats

_ROUNDER = 1.5 * 2.0**52  # Adding it rounds to a whole number, which then fills the lowest bits.
_LOG_2 = math.log(2)
_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


class Deferred(NamedTuple):
    """values = exp(-rate * distances) or, if the rate is 0, a kernel that is already complete."""

    values: Floats
    distances: Floats
    rate: float


def complete(values: Floats) -> Deferred:
    """A kernel matrix that has no rows to fill."""
    return Deferred(values, values, 0.0)


@inner
def fill_row(kernel: Deferred, row: int) -> None:
    """Compute exp(x) as 2^k exp(x - k log 2), with a series for the second factor."""
    for at in range(0, kernel.values.shape[1], LANES):
        exponent = larger(STEEPEST, load(kernel.distances, (row, at)) * -kernel.rate)
        rounded = exponent * (1 / _LOG_2) + _ROUNDER
        rest, series = exponent - (rounded - _ROUNDER) * _LOG_2, fill(0.0)
        for coefficient in _SERIES:
            series = series * rest + coefficient
        store(kernel.values, (row, at), series * power_of_two(rounded))
