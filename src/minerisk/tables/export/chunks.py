"""Turning a long table into bytes, a few chunks at a time."""

from collections.abc import Callable, Iterator

import pandas as pd

from minerisk.utils.parallel import CancellablePool

_CHUNK_ROWS, _THREADS = 10_000, 4


def encoded_chunks(
    frame: pd.DataFrame, encode: Callable[[pd.DataFrame, int], bytes]
) -> Iterator[bytes]:
    """``encode(chunk, first row)`` in order. Arrow lets several threads do it side by side."""
    starts = range(0, len(frame), _CHUNK_ROWS)
    with CancellablePool(_THREADS) as pool:
        for first in range(0, len(starts), _THREADS):
            batch = starts[first : first + _THREADS]
            yield from pool.map(encode, [frame.iloc[at : at + _CHUNK_ROWS] for at in batch], batch)
