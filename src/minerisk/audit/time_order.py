"""Whether a table is a sequence, and which way its time runs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from minerisk.audit.findings import Finding, note, warning
from minerisk.audit.statistics import (
    SEQUENCE_CORRELATION,
    neighbour_correlation,
    sorted_by_grade,
)
from minerisk.audit.times import TimeColumns
from minerisk.messages import say
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints, Times


class Timeline(NamedTuple):
    order: Ints
    """The places of the rows, earliest first."""
    findings: list[Finding]


def timeline(
    table: Table, time: TimeColumns | None, X: pd.DataFrame, y: Ints, stated: bool
) -> Timeline | None:
    """The order of the rows in time if they are ``stated`` or found to be a sequence."""
    by_date = _by_date(table, time, X.index.to_numpy())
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


def _by_date(table: Table, time: TimeColumns | None, rows: Ints) -> Timeline:
    as_saved = np.arange(len(rows))
    if time is None:
        message = say("No column gives the time, so the first row is taken as the earliest.")
        return Timeline(as_saved, [note("time order", message)])
    header = ", ".join(time.headers)
    readings = [times[rows] for times in time.readings(table)]
    orders = [_order(_moments(t, time)) for t in readings if np.isnat(t).mean() < 0.5]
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


def _moments(times: Times, columns: TimeColumns) -> Floats:
    """The times as numbers. A row without a time stays beside the row above it."""
    numbers = np.where(np.isnat(times), np.nan, times.astype(float))
    moments: Floats = pd.Series(numbers).ffill().bfill().to_numpy()
    if columns.dated or "elapsed" in columns.parts:
        return moments
    # A clock alone comes round each midnight, so it tells only which way the rows run.
    return np.arange(len(moments), dtype=float) * float(np.sign(np.sign(np.diff(moments)).sum()))
