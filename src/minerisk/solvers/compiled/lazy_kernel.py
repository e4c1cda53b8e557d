"""A kernel matrix whose rows the compiled solvers fill in from distances, when they need them.

An SVM reads only the rows of its support vectors. Filling them inside the solver also makes a whole
candidate one call that releases the GIL, so threads speed up even small tables.
"""

import math
from typing import NamedTuple

from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
    fill,
    inlined,
    larger,
    load,
    power_of_two,
    store,
)
from minerisk.solvers.kernels import MIN_EXPONENT
from minerisk.utils.array_types import Floats

_ROUNDER = 1.5 * 2.0**52  # Adding it rounds to a whole number, which then fills the lowest bits.
_LOG_2 = math.log(2)
_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


class LazyKernel(NamedTuple):
    """values = exp(-rate * distances) or, if the rate is 0, a kernel that is precomputed."""

    values: Floats
    distances: Floats
    rate: float


def precomputed(values: Floats) -> LazyKernel:
    """A kernel matrix that has no rows to fill."""
    return LazyKernel(values, values, 0.0)


@inlined
def fill_row(kernel: LazyKernel, row: int) -> None:
    """Compute exp(x) as 2^k exp(x - k log 2), with a series for the second factor."""
    for at in range(0, kernel.values.shape[1], VECTOR_WIDTH):
        exponent = larger(MIN_EXPONENT, load(kernel.distances, (row, at)) * -kernel.rate)
        rounded = exponent * (1 / _LOG_2) + _ROUNDER
        rest, series = exponent - (rounded - _ROUNDER) * _LOG_2, fill(0.0)
        for coefficient in _SERIES:
            series = series * rest + coefficient
        store(kernel.values, (row, at), series * power_of_two(rounded))
