"""Whether a table is a sequence, and which way its time runs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from minerisk.audit.findings import Finding, note, warning
from minerisk.audit.statistics import grade_persistence, neighbour_correlations, sorted_by_grade
from minerisk.audit.times import TimeColumns
from minerisk.messages import Message, say
from minerisk.tables.parsing.dates import as_seconds
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints, Times

_SEQUENCE_CORRELATION = 0.9
_LONG_SPELLS = 0.75
"""Case histories copied source by source share grades with their neighbours too, but less."""


class Timeline(NamedTuple):
    order: Ints
    """The places of the rows, earliest first."""
    moments: Floats | None
    """Each row's time as a number. None if only the order of the file tells it."""
    findings: list[Finding]
    """How the order was found, for a table that is validated in it."""


def timeline(table: Table, time: TimeColumns | None, rows: Ints) -> Timeline:
    """The order in time of these rows of the table."""
    as_saved = np.arange(len(rows))
    if time is None:
        message = say("No column gives the time, so the first row is taken as the earliest.")
        return Timeline(as_saved, None, [note("time order", message)])
    header = ", ".join(time.headers)
    readings = [times[rows] for times in time.readings(table)]
    moments = [_moments(times, time) for times in readings if np.isnat(times).mean() < 0.5]
    orders = [(_order(numbers), numbers) for numbers in moments]
    # Of the ways to read 03/04/2024, one that puts the rows in a line gives the order.
    in_line = [pair for pair in orders if (np.abs(np.diff(pair[0])) == 1).all()]
    orders = in_line or orders
    if not orders or (orders[-1][0] != orders[0][0]).any():
        message = say(
            "The times in '{column}' cannot be put in order, so the first row is taken as the "
            "earliest. If it is not, write the dates as year-month-day.",
            column=header,
        )
        return Timeline(as_saved, None, [warning("time order", message)])
    if (orders[0][0] == as_saved).all():
        return Timeline(*orders[0], [])
    if in_line:
        message = say("'{column}' runs newest first, so the rows were reversed.", column=header)
    else:
        message = say(
            "The rows were out of time order, and were sorted by '{column}'.", column=header
        )
    return Timeline(*orders[0], [note("time order", message)])


def sequence_evidence(
    line: Timeline, X: pd.DataFrame, y: Ints, places: Ints | None = None
) -> Message | None:
    """Why the rows are a sequence, if they are. Each of the ``places`` may be one by itself."""
    as_saved = np.arange(len(y))
    drifts = False
    for order in [as_saved] if (line.order == as_saved).all() else [line.order, as_saved]:
        alike = neighbour_correlations(X, order)
        if not len(alike) or (y.any() and sorted_by_grade(y[order])):
            continue
        if np.median(alike) >= _SEQUENCE_CORRELATION:
            return say(
                "Neighbouring rows are nearly alike (rank correlation {correlation}), so the "
                "table is taken as a sequence and validated in time order.",
                correlation=f"{np.median(alike):.2f}",
            )
        drifts = alike.max() >= _SEQUENCE_CORRELATION
    if line.moments is None:
        spells = drifts and grade_persistence(y, as_saved.astype(float)) >= _LONG_SPELLS
    else:
        spells = grade_persistence(y, line.moments) > 0 or (
            places is not None and grade_persistence(y, line.moments, places) > 0
        )
    message = say(
        "Neighbours in time share their grade more often than by chance, so the table is "
        "validated in time order."
    )
    return message if spells else None


def _order(moments: Floats) -> Ints:
    """Earliest first. Rows of one moment keep the direction in which the table mostly runs."""
    if np.sign(np.diff(moments)).sum() >= 0:
        return np.argsort(moments, kind="stable")
    return len(moments) - 1 - np.argsort(moments[::-1], kind="stable")


def _moments(times: Times, columns: TimeColumns) -> Floats:
    """The times as numbers. A row without a time stays beside the row above it."""
    moments: Floats = pd.Series(as_seconds(times)).ffill().bfill().to_numpy()
    if columns.dated or "elapsed" in columns.parts:
        return moments
    # A clock alone comes round each midnight, so it tells only which way the rows run.
    steps = np.diff(moments, prepend=moments[0])
    counted: Floats = np.cumsum(steps != 0, dtype=float)
    return -counted if np.sign(steps).sum() < 0 else counted
