"""An active-set method for the SVM's dual: Newton steps on the free multipliers.

Each round frees the rows that most violate the stopping rule, then walks to the minimum over the
free set, fixing any multiplier that meets a bound on the way. The number of rounds depends on how
many rows change status and not on conditioning, so it suits a large C and a warm start.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.simd import (
    LANES,
    fill,
    inner,
    larger,
    largest,
    load,
    store,
    tag_of,
    tagged,
    where_less,
)
from minerisk.solvers.svm.inverse_hessian import FreeSet, join, leave, project
from minerisk.solvers.svm.problem import NONE, Dual, extremes, free_rows, restore_sum, subtract_rows
from minerisk.utils.array_types import Floats, Ints

JOINERS = 4
"""The most rows freed in one round."""

MOST_FREE = 1000
"""The working space holds a free set of this size."""

_MOST_STALLS = 3


class Walk(NamedTuple):
    """Working space. The first four follow the members of the free set."""

    step: Floats
    position: Floats
    floor: Floats
    ceiling: Floats
    violation: Floats
    rows: Ints
    changes: Floats


@inner
def _free_violators(dual: Dual, free: FreeSet, walk: Walk, count: int, tolerance: float) -> int:
    """Free the rows whose residual strays furthest from the members', and return the new count."""
    violation, blocks = walk.violation, dual.blocks
    level = dual.residual[free.members[0]]
    for block in range(len(blocks)):
        at = blocks[block]
        beta, excess = load(dual.beta, at), load(dual.residual, at) - level
        rise = where_less(beta, load(dual.upper, at), excess, NONE)
        fall = where_less(load(dual.lower, at), beta, 0.0 - excess, NONE)
        store(violation, at, tagged(larger(rise, fall), at))
    for i in range(count):
        violation[free.members[i]] = NONE
    for _ in range(JOINERS):
        worst = fill(NONE)
        for block in range(len(blocks)):
            worst = larger(worst, load(violation, blocks[block]))
        if not largest(worst) > tolerance / 4:
            break
        row = tag_of(largest(worst))
        violation[row] = NONE
        join(dual, free, count, row)
        count += 1
    return count


@inner
def _walk(dual: Dual, free: FreeSet, walk: Walk, count: int) -> int:
    """Go to the minimum over the members, and return how many are still free. They come first."""
    step, position, floor, ceiling = walk.step, walk.position, walk.floor, walk.ceiling
    level = dual.residual[free.members[0]]
    for i in range(count):
        row = np.uint64(free.members[i])
        free.source[i] = dual.residual[row] - level
        position[i], floor[i], ceiling[i] = dual.beta[row], dual.lower[row], dual.upper[row]
    project(free, count)
    for at in range(0, count, LANES):
        store(step, at, load(free.image, at))

    left = count
    while left > 1:
        nearest = fill(-2.0)
        for at in range(0, left, LANES):
            move = load(step, at)
            room = where_less(move, 0.0, load(floor, at), load(ceiling, at)) - load(position, at)
            share = where_less(0.0, move * move, 0.0 - room / move, -2.0)
            nearest = larger(nearest, tagged(larger(-2.0, share), at))
        stopped = largest(nearest) > -1.0
        place = tag_of(largest(nearest))
        bound = floor[place] if step[place] < 0 else ceiling[place]
        length = max(0.0, (bound - position[place]) / step[place]) if stopped else 1.0
        for at in range(0, left, LANES):
            store(position, at, load(position, at) + load(step, at) * length)
            store(step, at, load(step, at) * (1.0 - length))
        if not stopped:
            break
        row = free.members[place]
        leave(free, left, place, step)
        left -= 1
        position[place], floor[place], ceiling[place] = position[left], floor[left], ceiling[left]
        free.members[left], position[left] = row, bound

    return left


@inner
def _move(dual: Dual, free: FreeSet, walk: Walk, count: int) -> float:
    """Move the members to where the walk ended, and return twice the fall in the objective.

    The walk is only a proposal. Feasibility and the residual do not depend on its accuracy.
    """
    members, changes = free.members, walk.changes
    if not np.isfinite(walk.position[0]):
        return 0.0
    excess = 0.0
    for i in range(count):
        row = np.uint64(members[i])
        changes[i] = dual.beta[row]
        dual.beta[row] = min(dual.upper[row], max(dual.lower[row], walk.position[i]))
        excess += dual.beta[row] - changes[i]
    restore_sum(dual, members, count, excess)
    fall = 0.0
    for i in range(count):
        row = np.uint64(members[i])
        changes[i] = dual.beta[row] - changes[i]
        fall += changes[i] * dual.residual[row]
    subtract_rows(dual.residual, dual.kernel.values, dual.blocks, members, changes, count)
    for i in range(count):
        fall += changes[i] * dual.residual[np.uint64(members[i])]
    return fall


@inner
def active_set(dual: Dual, free: FreeSet, walk: Walk, tolerance: float, allowance: float) -> float:
    """Improve the solution until it is reached, or stalls, or outgrows the working space.

    Returns the work done, in multiplications. It stops soon after that passes `allowance`.
    """
    # Free rows that do not fit are held where they are, and join later if they need to move.
    count = min(free_rows(dual, walk.rows), MOST_FREE * 3 // 4)
    for i in range(count):
        join(dual, free, i, walk.rows[i])
    work, stalls = count**3 / 3, 0
    while True:
        moved, fall = count, 0.0
        if count > 1:
            count = _walk(dual, free, walk, moved)
            fall = _move(dual, free, walk, moved)
        stalls = 0 if fall > 0 else stalls + 1
        work += (moved + 20) * (LANES * len(dual.blocks) + 2 * moved * (JOINERS + moved - count))
        highest, lowest = extremes(dual)
        if not highest - lowest > tolerance or stalls > _MOST_STALLS or work > allowance:
            return work
        if count + JOINERS + 1 >= len(free.basis):
            return work
        if count == 0:
            join(dual, free, count, tag_of(highest))
            count += 1
        count = _free_violators(dual, free, walk, count, tolerance)
