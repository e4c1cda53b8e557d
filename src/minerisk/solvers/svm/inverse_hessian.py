"""A factor of the inverse Hessian over the free multipliers, for the active-set method.

The rows of a matrix W are directions that move only members of the set, keep their sum, and are
orthonormal under the kernel: W K W' = I. So W'W r is the Newton step for a residual r. Like an
inverse Cholesky factor, W is updated in O(k^2) when one of the k members joins or leaves.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.simd import VECTOR_WIDTH, fill, inlined, load, store, total
from minerisk.solvers.svm.problem import Dual, require_row
from minerisk.utils.array_types import Floats, Ints

RIDGE = 1e-7
"""Times the root of the set's size, the share added to the diagonal to cover a kernel's rounding.

It shortens a step but does not change the solution, which the next step approaches again.
"""


class FreeSet(NamedTuple):
    """With k members, W is basis[:k - 1, :k]; its padding to whole blocks is kept at zero."""

    members: Ints
    basis: Floats
    lengths: Ints
    """Of each direction, without its trailing zeros."""
    ridge: Floats
    """What was added to each member's diagonal to make the curvature positive."""
    source: Floats
    image: Floats


@inlined
def project(free: FreeSet, count: int) -> float:
    """Set image = W'W source, and return |W source|^2."""
    basis, source, image = free.basis, free.source, free.image
    for at in range(0, count + 1, VECTOR_WIDTH):
        store(image, at, fill(0.0))
    squares = 0.0
    whole = max(count - 1, 0) // 4 * 4
    for i in range(0, whole, 4):
        length = free.lengths[i + 3]
        a = b = c = d = fill(0.0)
        for at in range(0, length, VECTOR_WIDTH):
            block = load(source, at)
            a, b = a + load(basis, (i, at)) * block, b + load(basis, (i + 1, at)) * block
            c, d = c + load(basis, (i + 2, at)) * block, d + load(basis, (i + 3, at)) * block
        wa, wb, wc, wd = total(a), total(b), total(c), total(d)
        squares += wa * wa + wb * wb + wc * wc + wd * wd
        for at in range(0, length, VECTOR_WIDTH):
            part = load(basis, (i, at)) * wa + load(basis, (i + 1, at)) * wb
            part = part + load(basis, (i + 2, at)) * wc + load(basis, (i + 3, at)) * wd
            store(image, at, load(image, at) + part)
    for i in range(whole, count - 1):
        a = fill(0.0)
        for at in range(0, count, VECTOR_WIDTH):
            a = a + load(basis, (i, at)) * load(source, at)
        wa = total(a)
        squares += wa * wa
        for at in range(0, count, VECTOR_WIDTH):
            store(image, at, load(image, at) + load(basis, (i, at)) * wa)
    return squares


@inlined
def add_member(dual: Dual, free: FreeSet, count: int, row: int) -> None:
    """Add a row to the `count` members, by Gram-Schmidt on "raise it, lower the first member"."""
    kernel, members, basis = dual.kernel.values, free.members, free.basis
    require_row(dual, row)
    members[count] = row
    free.ridge[count] = RIDGE * np.sqrt(count + 1.0) * abs(dual.diagonal[row])
    if count == 0:
        return
    first = members[0]
    for i in range(count):
        member = np.uint64(members[i])
        free.source[i] = (
            np.float64(kernel[np.uint64(row), member]) - kernel[np.uint64(first), member]
        )
    free.source[0] -= free.ridge[0]
    curvature = dual.diagonal[row] - kernel[row, first] - free.source[0] - project(free, count)
    # A flat or downward direction gets a tiny curvature, so that the step runs to a bound.
    kept = max(abs(curvature), 1e-300) + free.ridge[count]
    free.ridge[count] = kept - curvature
    if count % VECTOR_WIDTH == 0:
        for i in range(count - 1):
            store(basis, (i, count), fill(0.0))
    scale = 1.0 / np.sqrt(kept)
    for at in range(0, count + 1, VECTOR_WIDTH):
        store(basis, (count - 1, at), load(free.image, at) * -scale)
    basis[count - 1, 0] -= scale
    basis[count - 1, count] = scale
    free.lengths[count - 1] = count + 1


@inlined
def remove_member(free: FreeSet, count: int, place: int, step: Floats) -> None:
    """Remove the member at `place`, whom the last one replaces, and correct the Newton step.

    A Householder reflection gathers all of that member's movement in the last direction, which is
    then dropped.
    """
    basis, column, moving = free.basis, free.source, free.image
    last, end = count - 2, count - 1
    squares = 0.0
    for i in range(end):
        column[i] = basis[i, place]
        squares += column[i] * column[i]
    for at in range(0, count, VECTOR_WIDTH):
        even = odd = fill(0.0)
        for i in range(0, last, 2):
            even = even + load(basis, (i, at)) * column[i]
            odd = odd + load(basis, (i + 1, at)) * column[i + 1]
        if end % 2:
            even = even + load(basis, (last, at)) * column[last]
        store(moving, at, even + odd)

    norm = np.sqrt(squares) if column[last] > 0 else -np.sqrt(squares)
    blocked, scale = step[place] / squares, 1.0 / (squares + norm * column[last])
    for at in range(0, count, VECTOR_WIDTH):
        store(step, at, load(step, at) - load(moving, at) * blocked)
        mirror = (load(moving, at) + load(basis, (last, at)) * norm) * scale
        for i in range(last):
            store(basis, (i, at), load(basis, (i, at)) - mirror * column[i])
    for i in range(last):
        basis[i, place] = basis[i, end]
        basis[i, end] = 0.0
        free.lengths[i] = end
    free.members[place], free.ridge[place] = free.members[end], free.ridge[end]
    step[place] = step[end]
    step[end] = 0.0
