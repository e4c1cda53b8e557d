"""The gradient of an ARD kernel in its column weights, without a rows x rows x columns array."""

import numpy as np

from minerisk.solvers.compiled.disk_cache import cached_njit
from minerisk.utils.array_types import Floats


@cached_njit(nogil=True, fastmath=True)
def weighted_pair_distances(W: Floats, columns: Floats, squared: bool) -> Floats:
    """For each column, the sum over pairs of rows of W times their distance, or its square.

    Only the upper triangle of W is read.
    """
    sums = np.zeros(len(columns))
    for i in range(len(W)):
        row = W[i, i + 1 :]
        for j in range(len(columns)):
            own, others, total = columns[j, i], columns[j, i + 1 :], 0.0
            for k in range(len(row)):
                distance = abs(others[k] - own)
                total += row[k] * (distance * distance if squared else distance)
            sums[j] += 2 * total
    return sums
