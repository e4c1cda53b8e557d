"""Columns of new sites that seem to be in another unit than the past sites'."""

from collections.abc import Iterator

import numpy as np

from minerisk.grading.fitted import FittedGrader
from minerisk.grading.safety.applicability import FAR_SPANS
from minerisk.grading.safety.flags import DoubtfulCell
from minerisk.messages import InputError
from minerisk.tables.parsing.units import powers_of_ten
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import Matched
from minerisk.utils.array_types import Floats

_DECADES = 0.7
"""Two columns are a power of ten apart if their medians are, to within this much of one."""
_TOGETHER, _OUTSIDE = 0.9, 0.1
"""The shares of a column that must be unusual, or outside the past range, to show a slip."""


def unit_slips(
    table: str,
    sites: Floats,
    factors: list[Factor],
    matched: Matched,
    grader: FittedGrader,
    refuse: bool,
    together: bool = True,
) -> Iterator[DoubtfulCell]:
    """Cells that may be in another unit. With ``refuse``, a unit that can be named is an error.

    ``together`` says that the rows are one survey, whose values say something of each other.
    """
    for j, factor in enumerate(factors):
        if factor.kind != "number" or factor.codes:
            continue
        rows = np.flatnonzero(np.abs(sites[:, j]) > 0)
        values, past = sites[rows, j], grader.domain.cases[:, j]
        if not len(rows) or not len(past := past[np.abs(past) > 0]):
            continue
        others = powers_of_ten(factor.unit or "") if factor.name in matched.assumed_units else {}
        if refuse and together and (unit := _likely_unit(np.abs(values), np.abs(past), others)):
            raise InputError(
                "Column '{column}' of {table} names no unit. Its values, such as {value}, fit past "
                "sites as {likely} and not as {unit}. Put the true unit in its header, as in "
                "'{column} ({likely})'.",
                column=matched.headers[factor.name],
                table=table,
                value=f"{values[0]:g}",
                likely=unit,
                unit=factor.unit,
            )
        if together and _off_scale(np.abs(values), np.abs(past), grader.has_upper_limit[j]):
            yield from (DoubtfulCell(row, j, "other unit") for row in rows.tolist())
        for limit in (limit for limit in grader.limits if limit.column == factor.name):
            for size in (size for size in others.values() if _would_fit(values, past, size)):
                hidden = limit.reached(values * size) & ~limit.reached(values)
                for row, value in zip(rows[hidden].tolist(), values[hidden].tolist(), strict=True):
                    yield DoubtfulCell(row, j, "no unit", *sorted([value, value * size]))


def _decades_off(values: Floats, past: Floats) -> float:
    """The logarithm of what the values must be multiplied by, to be like the past ones."""
    return float(np.log10(np.median(past)) - np.log10(np.median(values)))


def _unusual(values: Floats, past: Floats, too_small: bool, tail: float) -> float:
    """The share of the values in one ``tail`` of the past ones, or beyond it."""
    low, high = np.quantile(past, [tail, 1 - tail])
    return float(np.mean(values < low if too_small else values > high))


def _likely_unit(values: Floats, past: Floats, others: dict[str, float]) -> str | None:
    if len(values) < 2 or not others:
        return None
    off = _decades_off(values, past)
    misfits = {unit: abs(np.log10(size) - off) for unit, size in others.items()}
    unit = min(misfits, key=misfits.__getitem__)
    together = _unusual(values, past, off > 0, 0.05) >= _TOGETHER
    return unit if together and misfits[unit] < _DECADES < abs(off) else None


def _off_scale(values: Floats, past: Floats, normally_small: bool) -> bool:
    """Whether the column is shifted so that even its values within the past range are in doubt."""
    off = _decades_off(values, past)
    if abs(off) < _DECADES or (off > 0 and normally_small):
        return False
    return _unusual(values, past, off > 0, 0) * len(values) >= max(2, _OUTSIDE * len(values))


def _would_fit(values: Floats, past: Floats, size: float) -> bool:
    """Whether all the values are unusual as they stand, and believable in a unit of this size."""
    low, high, converted = past.min(), past.max(), values * size
    believable = (converted >= low / 10) & (converted <= high + FAR_SPANS * (high - low))
    return bool(believable.all()) and _unusual(values, past, size > 1, 0.1) == 1
