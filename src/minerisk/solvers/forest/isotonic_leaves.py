"""Making a grown tree monotone, by isotonic regression of its leaves.

A site that moves along one factor passes from a leaf to a leaf that touches it. So the tree is
monotone if each such pair is in order. Bounding the leaves while the tree grows, as libraries do,
also orders leaves that do not touch, and fits worse.
"""

import numpy as np

from minerisk.solvers.compiled.disk_cache import cached_njit
from minerisk.utils.array_types import Floats, Ints

_SWEEPS = 20


@cached_njit(nogil=True)
def touching_leaves(factors: Ints, thresholds: Floats, left: Ints, signs: Floats) -> Ints:
    """Pairs x 2: the safer and the more dangerous of two leaves that meet across a directed factor.

    ``left`` is each node's left child, or 0 for a leaf. The right child follows it.
    """
    parents, stack = np.zeros(len(left), np.intp), np.zeros(len(left) + 1, np.intp)
    for node in range(len(left)):
        if left[node]:
            parents[left[node]] = parents[left[node] + 1] = node
    low, high, pairs = np.empty(len(signs)), np.empty(len(signs)), []
    for leaf in range(len(left)):
        if left[leaf]:
            continue
        low[:], high[:], node = -np.inf, np.inf, leaf
        while node:
            parent = parents[node]
            j = factors[parent]
            if node == left[parent]:
                high[j] = min(high[j], thresholds[parent])
            else:
                low[j] = max(low[j], thresholds[parent])
            node = parent
        for along in range(len(signs)):
            # Find the leaves just past this leaf's upper face.
            stack[0], size = 0, int(abs(signs[along]) == 1 and high[along] < np.inf)
            while size:
                size -= 1
                node = stack[size]
                if not left[node]:
                    pairs.append(leaf if signs[along] > 0 else node)
                    pairs.append(node if signs[along] > 0 else leaf)
                    continue
                j, threshold = factors[node], thresholds[node]
                if (high[j] if j == along else low[j]) < threshold:
                    stack[size], size = left[node], size + 1
                if high[j] > threshold or (j == along and high[j] == threshold):
                    stack[size], size = left[node] + 1, size + 1
    return np.array(pairs).reshape(-1, 2)


@cached_njit(nogil=True)
def isotonic(values: Floats, weights: Floats, pairs: Ints) -> Floats:
    """The values nearest in weighted squares such that no pair's first exceeds its second.

    Hildreth's method comes close. The mean of the two monotone envelopes then removes every
    violation that is left.
    """
    upper, multipliers = values.copy(), np.zeros(len(pairs))
    for _ in range(_SWEEPS):
        for at in range(len(pairs)):
            a, b = pairs[at, 0], pairs[at, 1]
            if multipliers[at] > 0 or upper[a] > upper[b]:
                step = (upper[a] - upper[b]) * weights[a] * weights[b] / (weights[a] + weights[b])
                step = max(step, -multipliers[at])
                multipliers[at] += step
                upper[a] -= step / weights[a]
                upper[b] += step / weights[b]
    lower, changed = upper.copy(), True
    while changed:
        changed = False
        for at in range(len(pairs)):
            a, b = pairs[at, 0], pairs[at, 1]
            if upper[a] > upper[b]:
                upper[b], changed = upper[a], True
            if lower[a] > lower[b]:
                lower[a], changed = lower[b], True
    return (upper + lower) / 2
