"""Whether a table is a sequence, and which way its time runs."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from minerisk.audit.findings import Finding, note, warning
from minerisk.audit.identifier_columns import is_date
from minerisk.audit.statistics import (
    SEQUENCE_CORRELATION,
    neighbour_correlation,
    sorted_by_grade,
)
from minerisk.messages import say
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints

_DAY = 86_400
_READABLE = 0.9
_CLOCK_ONLY = r"\d\d?:\d\d[^-/]*"


class Timeline(NamedTuple):
    order: Ints
    """The places of the rows, earliest first."""
    findings: list[Finding]


def timeline(table: Table, X: pd.DataFrame, y: Ints, stated: bool) -> Timeline | None:
    """The order of the rows in time if they are ``stated`` or found to be a sequence."""
    by_date = _by_date(table, X.index.to_numpy())
    graded = bool(y.any())
    if stated:
        if graded and sorted_by_grade(y[by_date.order]):
            message = say(
                "Each grade's rows lie in one block. If the table was sorted by grade, restore "
                "its time order or leave out --time-ordered."
            )
            by_date.findings.append(warning("time order", message))
        return by_date
    as_saved = np.arange(len(y))
    orders = [as_saved] if (by_date.order == as_saved).all() else [by_date.order, as_saved]
    for order in orders:
        alike = neighbour_correlation(X, order)
        if alike >= SEQUENCE_CORRELATION and not (graded and sorted_by_grade(y[order])):
            message = say(
                "Neighbouring rows are nearly alike (rank correlation {correlation}), so the "
                "table is taken as a sequence and validated in time order.",
                correlation=f"{alike:.2f}",
            )
            return Timeline(by_date.order, [note("sequence", message), *by_date.findings])
    return None


def _by_date(table: Table, rows: Ints) -> Timeline:
    as_saved = np.arange(len(rows))
    headers = [header for header in table.headers if is_date(table, header)]
    if not headers:
        message = say("No column gives the time, so the first row is taken as the earliest.")
        return Timeline(as_saved, [note("time order", message)])
    header, readings = _readings(table.values[headers].iloc[rows])
    orders = [_order(moments) for moments in readings]
    # Of the ways to read 03/04/2024, one that puts the rows in a line is the one that was meant.
    in_line = [order for order in orders if (np.abs(np.diff(order)) == 1).all()]
    orders = in_line or orders
    if not orders or any((order != orders[0]).any() for order in orders):
        message = say(
            "The times in '{column}' cannot be put in order, so the first row is taken as the "
            "earliest. If it is not, write the dates as year-month-day.",
            column=header,
        )
        return Timeline(as_saved, [warning("time order", message)])
    if (orders[0] == as_saved).all():
        return Timeline(as_saved, [])
    if in_line:
        message = say("'{column}' runs newest first, so the rows were reversed.", column=header)
    else:
        message = say(
            "The rows were out of time order, and were sorted by '{column}'.", column=header
        )
    return Timeline(orders[0], [note("time order", message)])


def _order(moments: Floats) -> Ints:
    """Earliest first. Rows of one moment keep the direction in which the table mostly runs."""
    if np.sign(np.diff(moments)).sum() >= 0:
        return np.argsort(moments, kind="stable")
    return len(moments) - 1 - np.argsort(moments[::-1], kind="stable")


def _readings(dates: pd.DataFrame) -> tuple[str, list[Floats]]:
    """The column that tells the time, and each possible reading of it."""
    clocks = [header for header in dates if _is_clock(dates[header])]
    times = _moments("2000-01-01 " + dates[clocks[0]], ["ISO8601", "mixed"]) if clocks else []
    for header in dates.columns.drop(clocks):
        column = dates[header]
        if pd.api.types.is_float_dtype(column):
            return header, [_filled(column)] if column.notna().any() else []
        if days := _calendar(column):
            whole_days = times and not (days[0] % _DAY).any()
            return header, [day + times[0] % _DAY for day in days] if whole_days else days
    # A clock alone comes round each midnight, so it tells only which way the rows run.
    ways = [np.sign(np.sign(np.diff(clock)).sum()) for clock in times]
    return dates.columns[0], [np.arange(len(dates), dtype=float) * way for way in ways]


def _is_clock(column: pd.Series) -> bool:
    if pd.api.types.is_float_dtype(column):
        return False
    return bool(column.iloc[:100].dropna().str.fullmatch(_CLOCK_ONLY).mean() > 0.5)


def _calendar(column: pd.Series) -> list[Floats]:
    text = column.str.replace("[年月]", "-", regex=True).str.replace("[日号]", "", regex=True)
    if found := _moments(text, ["ISO8601"]):
        return found
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        forms = {
            guess_datetime_format(example, dayfirst=day_first)
            for example in text.dropna().iloc[:3]
            for day_first in (False, True)
        }
    return [moments for form in sorted(forms - {None}) for moments in _moments(text, [form])]


def _moments(text: pd.Series, forms: list[str]) -> list[Floats]:
    """Seconds since 1970 by the first form that fits; no reading if none does."""
    for form in forms:
        for part in (text.iloc[:: len(text) // 200 + 1], text):
            read = pd.to_datetime(part, format=form, errors="coerce", utc=True)
            if read.count() <= _READABLE * part.count():
                break
        else:
            return [_filled((read - pd.Timestamp(0, tz="UTC")).dt.total_seconds())]
    return []


def _filled(moments: pd.Series) -> Floats:
    """A row without a time stays beside the row above it."""
    filled: Floats = moments.ffill().bfill().to_numpy()
    return filled
