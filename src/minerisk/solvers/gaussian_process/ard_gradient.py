"""The one loop of the default model that NumPy cannot do without a large temporary array."""

import numba
import numpy as np

from minerisk.utils.array_types import Floats


@numba.njit(cache=True, nogil=True, fastmath=True)  # type: ignore[untyped-decorator]
def gap_sums(W: Floats, columns: Floats, squared: bool) -> Floats:
    """For each column, the sum over pairs of rows of W times their gap, or its square.

    Only the upper triangle of W is read.
    """
    sums = np.zeros(len(columns))
    for i in range(len(W)):
        row = W[i, i + 1 :]
        for j in range(len(columns)):
            own, others, total = columns[j, i], columns[j, i + 1 :], 0.0
            for k in range(len(row)):
                gap = abs(others[k] - own)
                total += row[k] * (gap * gap if squared else gap)
            sums[j] += 2 * total
    return sums
