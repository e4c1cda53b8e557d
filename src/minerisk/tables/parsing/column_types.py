"""Reading a whole column as numbers or as labels, and telling which it holds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.tables.parsing.cells import (
    CellStatus,
    NumberFormat,
    Percent,
    cell_text,
    cell_value,
    is_date,
    is_error,
    read_cell,
    read_number,
)
from minerisk.tables.parsing.normalisation import label_key, label_text, means_unknown
from minerisk.tables.parsing.units import convert, convertible
from minerisk.tables.size_limits import MAX_CATEGORIES
from minerisk.utils.array_types import Floats, Ints

Kind = Literal["number", "category", "text", "date", "empty"]

_FEW = 200
"""Up to this many cells, Python is quicker than setting up Arrow."""
_SAMPLE = 500
_WHOLE = r"^-?[0-9]{1,30}$"
_POINTED = r"^-?[0-9]{1,30}(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?$"
_COMMAED = r"^-?[0-9]{1,30}(,[0-9]+)?([eE][+-]?[0-9]{1,2})?$"


@dataclass
class Numbers:
    """A column's numbers as typed, and the positions of the cells that hold more or less."""

    values: Floats
    statuses: dict[CellStatus, Ints] = field(default_factory=dict)
    units: dict[str, Ints] = field(default_factory=dict)
    ends: Floats = field(default_factory=lambda: np.empty((0, 2)))
    """The low and high end of each range, in the order of ``rows("range")``."""

    def rows(self, status: CellStatus) -> Ints:
        return self.statuses.get(status, np.empty(0, dtype=np.intp))

    def in_unit(self, written: str | None, wanted: str | None) -> tuple[Floats, Ints]:
        """The values in the wanted unit, and the positions whose own unit does not convert.

        ``written`` is the unit of the cells that name none.
        """
        if wanted is None:
            return self.values.copy(), np.empty(0, dtype=np.intp)
        with np.errstate(over="ignore"):
            values = convert(self.values, written or wanted, wanted).copy()
            for unit, rows in self.units.items():
                if convertible(unit, wanted):
                    values[rows] = convert(self.values[rows], unit, wanted)
                else:
                    values[rows] = np.inf
        lost = np.flatnonzero(np.isinf(values))
        values[lost] = np.nan
        return values, lost

    def ends_in_unit(self, written: str | None, wanted: str | None) -> Floats:
        """``ends``, converted as ``in_unit`` converts the values."""
        rows, ends = self.rows("range"), self.ends.copy()
        for end in ends.T if len(rows) else ():
            values = self.values.copy()
            values[rows] = end
            end[:] = replace(self, values=values).in_unit(written, wanted)[0][rows]
        return ends

    def usual_unit(self) -> str | None:
        """The unit that the cells themselves give the column, unless only strays name one."""
        named = sum(map(len, self.units.values()))
        if not named or (len(self.units) == 1 and 2 * named < np.isfinite(self.values).sum()):
            return None
        return max(self.units, key=lambda unit: len(self.units[unit]))


def distinct(cells: pd.Series) -> tuple[Ints, list[str | float]]:
    """Each cell's place among the column's distinct values, and those values."""
    if len(cells) > _FEW and cells.dtype != object:
        codes, uniques = pd.factorize(cells, use_na_sentinel=False)
        return codes, [cell_value(cell) for cell in uniques.tolist()]
    places: dict[str | float, int] = {}
    codes = [places.setdefault(cell_value(cell), len(places)) for cell in cells.tolist()]
    return np.array(codes, dtype=np.intp), list(places)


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


class ColumnSample(NamedTuple):
    """What a column's filled cells show, or an even spread of them in a long column."""

    statuses: Counter[CellStatus]
    formats: Counter[NumberFormat]
    unreadable: list[str]
    numbers: dict[str, float]
    """Each distinct cell that reads as a number, and that number."""


def sample_column(cells: pd.Series) -> ColumnSample:
    if len(cells) > _SAMPLE:
        cells = cells.dropna()
        cells = cells.iloc[np.linspace(0, len(cells) - 1, min(_SAMPLE, len(cells)), dtype=np.intp)]
    pairs = [(value, read_number(value)) for value in map(cell_value, cells.tolist())]
    return ColumnSample(
        Counter(reading.status for _, reading in pairs),
        Counter(reading.form for _, reading in pairs),
        [str(value) for value, reading in pairs if reading.status == "unreadable"],
        {cell_text(value): reading.value for value, reading in pairs if np.isfinite(reading.value)},
    )


def kind_of(cells: pd.Series, seen: ColumnSample) -> Kind:
    """What most of a column's cells hold, so that stray cells do not change it."""
    statuses = seen.statuses
    # Error cells, such as #DIV/0!, stand where numbers were meant.
    words = [word for word in seen.unreadable if not is_error(word)]
    numbers = statuses.total() - statuses["empty"] - statuses["unknown"] - statuses["unreadable"]
    if numbers and numbers >= len(words) and not _are_classes(cells, seen, words):
        return "number"
    if numbers and not words:
        return "category"
    if not words:
        return "category" if statuses["unknown"] and read_labels(cells, {}).labels else "empty"
    if 2 * sum(map(is_date, words)) > len(words):
        return "date"
    labels = len({label_key(word) for word in words})
    is_text = (
        labels > max(12, (len(words) + numbers) / 2)
        or np.median([len(word) for word in words]) > 60
    )
    if is_text or (len(cells) > MAX_CATEGORIES and len(distinct(cells)[1]) > MAX_CATEGORIES):
        return "text"
    return "category"


def _are_classes(cells: pd.Series, seen: ColumnSample, words: list[str]) -> bool:
    """Whether cells that read as numbers are meant as categories."""
    statuses = seen.statuses
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return True
    # With no plain number among them, "<5", "5-10" and ">10" are bands, and "1a" is a class.
    if "exact" not in statuses:
        return bool(words) or "footnoted" in statuses or {"above", "below"} <= statuses.keys()
    # Footnotes would not give both "3a" and "3b" among a few whole numbers.
    lettered = [value for text, value in seen.numbers.items() if text[-1] in "abcABC"]
    few_and_whole = len(seen.numbers) <= 12 and all(v.is_integer() for v in seen.numbers.values())
    return few_and_whole and len(set(lettered)) < len(lettered)


def read_numbers(cells: pd.Series, decimals: Mapping[NumberFormat, str]) -> Numbers:
    """Read every cell as ``read_cell`` does."""
    numbers = Numbers(_plain_numbers(cells, decimals))
    rows = np.flatnonzero(~np.isfinite(numbers.values))
    if not len(rows):
        return numbers
    codes, values = distinct(cells if len(rows) == len(cells) else cells.iloc[rows])
    readings = [read_cell(value, decimals) for value in values]
    numbers.values[rows] = np.array([reading.value for reading in readings])[codes]
    for status in sorted({reading.status for reading in readings} - {"exact", "empty"}):
        numbers.statuses[status] = rows[np.array([r.status == status for r in readings])[codes]]
    if "range" in numbers.statuses:
        ends = np.array([reading.ends or (np.nan, np.nan) for reading in readings])
        numbers.ends = ends[codes[np.isin(rows, numbers.statuses["range"])]]
    for unit in sorted({reading.unit for reading in readings if reading.unit}):
        numbers.units[unit] = rows[np.array([r.unit == unit for r in readings])[codes]]
    if "%" in numbers.units and cells.dtype == object:
        _doubt_fractions(numbers, cells)
    return numbers


def _doubt_fractions(numbers: Numbers, cells: pd.Series) -> None:
    """Among cells formatted as percentages, a bare 0.016 could be 1.6% that lost its format."""
    formatted = np.array([isinstance(cell, Percent) for cell in cells])
    if 2 * formatted.sum() <= np.isfinite(numbers.values).sum():
        return
    is_bare = np.array([isinstance(cell, float) for cell in cells])
    rows = np.flatnonzero(is_bare & (np.abs(numbers.values) < 1))
    if len(rows):
        numbers.values[rows] = np.nan
        numbers.statuses["unreadable"] = np.union1d(rows, numbers.rows("unreadable"))


def _plain_numbers(cells: pd.Series, decimals: Mapping[NumberFormat, str]) -> Floats:
    """The cells that need no interpreting, all at once; NaN for the others."""
    if cells.dtype.kind in "fiu":
        return np.array(cells.to_numpy(dtype=np.float64, na_value=np.nan))
    if len(cells) <= _FEW or not isinstance(cells.dtype, pd.StringDtype):
        return np.full(len(cells), np.nan)
    text = pa.array(cells, type=pa.large_string())
    if decimals.get("either ,") == ",":
        plain = pc.match_substring_regex(text, _COMMAED)
        return _as_floats(pc.if_else(plain, pc.replace_substring(text, ",", "."), None))
    if decimals.get("either .") != ".":
        return _as_floats(pc.if_else(pc.match_substring_regex(text, _WHOLE), text, None))
    with suppress(pa.ArrowInvalid):
        _as_floats(text[:_FEW])  # A cast that fails in many cells is slow, so try a few first.
        return _as_floats(text)
    text = pc.ascii_trim_whitespace(text)
    return _as_floats(pc.if_else(pc.match_substring_regex(text, _POINTED), text, None))


def _as_floats(text: pa.Array | pa.ChunkedArray) -> Floats:
    return np.array(text.cast(pa.float64()).to_numpy(zero_copy_only=False))


@dataclass
class Labels:
    """A column as labels, with the spellings of each brought together."""

    codes: Ints
    """Each cell's place in ``labels``; -1 where it is empty or marked as unknown."""
    labels: list[str]
    respelled: Ints
    unknown: Ints

    def categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, self.labels, validate=False)


def read_labels(cells: pd.Series, known: Mapping[str, str], empty: Iterable[str] = ()) -> Labels:
    """Read every cell as a label.

    ``known`` maps spellings to labels, which come first and are never taken for "unknown". Other
    labels follow in sorted order, each in its commonest spelling. Those in ``empty`` are unknown.
    """
    codes, values = distinct(cells)
    texts = [label_text(cell_text(value)) for value in values]
    keys = [label_key(text) for text in texts]
    named = {label_key(spelling): label for spelling, label in known.items()}
    passed_over = {*named, *map(label_key, empty)}
    found: dict[str, str] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for key, text, count in zip(keys, texts, np.bincount(codes).tolist(), strict=True):
        counts[key, text] += count
    for (key, text), _ in counts.most_common():
        if key not in passed_over and not means_unknown(key) and not is_error(text):
            found.setdefault(key, text)
    labels = list(dict.fromkeys([*known.values(), *sorted(found.values())]))
    places = {label: place for place, label in enumerate(labels)}
    meant = [named.get(key, found.get(key)) for key in keys]
    pairs = list(zip(texts, meant, strict=True))
    respelled = [label is not None and text != label_text(label) for text, label in pairs]
    unknown = [label is None and text != "" for text, label in pairs]
    return Labels(
        np.array([-1 if label is None else places[label] for label in meant], dtype=np.intp)[codes],
        labels,
        np.flatnonzero(np.array(respelled, dtype=bool)[codes]),
        np.flatnonzero(np.array(unknown, dtype=bool)[codes]),
    )
