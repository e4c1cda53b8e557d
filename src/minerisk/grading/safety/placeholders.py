"""Numbers that people and instruments write where nothing was measured."""

import numpy as np

from minerisk.utils.array_types import Bools, Floats

_NINES = [float("9" * whole + "." + "9" * part) for whole in range(2, 11) for part in range(5)]
_OTHERS = [888, 8888, 88888, 7777, 6999, 7999, 999.25, 32767, 32768, 65535, 2**31 - 1, 2**31]
_LARGE = np.array([*_NINES, *_OTHERS])
_EXTREME = np.array([*_LARGE, *-_LARGE, -9, -9.9, -9.99, -9.999, -88])
"""Codes wherever they lie far beyond the other values."""
_CODES = np.unique([*_EXTREME, -1, -100, -1000, -10000])
"""The last four are codes only among values that are never negative."""
_OVERFLOW = 1e30
"""Instruments mark an overflow with a number near the end of the floats, such as 9.9e37."""


def looks_like_code(values: Floats) -> Bools:
    found: Bools = (values <= _CODES[_CODES < 0].max()) | (values >= _LARGE.min())
    # np.isin would sort the values, which takes longer than reading them.
    rest = values[found]
    found[found] = (_CODES[np.searchsorted(_CODES[:-1], rest)] == rest) | (abs(rest) >= _OVERFLOW)
    return found


def is_code(
    values: Floats, reference: Floats, *, written: Floats | None = None, signed: bool = False
) -> Bools:
    """Which values are codes for "not measured", such as -999 or 9999.

    A code must lie far from the ``reference`` values, which are the column's own or the past
    sites'. So 999 stays a depth among depths of 600 to 1,100. ``written`` holds the values as
    they were typed, if they have been converted to the reference's unit since. ``signed`` says
    that a negative value is natural, as a temperature's is.
    """
    written = values if written is None else written
    found = looks_like_code(written)
    if not found.any():
        return found
    codes, converted = written[found], values[found]
    alike = looks_like_code(reference)
    others = reference[~alike & ~np.isnan(reference)]
    if not len(others):
        found[found] = (codes <= -999) | (codes >= 9999)
        return found
    end = np.where(converted > 0, others.max(), -others.min())
    far = np.abs(converted) > end
    if far.any():
        # The longer a code, the less likely it is to be measured by chance, so it may lie nearer.
        times = np.select([np.abs(codes) < 100, np.abs(codes) < 1000], [3, 2], 1.5) * _tail(others)
        seen, counts = np.unique(reference[alike], return_counts=True)
        times[np.isin(converted, seen[(counts >= 3) & (np.abs(seen) > 100)])] = 1.2
        far = np.abs(converted) > times * np.maximum(end, np.median(np.abs(others)))
    far &= np.isin(codes, _EXTREME) | (np.abs(codes) >= _OVERFLOW)
    if others.min() >= 0 and not signed:
        # On a short scale of whole numbers, such as 0 and 1, -1 is one more step.
        is_scale = others.min() <= 1 and others.max() <= 10 and not (others % 1).any()
        far |= codes < (-1 if is_scale else 0)
    found[found] = far
    return found


def code_cells(sites: Floats, past: Floats, numeric: Bools) -> Bools:
    """Sites x factors: ``is_code`` of each numeric factor, against the past sites' values."""
    cells = looks_like_code(sites) & numeric
    for j in np.flatnonzero(cells.any(axis=0)):
        cells[:, j] = is_code(sites[:, j], past[:, j])
    return cells


def _tail(values: Floats) -> float:
    """1 for values that end abruptly, up to 2 for a heavy tail, whose next value may be far out."""
    inner, end = np.quantile(np.abs(values), [0.9, 1])
    return float(np.sqrt(end / inner)) if end < 4 * inner else 2.0
