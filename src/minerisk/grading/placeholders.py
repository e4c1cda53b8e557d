"""Numbers that people and instruments write where nothing was measured."""

import numpy as np

from minerisk.utils.array_types import Bools, Floats

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_DECIMAL_NINES = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9, 999.25]
_REPEATED = [888.0, 8888.0, 88888.0, 7777.0, 32767.0, 32768.0, 65535.0, 2.0**31 - 1, 2.0**31]
_POSITIVE = [*_NINES, *_DECIMAL_NINES, *_REPEATED]
_CODES = np.array([*_POSITIVE, *np.negative(_POSITIVE), -1, -9, -88, -100, -1000, -10000])
_OVERFLOW = 1e30
"""Instruments mark an overflow with a number near the end of the floats, such as 9.9e37."""


def is_code(values: Floats, reference: Floats) -> Bools:
    """Which values are codes for "not measured", such as -999 or 9999.

    A code counts only if it lies far from the ``reference`` values, which are the column's own or
    the past sites'. So 999 stays a depth among depths of 600 to 1,100.
    """
    coded = _looks_like_code(values)
    if not coded.any():
        return coded
    others = reference[~_looks_like_code(reference) & ~np.isnan(reference)]
    if not len(others):
        return coded & (np.abs(values) > 100)
    low, high = others.min(), others.max()
    # A heavy tail thins out, so the gap that makes a value far grows with the gaps in that tail.
    inner_low, inner_high = np.quantile(others, [0.1, 0.9])
    above = high + max(high - low, 0.1 * abs(high)) * _tail_weight(high, inner_high, low)
    below = low - max(high - low, 0.1 * abs(low)) * _tail_weight(low, inner_low, high)
    # No amount, length or strength is negative, however wide its range.
    negative = (low >= 0) & (values < -max(low, 0.5)) & ((values < -1) | (low > 0))
    wrong_sign = negative | ((low > 0) & (values < 0) & (high > 10 * low))
    far: Bools = coded & ((values > above) | (values < below) | wrong_sign)
    return far


def _looks_like_code(values: Floats) -> Bools:
    return np.isin(values, _CODES) | (np.abs(values) >= _OVERFLOW)


def _tail_weight(end: float, inner: float, other_end: float) -> float:
    """1 for a column that ends abruptly, up to 3 for one whose last tenth spans most of it."""
    return 1 + 2 * abs(end - inner) / abs(end - other_end) if end != other_end else 1.0
