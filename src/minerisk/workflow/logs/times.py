"""Putting a log's rows on one steady clock."""

import numpy as np

from minerisk.audit.times import TimeColumns
from minerisk.messages import Message, say
from minerisk.tables.parsing.dates import DAY
from minerisk.utils.array_types import Floats, Ints
from minerisk.workflow.watching.clock import HOUR, SILENCE, Clock


def likelier_reading(stamps: Floats, notes: list[Message]) -> int:
    """0 to read dates day first, or 1 for month first: whichever reads more, in a shorter span."""
    earliest, unread = np.fmin.reduce(stamps, axis=1), np.isnan(stamps).sum(axis=1)
    spans = np.nan_to_num(np.fmax.reduce(stamps, axis=1) - earliest).round(3)
    guess = say(
        "The dates read two ways, and were taken as day/month. Write them as year-month-day "
        "to be sure."
    )
    if np.ptp(earliest) > 0 and not np.ptp(spans) and not np.ptp(unread) and guess not in notes:
        notes.append(guess)
    return int(np.lexsort((spans, unread))[0])


def steady_times(
    stamps: Floats, ends: Ints, time: TimeColumns, notes: list[Message]
) -> tuple[Floats, Ints | None]:
    """Each row's time, and the order that sorts the rows if they need it.

    ``ends`` says where each file or piece ends, since any of them may run newest first.
    """
    if not time.dated and time.parts.keys().isdisjoint({"day", "elapsed"}):
        stamps = stamps - DAY * np.round(np.diff(stamps, prepend=stamps[0]) / DAY).cumsum()
    order = np.concatenate(
        [
            rows[::-1] if np.sign(np.diff(stamps[rows])).sum() < 0 else rows
            for rows in np.split(np.arange(len(stamps)), ends[:-1])
        ]
    )
    times = stamps.copy()
    if time.dated and (shifts := _clock_changes(stamps[order])).any():
        times[order] += shifts.cumsum()
        notes.append(say("The clocks changed for summer time, and this was allowed for."))
    if (np.diff(times) >= 0).all():
        return times, None
    notes.append(say("The rows were out of time order, and were sorted."))
    return times, order[np.argsort(times[order], kind="stable")]


def _clock_changes(stamps: Floats) -> Floats:
    """The hour to add from each row on, by the rule that a live log follows."""
    steps, shifts = np.diff(stamps), np.zeros(len(stamps))
    if 10 * (steps < 0).sum() > len(steps):
        return shifts  # In shuffled rows, a step of an hour means nothing.
    for row in np.flatnonzero(((steps < 0) | (steps > HOUR)) & (np.abs(steps) <= 2 * HOUR)):
        clock = Clock(SILENCE)
        clock.preview(stamps[max(0, row - 9) : row + 1].tolist())
        clock.read(stamps[row], False)
        if clock.read(stamps[row + 1], False)[0] == "new":
            shifts[row + 1] = round(clock.newest - stamps[row + 1])
    return shifts
