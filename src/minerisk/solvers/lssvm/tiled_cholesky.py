"""Invert the Cholesky factor of a small matrix, by blocked elimination in tiles of 8 x 8.

LAPACK's triangular inverse is built for large matrices, and spends most of its time on overhead at
a few hundred rows. Here a matrix is kept as panels of eight columns: entry (row, column) is at
``panels[column // 8, row * 8 + column % 8]``, so a tile is 64 numbers in a row.
"""

import numpy as np

from minerisk.solvers.compiled.simd import VECTOR_WIDTH, fill, inlined, load, repeat, store, total
from minerisk.utils.array_types import Floats

TILE = VECTOR_WIDTH * VECTOR_WIDTH
Place = tuple[int, int]
"""A panel, and the position in it at which a row starts."""


@inlined
def clear_tile(panels: Floats, place: Place) -> None:
    for at in range(place[1], place[1] + TILE, VECTOR_WIDTH):
        store(panels, (place[0], at), fill(0.0))


@inlined
def subtract_product(
    out: Floats, place: Place, P: Floats, p: Place, Q: Floats, q: Place, rows: int
) -> None:
    """Take P'Q from a tile of `out`, where P and Q are `rows` rows of a panel."""
    panel, at = place
    a, b = load(out, (panel, at)), load(out, (panel, at + 8))
    c, d = load(out, (panel, at + 16)), load(out, (panel, at + 24))
    e, f = load(out, (panel, at + 32)), load(out, (panel, at + 40))
    g, h = load(out, (panel, at + 48)), load(out, (panel, at + 56))
    for step in range(rows):
        right, k = load(Q, (q[0], q[1] + step * VECTOR_WIDTH)), p[1] + step * VECTOR_WIDTH
        a, b = a - right * repeat(P, (p[0], k)), b - right * repeat(P, (p[0], k + 1))
        c, d = c - right * repeat(P, (p[0], k + 2)), d - right * repeat(P, (p[0], k + 3))
        e, f = e - right * repeat(P, (p[0], k + 4)), f - right * repeat(P, (p[0], k + 5))
        g, h = g - right * repeat(P, (p[0], k + 6)), h - right * repeat(P, (p[0], k + 7))
    store(out, (panel, at), a)
    store(out, (panel, at + 8), b)
    store(out, (panel, at + 16), c)
    store(out, (panel, at + 24), d)
    store(out, (panel, at + 32), e)
    store(out, (panel, at + 40), f)
    store(out, (panel, at + 48), g)
    store(out, (panel, at + 56), h)


@inlined
def _invert_tile(panels: Floats, block: int, spare: Floats) -> bool:
    """Replace a tile on the diagonal by the inverse of its Cholesky factor, if it has one."""
    corner = block * TILE
    for i in range(VECTOR_WIDTH):
        store(spare, (0, i * VECTOR_WIDTH), load(panels, (block, corner + i * VECTOR_WIDTH)))
        store(panels, (block, corner + i * VECTOR_WIDTH), fill(0.0))
        panels[block, corner + i * VECTOR_WIDTH + i] = 1.0
    for i in range(VECTOR_WIDTH):
        pivot = spare[0, i * VECTOR_WIDTH + i]
        if not pivot > 0:
            return False
        row = load(spare, (0, i * VECTOR_WIDTH))
        inverse = load(panels, (block, corner + i * VECTOR_WIDTH))
        store(panels, (block, corner + i * VECTOR_WIDTH), inverse * (1.0 / np.sqrt(pivot)))
        for j in range(i + 1, VECTOR_WIDTH):
            factor, at = spare[0, i * VECTOR_WIDTH + j] / pivot, j * VECTOR_WIDTH
            store(spare, (0, at), load(spare, (0, at)) - row * factor)
            place = block, corner + at
            store(panels, place, load(panels, place) - inverse * factor)
    return True


@inlined
def invert_factor(panels: Floats, blocks: int, known: int, spare: Floats) -> bool:
    """Turn a symmetric A, given by its upper tiles, into the lower-triangular W with W'W = 1 / A.

    This is Gaussian elimination on [A | I]. The Cholesky factor stays in the tiles above the
    diagonal, so the first `known` blocks of an earlier call's result can be left as they are.
    `spare` holds two tiles. Returns False if A is not positive definite.
    """
    for i in range(blocks):
        top, done = i * TILE, i * VECTOR_WIDTH
        if i >= known:
            subtract_product(panels, (i, top), panels, (i, 0), panels, (i, 0), done)
            if not _invert_tile(panels, i, spare):
                return False
        for row in range(VECTOR_WIDTH):
            for column in range(VECTOR_WIDTH):
                entry = panels[i, top + row * VECTOR_WIDTH + column]
                spare[0, column * VECTOR_WIDTH + row] = -entry
        for j in range(known if i < known else 0, blocks):
            if j == i:
                continue
            skipped = j * VECTOR_WIDTH if j < i else 0
            if j < i:
                clear_tile(panels, (j, top))
            at = skipped * VECTOR_WIDTH
            subtract_product(panels, (j, top), panels, (i, at), panels, (j, at), done - skipped)
            for at in range(0, TILE, VECTOR_WIDTH):
                store(spare, (1, at), load(panels, (j, top + at)))
            clear_tile(panels, (j, top))
            subtract_product(panels, (j, top), spare, (0, 0), spare, (1, 0), VECTOR_WIDTH)
    return True


@inlined
def times(panels: Floats, rows: int, blocks: int, lower: bool, x: Floats, out: Floats) -> None:
    """out = M x, for a matrix of `rows` rows and `blocks` panels that may be lower-triangular."""
    for row in range(rows):
        summed = fill(0.0)
        for j in range(row // VECTOR_WIDTH + 1 if lower else blocks):
            summed = summed + load(panels, (j, row * VECTOR_WIDTH)) * load(x, j * VECTOR_WIDTH)
        out[row] = total(summed)


@inlined
def transposed_times(
    panels: Floats, rows: int, blocks: int, lower: bool, x: Floats, out: Floats
) -> None:
    """out = M'x, for such a matrix. Its rows fill whole blocks."""
    for j in range(blocks):
        a = b = c = d = fill(0.0)
        for row in range(j * VECTOR_WIDTH if lower else 0, rows, 4):
            at = row * VECTOR_WIDTH
            a = a + load(panels, (j, at)) * repeat(x, row)
            b = b + load(panels, (j, at + 8)) * repeat(x, row + 1)
            c = c + load(panels, (j, at + 16)) * repeat(x, row + 2)
            d = d + load(panels, (j, at + 24)) * repeat(x, row + 3)
        store(out, j * VECTOR_WIDTH, (a + b) + (c + d))
