"""Growing one decision tree on binned factors, to lower the squared error of its targets."""

import numpy as np

from minerisk.solvers.compiled.disk_cache import cached_njit
from minerisk.utils.array_types import Floats, Ints


@cached_njit(nogil=True)
def grow(
    bins: Ints,
    width: int,
    classes: Ints,
    targets: Floats,
    rows: Ints,
    counts: Floats,
    draws: Floats,
    tried: int,
    leaf: float,
    signs: Floats,
    nodes: Ints,
    totals: Floats,
) -> int:
    """Fill ``nodes`` and ``totals``, and return how many nodes there are.

    ``bins`` is factors x rows, all below ``width``, and ``targets`` classes x outputs.
    Each of ``rows`` counts ``counts[row]`` times. A node tries ``tried`` factors, chosen by the
    uniform ``draws``, and leaves at least ``leaf`` on each side. It is stored as its factor, the
    last bin on its left, the first on its right, its left child (0 for a leaf), and the start and
    end of its rows.
    ``totals`` gets each node's count of each class. A split gains less, or nothing, from an output
    that moves against its factor's entry in ``signs``.
    """
    factors, outputs = np.arange(len(bins)), targets.shape[1]
    sums, sizes = np.zeros((width, outputs)), np.zeros(width)
    whole, left = np.zeros(outputs), np.zeros(outputs)
    nodes[0, 5], count, node, drawn = len(rows), 1, -1, 0
    while node + 1 < count:
        node += 1
        start, end, size, best = nodes[node, 4], nodes[node, 5], 0.0, 1e-9
        whole[:] = 0
        for row in rows[start:end]:
            size += counts[row]
            totals[node, classes[row]] += counts[row]
            for k in range(outputs):
                whole[k] += counts[row] * targets[classes[row], k]
        if totals[node, classes[rows[start]]] == size:
            continue
        for turn in range(len(factors)):
            if turn >= tried and best > 1e-9:
                break
            drawn = (drawn + 1) % len(draws)
            pick = turn + int(draws[drawn] * (len(factors) - turn))
            factors[turn], factors[pick] = factors[pick], factors[turn]
            column, sign = bins[factors[turn]], signs[factors[turn]]
            lowest, highest = width, 0
            for row in rows[start:end]:
                lowest, highest = min(lowest, int(column[row])), max(highest, int(column[row]))
                sizes[column[row]] += counts[row]
                for k in range(outputs):
                    sums[column[row], k] += counts[row] * targets[classes[row], k]
            left[:] = 0
            below, last = 0.0, 0
            for place in range(lowest, highest + 1):
                if sizes[place] == 0:
                    continue
                if leaf <= below <= size - leaf:
                    gain = 0.0
                    for k in range(outputs):
                        rise = whole[k] * below - left[k] * size
                        gain += rise**2 * (1 - abs(sign) if rise * sign < 0 else 1)
                    gain /= below * (size - below) * size
                    if gain > best:
                        best = gain
                        nodes[node, 0], nodes[node, 1], nodes[node, 2] = factors[turn], last, place
                below, last, sizes[place] = below + sizes[place], place, 0
                for k in range(outputs):
                    left[k] += sums[place, k]
                    sums[place, k] = 0
        if best > 1e-9:
            middle = start
            for at in range(start, end):
                if bins[nodes[node, 0], rows[at]] <= nodes[node, 1]:
                    rows[at], rows[middle] = rows[middle], rows[at]
                    middle += 1
            nodes[node, 3] = count
            nodes[count, 4], nodes[count, 5] = start, middle
            nodes[count + 1, 4], nodes[count + 1, 5] = middle, end
            count += 2
    return count
