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
import pyarrow.compute as pc

from minerisk.audit.header_words import header_words, says_identifier
from minerisk.messages import Message, say
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Times

Part = Literal["date", "clock", "elapsed", "year", "month", "day", "hour", "minute", "second"]
"""What a column gives. A "date" may include the time of day; "elapsed" counts from any start."""

_DAY = 86_400
_SECONDS = {"ms": 0.001, "min": 60, "h": 3_600, "d": _DAY}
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

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_CLOCK = (
    r"(?:(?P<before>上午|下午) ?)?(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)?"
    r"(?:[:分](?P<second>\d\d?(?:[.,]\d+)?)?秒?)? ?(?P<after>[ap])?\.?m?\.?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: [a-z]+)?"
)
_STAMP = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:(?P<a>\d{{4}}|\d\d?|{_MONTH})(?:st|nd|rd|th)?(?P<mark>[-/.年月 ]) ?"
    rf"(?P<b>\d{{4}}|\d\d?|{_MONTH})(?:st|nd|rd|th)?"
    r"(?:[-/.,月 ] ?(?P<c>\d{4}|\d\d?))??[月日号]?(?:[t,_ ]+|[日号]|$))?"
    rf"(?:{_CLOCK})?$"
)
"""A date's three fields, in any order, then a time of day and a zone. Either may be absent."""
_EITHER_ORDER = r"^(?:[a-z]+,? )?(?P<date>\d\d?[-/. ] ?\d\d?[-/. ] ?\d{2,4})"
_NO_YEAR = 1972
"""A leap year, for dates that give none."""


@dataclass(frozen=True)
class TimeColumns:
    """How a table gives each row's time. It also reads later batches of the same log."""

    parts: Mapping[Part, str]
    """The header of each part."""
    day_first: bool | None = None
    """Whether 03/04/2024 is in April. None until a date such as 13/04/2024 has shown it."""
    zoned: bool = False
    """Whether the cells state their offset from UTC. Such times are read as UTC."""

    @property
    def headers(self) -> list[str]:
        return list(self.parts.values())

    @property
    def dated(self) -> bool:
        """False if the year is not given, as with a clock alone. Only differences then count."""
        return "date" in self.parts or "year" in self.parts

    def settled_by(self, table: Table) -> Self:
        """These columns, with what this table shows about the order of day and month."""
        header = self.parts.get("date", "")
        if self.day_first is not None or not header or table.cells[header].dtype.kind in "Mfi":
            return self
        dates = _extract(table.cells[header], _EITHER_ORDER)["date"].drop_null().unique()
        if not len(dates):
            return self
        fields = _fields(dates.to_pandas())
        as_day, as_month = (np.isnan(_days(fields, first)).sum() for first in (True, False))
        return self if as_day == as_month else replace(self, day_first=bool(as_day < as_month))

    def readings(self, table: Table) -> list[Times]:
        """The rows' times; or two readings, day first and month first, if nothing settles it."""
        columns = {part: _column(table, part, header) for part, header in self.parts.items()}
        settled = self.settled_by(table).day_first
        first, *other = (
            _as_times(_seconds(columns, day_first))
            for day_first in ((True, False) if settled is None else (settled,))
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
    samples = [_fields(_sample(table, header)) for header in stamped]
    unused: set[Part] = set()
    if "date" in parts:
        unused |= {"year", "month", "day"}
    if "clock" in parts or any(np.isfinite(sample["clock"]).any() for sample in samples):
        unused |= {"hour", "minute", "second"}
    if parts.keys() - {"elapsed", "year"}:
        unused.add("elapsed")
    parts = {part: header for part, header in parts.items() if part not in unused}
    zoned = any(sample["zoned"].any() for sample in samples)
    return TimeColumns(parts, zoned=zoned).settled_by(table) if parts else None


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
            values = _part_numbers(_sample(table, header))
            whole = (values == np.floor(values)) | (part == "second")
            fits = whole & (values >= lowest) & (values < highest + 1)
            return part if len(values) and fits.mean() >= 0.9 else None
    return None


def _whole_part(table: Table, header: str) -> Part | None:
    words = header_words(header)
    if _is_text(table, header):
        fields = _fields(_sample(table, header))
        is_date = np.isfinite(np.fmax(_days(fields, True), _days(fields, False)))
        if 2 * is_date.sum() > len(is_date):
            return "date"
        return "clock" if 2 * np.isfinite(fields["clock"]).sum() > len(is_date) else None
    if not (_DATE_HEADER.fullmatch(words) or _TIME_HEADER.fullmatch(words)):
        return None
    known = pd.Series(table.numbers(header).values).dropna()
    if known.empty:
        return None
    if known.between(1800, 2200).all() and not table.unit(header):
        return "year"
    if known.median() > 1e7 or (_DATE_HEADER.fullmatch(words) and known.median() > 1e4):
        return "date" if known.median() > 1e7 or not table.unit(header) else "elapsed"
    if known.between(36_526, 55_000).all() and not table.unit(header):
        return "date"
    runs_on = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return (
        "elapsed" if runs_on or (_DATE_HEADER.fullmatch(words) and not table.unit(header)) else None
    )


def _is_text(table: Table, header: str | None) -> bool:
    return header is not None and table.kind(header) not in ("number", "empty")


def _sample(table: Table, header: str) -> pd.Series:
    cells = table.cells[header].dropna()
    cells = as_text(cells.iloc[:: len(cells) // 200 + 1])
    return cells[cells != ""]


def as_text(cells: pd.Series) -> pd.Series:
    """The cells as they were typed, without outer spaces; "" where empty."""
    if not isinstance(cells.dtype, pd.StringDtype):
        places, values = pd.factorize(cells, use_na_sentinel=False)
        cells = pd.Series([cell_text(value) for value in values], dtype="str").take(places)
    return cells.fillna("").str.strip().reset_index(drop=True)


def folded(texts: pd.Series | pd.Index) -> pa.Array:
    """The texts in lower case, with full-width letters and digits as plain ones."""
    text = pa.array(texts, pa.large_string())
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    plain = pc.all(pc.string_is_ascii(text)).as_py()
    return pc.utf8_lower(text if plain else pc.utf8_normalize(text, "NFKC"))


def _extract(cells: pd.Series, pattern: str) -> dict[str, pa.Array]:
    """The text of each named group of the pattern; null where a cell does not fit."""
    found = pc.extract_regex(folded(as_text(cells)), pattern)
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def _numbers(text: pa.Array) -> Floats:
    """Digits as a number, and a month's name as minus its number."""
    coded = text.fill_null("").dictionary_encode()
    values = [
        -1 - _MONTHS.index(word[:3]) if word.isalpha() else float(word.replace(",", ".") or "nan")
        for word in coded.dictionary.to_pylist()
    ]
    numbers: Floats = np.array(values, dtype=float)[coded.indices.to_numpy()]
    return numbers


def _part_numbers(cells: pd.Series) -> Floats:
    pattern = rf"^(?P<n>\d+(?:[.,]\d+)?|{_MONTH})[年月日号时点分秒]?$"
    return np.abs(_numbers(_extract(cells, pattern)["n"]))


def _fields(cells: pd.Series) -> dict[str, Floats]:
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
        "zoned": np.abs(sign) + among("utc", "z", "utc", "gmt"),
        "year first": among("mark", "年"),
        "no year": among("mark", "月"),
    }


def _days(fields: Mapping[str, Floats], day_first: bool) -> Floats:
    """Days since 1970. ``day_first`` settles only the dates that start with two small numbers."""
    a, b, c = fields["a"], fields["b"], fields["c"]
    one, short = np.ones(len(a)), np.isnan(c)
    year, month, day = np.select(
        [
            fields["no year"] > 0,
            (a > 1000) | (fields["year first"] > 0),
            short & ((b > 1000) | (a < 0)),
            (b < 0) | (day_first & (a > 0)),
        ],
        [[_NO_YEAR * one, a, b], [a, b, np.where(short, 1, c)], [b, a, one], [c, b, a]],
        [c, a, b],
    )
    return _calendar_days(year, np.abs(month), day)


def _calendar_days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970; NaN for a date that does not exist."""
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    valid = (year >= 1800) & (year <= 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = ((months + k).astype("M8[M]").astype("M8[D]").astype(float) for k in (0, 1))
    return np.where(valid & (start + day <= end), start + day - 1, np.nan)


def _number_seconds(values: Floats) -> Floats:
    """Seconds since 1970 from 20240105, 20240105103000, a spreadsheet's day or Unix time."""
    seconds = np.where((values > 1e4) & (values < 1e5), (values - 25_569) * _DAY, np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        unix = values / per_second
        seconds = np.where((unix > 1e8) & (unix < 5e9), unix, seconds)
    for digits in (6, 8, 12, 14):
        rows = np.flatnonzero(
            (values >= 1.9 * 10 ** (digits - 1)) & (values < 2.2 * 10 ** (digits - 1))
        )
        whole = values[rows] * 10.0 ** (14 - digits) + (1e6 if digits == 6 else 0)
        month, day, hour, minute, second = (whole // 10**k % 100 for k in (8, 6, 4, 2, 0))
        days = _calendar_days(whole // 1e10, month, day)
        seconds[rows] = days * _DAY + hour * 3600 + minute * 60 + second
    return seconds


def _column(table: Table, part: Part, header: str) -> dict[str, Floats]:
    """One column, read once for both orders of day and month."""
    if part in _PARTS:
        return {part: _part_numbers(table.cells[header])}
    if part == "elapsed":
        return {"seconds": table.numbers(header).values * _SECONDS.get(table.unit(header) or "", 1)}
    if part == "date" and not _is_text(table, header):
        return {"seconds": _number_seconds(table.numbers(header).values)}
    cells = table.cells[header]
    if part == "date":
        # Most logs hold only dates such as 2024-01-05 10:30:00, which Arrow reads far faster.
        with suppress(pa.ArrowInvalid):
            stored = cells if cells.dtype.kind == "M" else as_text(cells).replace("", None)
            stamps = pa.array(stored).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
            return {"seconds": (stamps - np.datetime64(0, "us")) / np.timedelta64(1, "s")}
    return _fields(cells)


def _seconds(columns: Mapping[Part, Mapping[str, Floats]], day_first: bool) -> Floats:
    if "elapsed" in columns:
        return columns["elapsed"]["seconds"]
    given = {part: columns[part][part] for part in _PARTS if part in columns}
    date = columns.get("date", {})
    if "seconds" in date:
        seconds = date["seconds"]
    elif date:
        seconds = _days(date, day_first) * _DAY + np.nan_to_num(date["clock"])
    else:
        one = np.ones(len(next(iter(next(iter(columns.values())).values()))))
        year = given.get("year", one * (_NO_YEAR if "month" in given else 1970))
        seconds = _calendar_days(year, given.get("month", one), given.get("day", one)) * _DAY
    if "clock" in columns:
        # A date that has its own time of day needs no clock.
        return np.where(seconds % _DAY == 0, seconds + columns["clock"]["clock"], seconds)
    steps: dict[Part, int] = {"hour": 3600, "minute": 60, "second": 1}
    return seconds + sum(given[part] * step for part, step in steps.items() if part in given)


def _as_times(seconds: Floats) -> Times:
    known = np.abs(seconds) < 1e11
    milliseconds = np.where(known, np.round(seconds * 1000), 0).astype(np.int64)
    return np.where(known, milliseconds.astype("M8[ms]"), np.datetime64("NaT", "us"))
