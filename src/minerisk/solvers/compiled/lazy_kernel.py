"""A kernel matrix whose rows the compiled solvers fill in from distances, when they need them.

An SVM reads only the rows of its support vectors. Filling them inside the solver also makes a whole
candidate one call that releases the GIL, so threads speed up even small tables.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
    compiled,
    fill,
    inlined,
    larger,
    load,
    power_of_two,
    store,
)
from minerisk.solvers.kernels import MIN_EXPONENT
from minerisk.utils.array_types import Floats, Ints

_ROUNDER = 1.5 * 2.0**52  # Adding it rounds to a whole number, which then fills the lowest bits.
_LOG_2 = math.log(2)
_POWER = Chebyshev.interpolate(np.exp2, 10, (-0.5, 0.5)).convert(kind=Polynomial)
"""2^x to within 2e-15, for the x that rounding leaves."""
_HIGHEST, _LOWER = float(_POWER.coef[-1]), tuple(_POWER.coef[-2::-1].tolist())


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
    """Compute 2^x as 2^k 2^(x - k), for a whole number k, with a polynomial for the second."""
    rate = -min(kernel.rate, 1e300) / _LOG_2  # Infinity would make a distance of 0 a NaN.
    for at in range(0, kernel.values.shape[1], VECTOR_WIDTH):
        exponent = larger(MIN_EXPONENT / _LOG_2, load(kernel.distances, (row, at)) * rate)
        rounded = exponent + _ROUNDER
        rest, series = exponent - (rounded - _ROUNDER), fill(_HIGHEST)
        for coefficient in _LOWER:
            series = series * rest + coefficient
        store(kernel.values, (row, at), series * power_of_two(rounded))


@compiled
def subtract_rows(out: Floats, kernel: Floats, blocks: Ints, rows: Ints, weights: Floats) -> None:
    """Take some rows of the kernel, weighted, from the given blocks of `out`."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for block in range(len(blocks)):
            at = blocks[block]
            rest = load(out, at) - load(kernel, (a, at)) * wa - load(kernel, (b, at)) * wb
            store(out, at, rest - load(kernel, (c, at)) * wc - load(kernel, (d, at)) * wd)
    for i in range(whole, len(rows)):
        a, wa = rows[i], weights[i]
        for block in range(len(blocks)):
            at = blocks[block]
            store(out, at, load(out, at) - load(kernel, (a, at)) * wa)
