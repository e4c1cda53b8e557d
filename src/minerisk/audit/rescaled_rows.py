"""Rows that were scaled to 0..1 or to z-scores, and pasted among raw rows."""

from itertools import product

import numpy as np
import pandas as pd

from minerisk.utils.array_types import Bools, Floats

_LARGEST = (1.0, 2.0, 4.0)
"""The largest size of a value scaled by its column's range, of most z-scores, and of any."""
_FEWEST_RAW_ROWS = 5
_SAMPLE = 20_000


def rescaled_rows(numbers: pd.DataFrame) -> tuple[Bools, list[str]]:
    """Which rows are rescaled, and the columns that show it.

    Such a row is small in nearly every column, and far below the raw rows in two or more. It also
    stands apart: the smallest rows of a long tail have other rows just above them.
    """
    columns = {name: column.to_numpy() for name, column in numbers.items() if not _coded(column)}
    found, shown = np.zeros(len(numbers), dtype=bool), set[str]()
    if len(columns) < 2:
        return found, []
    # One column in six may have been left as it was.
    for largest, spared in product(_LARGEST, {0, len(columns) // 6}):
        small = _within(columns, largest, spared)
        if not small.any() or (~small).sum() < _FEWEST_RAW_ROWS:
            continue
        just_above = _within(columns, 1.5 * largest, spared) & ~small
        if just_above.sum() > small.sum() / 2:
            continue
        far = {name: _far_below(values, ~small) for name, values in columns.items()}
        # Zeros are a machine at rest, or "not measured". Scaling leaves fractions.
        scaled = sum(far[name] & (values != 0) for name, values in columns.items())
        found |= (rows := small & (sum(far.values()) >= 2) & (scaled >= 1))
        shown |= {name for name in far if far[name][rows].any()}
        # Once the rule has shown itself, the other small rows with one such value follow it.
        found |= small & (scaled >= 1) & (rows.sum() >= small.sum() / 2)
    return found, [name for name in columns if name in shown]


def _coded(column: pd.Series) -> bool:
    """Codes and small counts are often left as they were."""
    values = column.iloc[:_SAMPLE].dropna().unique()
    return len(values) <= 10 and not (values % 1).any()


def _within(columns: dict[str, Floats], largest: float, spared: int) -> Bools:
    """The rows with at most ``spared`` values of a greater size than ``largest``."""
    outside = sum(np.abs(values) > largest for values in columns.values())
    return np.asarray(outside <= spared)


def _far_below(values: Floats, raw: Bools) -> Bools:
    known = values[raw & ~np.isnan(values)]
    known = known[:: len(known) // _SAMPLE + 1]
    amounts = len(known) and np.mean(known > 0) >= 0.97
    low = np.percentile(known[known > 0], 1) if amounts else 0
    far: Bools = (values < low / 2) & (low > 0)
    return far
