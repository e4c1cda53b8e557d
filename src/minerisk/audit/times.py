"""Which columns make a row's time, and reading them."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from minerisk.audit.header_words import header_words, says_identifier
from minerisk.messages import Message, say
from minerisk.tables.parsing.column_types import as_text
from minerisk.tables.parsing.dates import (
    DAY,
    NO_YEAR,
    as_seconds,
    as_times,
    calendar_days,
    date_fields,
    day_order,
    field_days,
    number_seconds,
    part_numbers,
)
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Times

Part = Literal["date", "clock", "elapsed", "year", "month", "day", "hour", "minute", "second"]
"""What a column gives. A "date" may include the time of day; "elapsed" counts from any start."""

_SECONDS = {"ms": 0.001, "min": 60, "h": 3_600, "d": DAY}
_PARTS: dict[Part, tuple[str, int, int]] = {
    "year": (r"(.* )?(year|yr|yyyy|yy)|.*(年|年份|年度)", 0, 2200),
    "month": (r"(.* )?(month|mon|mo)|.*(月|月份)", 1, 12),
    "day": (r"(.* )?(day|dd|date)|day of month|.*(日|日期)|天", 1, 31),
    "hour": (r"(.* )?(hour|hh)s?|hour of day|hr|时|小时|点", 0, 24),
    "minute": (r"(.* )?minutes?|min|分|分钟", 0, 59),
    "second": (r"(.* )?seconds?|sec|ss|秒|秒钟", 0, 60),
}
_DATE_HEADER = re.compile(r"(.* )?(date|datetime|timestamp|time stamp)( .*)?|.*(日期|时间戳)")
_TIME_HEADER = re.compile(r"((unix|epoch|elapsed|utc) )?time|epoch|year|时间|时刻|年份|年")
_OTHER_EVENT = re.compile(
    r"\b(start|due|next|last|previous|built|excavat|install|open|clos|mined|calibrat)"
    r"|开挖|开采|形成|安装|下次|上次|截止"
)


@dataclass(frozen=True)
class TimeColumns:
    """How a table gives each row's time. It also reads later batches of the same log.

    Times that state their offset from UTC are read as UTC.
    """

    parts: Mapping[Part, str]
    """The header of each part."""
    day_first: bool | None = None
    """Whether 03/04/2024 is in April. None until a date such as 13/04/2024 has shown it."""

    @property
    def headers(self) -> list[str]:
        return list(self.parts.values())

    @property
    def dated(self) -> bool:
        """False if the year is not given, as with a clock alone. Only differences then count."""
        return "date" in self.parts or "year" in self.parts

    def with_day_order(self, table: Table) -> Self:
        """These columns, with what this table shows about the order of day and month."""
        header = self.parts.get("date", "")
        if self.day_first is not None or not header or table.cells[header].dtype.kind in "Mfi":
            return self
        return replace(self, day_first=day_order(table.cells[header]))

    def readings(self, table: Table) -> list[Times]:
        """The rows' times; or two readings, day first and month first, if both are possible."""
        columns = {part: _column(table, part, header) for part, header in self.parts.items()}
        known = self.with_day_order(table).day_first
        first, *other = (
            as_times(_seconds(columns, day_first))
            for day_first in ((True, False) if known is None else (known,))
        )
        return [first, *(t for t in other if not np.array_equal(t, first, equal_nan=True))]

    def read(self, table: Table) -> Times:
        """Each row's time. NaT where it is empty, unreadable, or reads two ways."""
        first, *other = self.readings(table)
        return np.where(first == other[0], first, np.datetime64("NaT", "us")) if other else first

    def ambiguity(self, table: Table) -> Message | None:
        """Says so if the dates read two ways."""
        if len(readings := self.readings(table)) == 1:
            return None
        rows = np.flatnonzero((readings[0] != readings[1]) & ~np.isnat(readings[0]))
        return say(
            "The dates could be day/month or month/day. Write them as year-month-day. {cells}",
            cells=table.quote(self.parts["date"], rows),
        )


def find_time(table: Table, taken: Collection[str] = ()) -> TimeColumns | None:
    """The columns that make a row's time, from those that are not ``taken``."""
    parts: dict[Part, str] = {}
    found = time_parts(table, taken)
    for header in sorted(found, key=lambda h: bool(_OTHER_EVENT.search(header_words(h)))):
        parts.setdefault(found[header], header)
    stamped = [parts[part] for part in ("date", "clock") if _is_text(table, parts.get(part))]
    samples = [date_fields(_sample(table, header)) for header in stamped]
    unused: set[Part] = set()
    if "date" in parts:
        unused |= {"year", "month", "day"}
    if "clock" in parts or any(np.isfinite(sample["clock"]).any() for sample in samples):
        unused |= {"hour", "minute", "second"}
    if parts.keys() - {"elapsed", "year"}:
        unused.add("elapsed")
    parts = {part: header for part, header in parts.items() if part not in unused}
    return TimeColumns(parts).with_day_order(table) if parts else None


def time_parts(table: Table, taken: Collection[str] = ()) -> dict[str, Part]:
    """Every column that holds a date, a time or a part of one, and what it gives."""
    headers = [h for h in table.headers if h not in taken and not says_identifier(h)]
    split = {header: part for header in headers if (part := _split_part(table, header))}
    whole = {header: part for header in headers if (part := _whole_part(table, header))}
    # An hour or a day alone may be a duration. Beside the next part, it belongs to a time.
    present = {(_qualifier(header), part) for header, part in split.items()}
    pairs = [{(word, a), (word, b)} for word, _ in present for a, b in pairwise(_PARTS)]
    linked = {key for pair in pairs if pair <= present for key in pair}
    dated = any(part == "date" for header, part in whole.items() if header not in split)
    found = whole | {
        header: part
        for header, part in split.items()
        if (_qualifier(header), part) in linked
        or (dated and header_words(header) in ("hour", "时", "小时"))
    }
    return {header: found[header] for header in headers if header in found}


def _qualifier(header: str) -> str:
    """The words before a part's name, such as "survey" in "Survey month"."""
    return re.sub(r"\w+ of \w+$|[a-z]+$|[年月日期份度天小时点分秒钟]+$", "", header_words(header))


def _split_part(table: Table, header: str) -> Part | None:
    for part, (pattern, lowest, highest) in _PARTS.items():
        if re.fullmatch(pattern, header_words(header)):
            values = part_numbers(_sample(table, header))
            whole = (values == np.floor(values)) | (part == "second")
            fits = whole & (values >= lowest) & (values < highest + 1)
            return part if len(values) and fits.mean() >= 0.9 else None
    return None


def _whole_part(table: Table, header: str) -> Part | None:
    words = header_words(header)
    if _is_text(table, header):
        fields = date_fields(_sample(table, header))
        is_date = np.isfinite(np.fmax(field_days(fields, True), field_days(fields, False)))
        if 2 * is_date.sum() > len(is_date):
            return "date"
        return "clock" if 2 * np.isfinite(fields["clock"]).sum() > len(is_date) else None
    if not (says_date := _DATE_HEADER.fullmatch(words)) and not _TIME_HEADER.fullmatch(words):
        return None
    known, unit = pd.Series(table.numbers(header).values).dropna(), table.unit(header)
    if known.empty:
        return None
    if known.between(1800, 2200).all() and not unit:
        return "year"
    if known.median() > 1e7 or (says_date and known.median() > 1e4):
        return "date" if known.median() > 1e7 or not unit else "elapsed"
    if known.between(36_526, 55_000).all() and not unit:
        return "date"
    runs_on = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return "elapsed" if runs_on or (says_date and not unit) else None


def _is_text(table: Table, header: str | None) -> bool:
    return header is not None and table.kind(header) not in ("number", "empty")


def _sample(table: Table, header: str) -> pd.Series:
    cells = table.cells[header].dropna()
    cells = as_text(cells.iloc[:: len(cells) // 200 + 1])
    return cells[cells != ""]


def _column(table: Table, part: Part, header: str) -> dict[str, Floats]:
    """One column, read once for both orders of day and month."""
    if part in _PARTS:
        return {part: part_numbers(table.cells[header])}
    if part == "elapsed":
        return {"seconds": table.numbers(header).values * _SECONDS.get(table.unit(header) or "", 1)}
    if part == "date" and not _is_text(table, header):
        return {"seconds": number_seconds(table.numbers(header).values)}
    cells = table.cells[header]
    if part == "date":
        # Most logs hold only dates such as 2024-01-05 10:30:00, which Arrow reads far faster.
        with suppress(pa.ArrowInvalid):
            stored = cells if cells.dtype.kind == "M" else as_text(cells).replace("", None)
            stamps = pa.array(stored).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
            return {"seconds": as_seconds(stamps)}
    return date_fields(cells)


def _seconds(columns: Mapping[Part, Mapping[str, Floats]], day_first: bool) -> Floats:
    if "elapsed" in columns:
        return columns["elapsed"]["seconds"]
    given = {part: columns[part][part] for part in _PARTS if part in columns}
    date = columns.get("date", {})
    if "seconds" in date:
        seconds = date["seconds"]
    elif date:
        seconds = field_days(date, day_first) * DAY + np.nan_to_num(date["clock"])
    else:
        one = np.ones(len(next(iter(next(iter(columns.values())).values()))))
        year = given.get("year", one * (NO_YEAR if "month" in given else 1970))
        seconds = calendar_days(year, given.get("month", one), given.get("day", one)) * DAY
    if "clock" in columns:
        # A date that has its own time of day needs no clock.
        return np.where(seconds % DAY == 0, seconds + columns["clock"]["clock"], seconds)
    steps: dict[Part, int] = {"hour": 3600, "minute": 60, "second": 1}
    return seconds + sum(given[part] * step for part, step in steps.items() if part in given)
