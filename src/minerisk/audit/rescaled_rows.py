"""Rows that were scaled to 0..1 or to z-scores, and pasted among raw rows."""

from itertools import product

import numpy as np
import pandas as pd

from minerisk.utils.array_types import Bools, Floats

_LARGEST = (1.0, 2.0, 4.0)
"""The largest size of a value scaled by its column's range, of most z-scores, and of any."""
_FEWEST_RAW_ROWS = 8
_SAMPLE = 20_000


def rescaled_rows(numbers: pd.DataFrame) -> tuple[Bools, list[str]]:
    """Which rows are rescaled, and the columns that show it.

    Such a row is small in nearly every column, including two or more whose raw values are large.
    It also stands apart: the smallest rows of a long tail have other rows just above them.
    """
    columns = {name: column.to_numpy() for name, column in numbers.items() if not _coded(column)}
    found, shown = np.zeros(len(numbers), dtype=bool), set[str]()
    # One column in six may have been left as it was.
    for largest, spared in product(_LARGEST, {0, len(columns) // 6}):
        outside = sum((np.abs(values) > largest for values in columns.values()), start=0 * found)
        small = outside <= spared
        if not small.any() or (~small).sum() < _FEWEST_RAW_ROWS:
            continue
        raw = np.flatnonzero(~small)[:: len(small) // _SAMPLE + 1]
        large = {n: v for n, v in columns.items() if np.mean(v[raw] > 2 * largest) > 0.6}
        if len(large) < 2:
            continue
        rows = np.flatnonzero(small)
        cells = np.column_stack([values[np.r_[raw, rows]] for values in large.values()])
        found[rows] |= (apart := _apart(cells[: len(raw)], cells[len(raw) :], largest))
        shown |= set(large) if apart.any() else set()
    return found, [name for name in columns if name in shown]


def _coded(column: pd.Series) -> bool:
    """Codes and small counts are often left as they were."""
    values = column.iloc[:_SAMPLE].dropna().unique()
    return len(values) <= 10 and not (values % 1).any()


def _apart(raw: Floats, small: Floats, largest: float) -> Bools:
    """The small rows that hold fractions, if together they lie far below the raw rows."""
    # Zeros alone are a machine at rest, or "not measured".
    telling: Bools = (small % 1 > 0).any(axis=1) & (np.isfinite(small).sum(axis=1) >= 2)
    logs = [pd.DataFrame(np.log(cells.clip(min=largest / 4))) for cells in (raw, small[telling])]
    usual, low = ((frame - logs[0].median()).mean(axis=1) for frame in logs)
    spread = (usual.median() - usual.quantile(0.16)) or usual.std()
    # Each further row makes it less likely that these are merely the smallest sites.
    far = low.median() < usual.median() - spread * max(2.5, 5.5 - len(low) / 2)
    edge = usual.quantile(min(0.03, len(low) / len(usual) / 4))
    gap = low.quantile(0.8) < edge - max(spread / 2, np.log(2))
    telling[telling] = (low < edge) & bool(far and gap)
    return telling
