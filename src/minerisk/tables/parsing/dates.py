"""Reading whole columns of dates and times of day, as people and loggers write them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.tables.parsing.cells import MONTH, MONTHS
from minerisk.tables.parsing.column_types import as_text, folded
from minerisk.utils.array_types import Floats, Times

DAY = 86_400
NO_YEAR = 1972
"""A leap year, for dates that give none."""
_CLOCK = (
    r"(?:(?P<before>上午|下午) ?)?(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)?"
    r"(?:[:分](?P<second>\d\d?(?:[.,]\d+)?)?秒?)? ?(?P<after>[ap])?\.?m?\.?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: [a-z]+)?"
)
_STAMP = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:(?P<a>\d{{4}}|\d\d?|{MONTH})(?:st|nd|rd|th)?(?P<mark>[-/.年月 ]) ?"
    rf"(?P<b>\d{{4}}|\d\d?|{MONTH})(?:st|nd|rd|th)?"
    r"(?:[-/.,月 ] ?(?P<c>\d{4}|\d\d?))??[月日号]?(?:[t,_ ]+|[日号]|$))?"
    rf"(?:{_CLOCK})?$"
)
"""A date's three fields, in any order, then a time of day and a zone. Either may be absent."""
_EITHER_ORDER = r"^(?:[a-z]+,? )?(?P<date>\d\d?[-/. ] ?\d\d?[-/. ] ?\d{2,4})"


def _extract(cells: pd.Series, pattern: str) -> dict[str, pa.Array]:
    """The text of each named group of the pattern; null where a cell does not fit."""
    found = pc.extract_regex(folded(as_text(cells)), pattern)
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def _numbers(text: pa.Array) -> Floats:
    """Digits as a number, and a month's name as minus its number."""
    coded = text.fill_null("").dictionary_encode()
    values = [
        -1 - MONTHS.index(word[:3]) if word.isalpha() else float(word.replace(",", ".") or "nan")
        for word in coded.dictionary.to_pylist()
    ]
    numbers: Floats = np.array(values, dtype=float)[coded.indices.to_numpy()]
    return numbers


def part_numbers(cells: pd.Series) -> Floats:
    pattern = rf"^(?P<n>\d+(?:[.,]\d+)?|{MONTH})[年月日号时点分秒]?$"
    return np.abs(_numbers(_extract(cells, pattern)["n"]))


def date_fields(cells: pd.Series) -> dict[str, Floats]:
    """A date's fields a, b and c, and the time of day in seconds, less any offset from UTC."""
    text = _extract(cells, _STAMP)

    def among(name: str, *words: str) -> Floats:
        found = pc.is_in(text[name], pa.array(words, pa.large_string()))
        return np.asarray(found.to_numpy(zero_copy_only=False), dtype=float)

    hour = _numbers(text["hour"])
    minute, second, hours, minutes = (
        np.nan_to_num(_numbers(text[name])) for name in ("minute", "second", "hours", "minutes")
    )
    late = among("after", "p") + among("before", "下午") > 0
    early = among("after", "a") + among("before", "上午") > 0
    clock = np.where(late | early, hour % 12 + 12 * late, hour) * 3600 + minute * 60 + second
    sign = among("sign", "+") - among("sign", "-")
    broken = (hour > 24) | (minute > 59) | (second >= 61)
    return {name: np.where(broken, np.nan, _numbers(text[name])) for name in "abc"} | {
        "clock": np.where(broken, np.nan, clock - sign * (hours * 3600 + minutes * 60)),
        "year first": among("mark", "年"),
        "no year": among("mark", "月"),
    }


def field_days(fields: Mapping[str, Floats], day_first: bool) -> Floats:
    """Days since 1970. ``day_first`` decides only the dates that start with two small numbers."""
    a, b, c = fields["a"], fields["b"], fields["c"]
    one, short = np.ones(len(a)), np.isnan(c)
    year, month, day = np.select(
        [
            fields["no year"] > 0,
            (a > 1000) | (fields["year first"] > 0),
            short & ((b > 1000) | (a < 0)),
            (b < 0) | (day_first & (a > 0)),
        ],
        [[NO_YEAR * one, a, b], [a, b, np.where(short, 1, c)], [b, a, one], [c, b, a]],
        [c, a, b],
    )
    return calendar_days(year, np.abs(month), day)


def day_order(cells: pd.Series) -> bool | None:
    """Whether the day comes before the month, if a date such as 13/04/2024 shows it."""
    if not len(dates := _extract(cells, _EITHER_ORDER)["date"].drop_null().unique()):
        return None
    fields = date_fields(dates.to_pandas())
    as_day, as_month = (np.isnan(field_days(fields, first)).sum() for first in (True, False))
    return None if as_day == as_month else bool(as_day < as_month)


def calendar_days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970; NaN for a date that does not exist."""
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    valid = (year >= 1800) & (year <= 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = ((months + k).astype("M8[M]").astype("M8[D]").astype(float) for k in (0, 1))
    return np.where(valid & (start + day <= end), start + day - 1, np.nan)


def number_seconds(values: Floats) -> Floats:
    """Seconds since 1970 from 20240105, 20240105103000, a spreadsheet's day or Unix time."""
    seconds = np.where((values > 1e4) & (values < 1e5), (values - 25_569) * DAY, np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        unix = values / per_second
        seconds = np.where((unix > 1e8) & (unix < 5e9), unix, seconds)
    for digits in (6, 8, 12, 14):
        rows = np.flatnonzero(
            (values >= 1.9 * 10 ** (digits - 1)) & (values < 2.2 * 10 ** (digits - 1))
        )
        whole = values[rows] * 10.0 ** (14 - digits) + (1e6 if digits == 6 else 0)
        month, day, hour, minute, second = (whole // 10**k % 100 for k in (8, 6, 4, 2, 0))
        days = calendar_days(whole // 1e10, month, day)
        seconds[rows] = days * DAY + hour * 3600 + minute * 60 + second
    return seconds


def as_times(seconds: Floats) -> Times:
    known = np.abs(seconds) < 1e11
    milliseconds = np.where(known, np.round(seconds * 1000), 0).astype(np.int64)
    return np.where(known, milliseconds.astype("M8[ms]"), np.datetime64("NaT", "us"))


def as_seconds(times: Times) -> Floats:
    """Seconds since 1970; NaN for NaT."""
    return (times - np.datetime64(0, "us")) / np.timedelta64(1, "s")
