"""Turning a long table into bytes, a few chunks at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future

import pandas as pd

from minerisk.utils.parallel import CancellablePool, usable_cores

_CHUNK_ROWS, _MOST_THREADS = 10_000, 4


def encoded_chunks(
    frame: pd.DataFrame, encode: Callable[[pd.DataFrame, int], bytes]
) -> Iterator[bytes]:
    """``encode(chunk, first row)`` in order. Arrow lets several threads do it side by side."""
    ahead: deque[Future[bytes]] = deque()
    with CancellablePool(min(usable_cores(), _MOST_THREADS)) as pool:
        for start in range(0, len(frame), _CHUNK_ROWS):
            ahead.append(pool.submit(encode, frame.iloc[start : start + _CHUNK_ROWS], start))
            # The next chunks are encoded while this one is written.
            if len(ahead) > _MOST_THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
