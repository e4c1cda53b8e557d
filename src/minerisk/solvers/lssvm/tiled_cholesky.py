"""Partial Cholesky factorisation of small matrices, in tiles of 8 x 8.

LAPACK spends most of its time on overhead at a few hundred rows. Here all matrices lie in one flat
array, `memory`. Each is its upper triangle, as panels of eight columns: a panel's row is eight
numbers, and a tile is 64. A matrix is described by a table, with a line for each block of rows.
"""

from typing import Any

import numpy as np

from minerisk.solvers.compiled.simd import (
    ACCUMULATORS,
    VECTOR_WIDTH,
    aligned_empty,
    fill,
    inlined,
    load,
    repeat,
    store,
    total,
)
from minerisk.utils.array_types import Floats, Ints

TILE = VECTOR_WIDTH * VECTOR_WIDTH

_IDENTITY, REDUCED, _MULTIPLIERS, _SCALES, FIRST_FREE = range(0, 5 * TILE, TILE)
"""The working tiles at the start of memory. `REDUCED` is the last diagonal tile, as eliminated."""

PANEL, SOURCE_PANEL, SOURCE_ROW, UNKNOWNS, SKIPPED = range(5)
"""The columns of a table:

- where the block's panel starts in memory;
- the same in the source, which is the matrix that this one is taken from;
- how far down a panel of the source the block's rows are;
- where the block's unknowns are in a solution;
- a bit for each row that is not to be eliminated, and so takes no part.
"""

_Tile = tuple[Any, ...]
"""Eight rows, which the compiler keeps in registers."""


def new_memory(size: int) -> Floats:
    memory: Floats = aligned_empty(1, size)[0]
    memory[:FIRST_FREE] = np.eye(FIRST_FREE // VECTOR_WIDTH, VECTOR_WIDTH).ravel()
    return memory


@inlined
def _load_tile(memory: Floats, at: int) -> _Tile:
    return (
        load(memory, at), load(memory, at + 8), load(memory, at + 16), load(memory, at + 24),
        load(memory, at + 32), load(memory, at + 40), load(memory, at + 48), load(memory, at + 56),
    )  # fmt: skip


@inlined
def _minus_outer(tile: _Tile, row: Any, memory: Floats, at: int) -> _Tile:
    """The tile, less the row times each of the eight numbers from `at` on."""
    a, b, c, d, e, f, g, h = tile
    return (
        a - row * repeat(memory, at), b - row * repeat(memory, at + 1),
        c - row * repeat(memory, at + 2), d - row * repeat(memory, at + 3),
        e - row * repeat(memory, at + 4), f - row * repeat(memory, at + 5),
        g - row * repeat(memory, at + 6), h - row * repeat(memory, at + 7),
    )  # fmt: skip


@inlined
def _rotated(tile: _Tile) -> _Tile:
    """The tile with its next row first. A loop reads rows this way, to keep them in registers."""
    a, b, c, d, e, f, g, h = tile
    return b, c, d, e, f, g, h, a


@inlined
def eliminate(memory: Floats, blocks: Ints, count: int) -> bool:
    """Take a matrix from its source, and eliminate its first `count` blocks of rows.

    These become rows of the factor U, with the inverse of U' in each diagonal tile. The later
    blocks become the Schur complement. The matrix's last tile is left unscaled, so its skipped rows
    hold the solutions for their columns. Returns False if a pivot is not positive.
    """
    definite = True
    for i in range(len(blocks)):
        left, done = blocks[i, PANEL], min(i, count) * TILE
        source_row, skipped = blocks[i, SOURCE_ROW], blocks[i, SKIPPED]
        for j in range(np.uint64(i), np.uint64(len(blocks))):
            right, source = blocks[j, PANEL], blocks[j, SOURCE_PANEL] + source_row
            if blocks[j, SOURCE_ROW] < source_row:  # The source holds only the tile's transpose.
                mirrored, source = blocks[i, SOURCE_PANEL] + blocks[j, SOURCE_ROW], REDUCED
                for at in range(TILE):
                    row, column = at // VECTOR_WIDTH, at % VECTOR_WIDTH
                    memory[REDUCED + at] = memory[mirrored + column * VECTOR_WIDTH + row]
            tile, out = _load_tile(memory, source), right + i * TILE
            for first in range(0, VECTOR_WIDTH, ACCUMULATORS):  # As many rows as registers hold.
                for at in range(0, done, VECTOR_WIDTH):
                    new = _minus_outer(tile, load(memory, right + at), memory, left + first + at)
                    tile = new[:ACCUMULATORS] + tile[ACCUMULATORS:]
                tile = tile[ACCUMULATORS:] + tile[:ACCUMULATORS]
            if i >= count:
                for at in range(0, TILE, VECTOR_WIDTH):
                    store(memory, out + at, tile[0])
                    tile = _rotated(tile)
                continue
            if right == left:  # Find the row operations, and then apply them to the identity.
                for k in range(VECTOR_WIDTH):
                    at = k * VECTOR_WIDTH
                    store(memory, REDUCED + at, tile[0])
                    pivot = np.inf if skipped >> k & 1 else memory[REDUCED + at + k]
                    definite &= pivot > 0
                    store(memory, _MULTIPLIERS + at, tile[0] * (1 / pivot))
                    memory[_SCALES + k] = np.sqrt(1 / pivot) if i < len(blocks) - 1 else 1.0
                    tile = _rotated(_minus_outer(tile, tile[0], memory, _MULTIPLIERS + at + k))
                tile = _load_tile(memory, _IDENTITY)
            for k in range(VECTOR_WIDTH):
                at = k * VECTOR_WIDTH
                store(memory, out + at, tile[0] * repeat(memory, _SCALES + k))
                tile = _rotated(_minus_outer(tile, tile[0], memory, _MULTIPLIERS + at + k))
    return definite


@inlined
def back_substitute(memory: Floats, blocks: Ints, count: int, x: Floats) -> None:
    """From the unknowns of the later blocks, find those of the first `count`, for U x = 0."""
    for i in range(count - 1, -1, -1):
        a = b = c = d = e = f = g = h = solved = fill(0.0)
        for j in range(len(blocks) - 1, i, -1):
            known = load(x, blocks[np.uint64(j), UNKNOWNS])
            u = _load_tile(memory, blocks[np.uint64(j), PANEL] + i * TILE)
            a, b, c, d = a + u[0] * known, b + u[1] * known, c + u[2] * known, d + u[3] * known
            e, f, g, h = e + u[4] * known, f + u[5] * known, g + u[6] * known, h + u[7] * known
        sums: _Tile = a, b, c, d, e, f, g, h
        for at in range(0, TILE, VECTOR_WIDTH):
            solved = solved - load(memory, blocks[i, PANEL] + i * TILE + at) * total(sums[0])
            sums = _rotated(sums)
        store(x, blocks[i, UNKNOWNS], solved)
