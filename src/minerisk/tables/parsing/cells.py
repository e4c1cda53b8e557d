"""What one cell says, as people type it."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Literal, NamedTuple, Self

import pandas as pd

from minerisk.tables.parsing.normalisation import INVISIBLE, label_key, means_unknown
from minerisk.tables.parsing.units import known_unit
from minerisk.utils.text import label

CellStatus = Literal[
    "exact",
    "empty",
    "unknown",
    "unreadable",
    "ambiguous",
    "above",
    "below",
    "approximate",
    "footnoted",
    "range",
]
NumberFormat = Literal["", "point", "comma", "point groups", "comma groups", "either .", "either ,"]
"""How a number marks decimals and thousands: 1.5, 1,5, 1.234,5, 1,234.5, 1.234 and 1,234."""

# Not NFKC, which would turn 10² into 102.
_NARROW = (
    {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
    | str.maketrans("−–—‐‑﹣。〜∼’\u00a0\u202f\u2009\u3000", "------.~~'    ")
    | INVISIBLE
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_PLAIN = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]+(\.[0-9]+)?")
_NUMBER = re.compile(
    r"""(?:(?P<above>>=?|[≥≧⩾]|大于(?:等于)?|超过|over|above)
          |(?P<below><=?|[≤≦⩽]|小于(?:等于)?|under|below)
          |(?P<approximate>[~≈]|大?约|ca?\.|about|approx\.?))?\ *
        (?P<sign>[+-]?)\ ?
        (?P<digits>[0-9]{1,3}(?:[ '][0-9]{3})+(?:[.,][0-9]+)?|[0-9][0-9.,]*|[.,][0-9]+)
        (?:e(?P<power>[+-]?[0-9]+)
          |\ *[×x*]\ *10(?P<tens>\^[+-]?[0-9]+|-[0-9]+|[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+))?
        \ *(?P<rest>.*)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_AFTER = re.compile(
    r"""(?P<unit>.*?)\ *(?:(?P<above>\+|及?以上)|(?P<below>及?以下)
        |(?P<approximate>左右|\?|(?:±|\+/?-)\ *[0-9.,].*)
        |(?P<footnoted>[abc]|[*†‡ᵃᵇᶜᵈ①-⑨]+|\([a-f]\)|\[[0-9a-f]{1,2}\]))""",
    re.VERBOSE,
)
_TOLERANCE = re.compile(r"(.+?)(?:±|\+/?-)(.+)")
_RANGE = re.compile(r"(.*?[0-9].*?)(?:(?<![eE^])-|~|to|至|到|\.{2,3}|…)(.+)")
_QUALIFIERS: tuple[CellStatus, ...] = ("above", "below", "approximate", "footnoted")
_DIGITS: dict[NumberFormat, re.Pattern[str]] = {
    "": re.compile(r"\d+"),
    "either .": re.compile(r"[1-9]\d{0,2}\.\d{3}"),
    "either ,": re.compile(r"[1-9]\d{0,2},\d{3}"),
    "point": re.compile(r"\d*\.\d*"),
    "comma": re.compile(r"\d*,\d+"),
    "comma groups": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    "point groups": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
}
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
_DATE = re.compile(
    rf"""(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d{{4}}|\d\d)|(19|20)\d\d[-/][01]?\d
         |(\d{{2,4}}年)?\d\d?月(\d\d?[日号])?|\d\d?[-\ ]{MONTH}\.?[-,\ ]+\d{{2,4}}
         |{MONTH}\.?[-\ ](\d\d?,?\ )?\d{{2,4}}|\d\d?:\d\d(:[\d.]+)?(\ ?[ap]m)?)
        ([T,\ ]+\d\d?:\d\d.*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_ERROR = re.compile(r"#[A-Z][A-Z/0_]+[!?]|#{2,}|Err:\d+")
_LONGEST_NUMBER = 64


class Percent(str):
    """A workbook's number that is formatted as a percentage, as the text that its user sees."""

    @classmethod
    def of(cls, fraction: float) -> Self:
        return cls(f"{Decimal(f'{fraction:.15g}').scaleb(2):f}%")


def is_percent_format(number_format: str) -> bool:
    """Whether a number format multiplies by 100. A quoted or escaped % is only decoration."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*\]', "", number_format)


class Reading(NamedTuple):
    status: CellStatus
    value: float = math.nan
    unit: str | None = None
    form: NumberFormat = ""
    ends: tuple[float, float] | None = None
    """The low and high end of a range, whose ``value`` is its middle."""


def cell_value(cell: object) -> str | float:
    """A cell as a finite number if it is stored as one, and otherwise as text ("" if empty)."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int) and abs(cell) > 2**53:
        return str(Decimal(cell))
    if isinstance(cell, float | int | Real | Decimal):
        number = float(cell)
        return number if math.isfinite(number) else "" if math.isnan(number) else str(number)
    if isinstance(cell, datetime) and cell.time() == time() and cell.tzinfo is None:
        return date.isoformat(cell)
    if isinstance(cell, timedelta):
        return f"{label(round(cell / timedelta(hours=1), 9))} h"
    return str(cell)


def cell_text(cell: object) -> str:
    return label(cell_value(cell))


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text[:_LONGEST_NUMBER].translate(_NARROW).strip()) is not None


def is_error(text: str) -> bool:
    """Whether a cell shows a spreadsheet's error, such as #DIV/0!."""
    return _ERROR.fullmatch(text) is not None


def read_number(cell: str | float, decimal: str = ".") -> Reading:
    """Read a cell as a number. ``decimal`` decides only 1.234 and 1,234."""
    if not isinstance(cell, str):
        return Reading("exact", cell)
    if len(cell) < _LONGEST_NUMBER and _PLAIN.fullmatch(cell):
        return Reading("exact", float(cell), None, "point" if "." in cell else "")
    text = cell.translate(_NARROW).strip()
    if not text:
        return Reading("empty")
    if len(text) > _LONGEST_NUMBER:
        return Reading("unreadable")
    # Exports write '12 and ="12" to keep a number as text.
    bare = text[2:-1] if text.startswith('="') and text.endswith('"') else text.removeprefix("'")
    found = _NUMBER.fullmatch(bare)
    if not found:
        key = label_key(text)
        return Reading("unknown" if means_unknown(key) or key == "none" else "unreadable")
    value, form = _value(found, decimal)
    after = _unit_and_status(found["rest"])
    if after is None or not math.isfinite(value):
        return Reading("unreadable")
    unit, status = after
    return Reading(_qualifier(found) or status, value, unit, form)


def read_cell(cell: str | float, decimals: Mapping[NumberFormat, str]) -> Reading:
    """Read a cell of a numeric column: one number, or a range such as 1-2 or 5±0.2.

    ``decimals`` gives the decimal mark in numbers like 1.234 and like 1,234. Those that it leaves
    out are ambiguous.
    """
    reading = _read_unambiguous(cell, decimals)
    if reading.status == "exact" or not isinstance(cell, str) or len(cell) > _LONGEST_NUMBER:
        return reading
    text = cell.translate(_NARROW).strip()
    tolerance = _TOLERANCE.fullmatch(text)
    found = tolerance or (reading.status == "unreadable" and _RANGE.fullmatch(text))
    if not found or is_date(text):
        return reading
    first, second = (_read_unambiguous(part, decimals) for part in found.groups())
    low, high, middle = first.value, second.value, first.value / 2 + second.value / 2
    if tolerance:
        low, high, middle = first.value - second.value, first.value + second.value, first.value
    units, statuses = {first.unit, second.unit} - {None}, {first.status, second.status}
    if "ambiguous" in statuses:
        return Reading("ambiguous")
    if statuses - {"exact", "approximate"} or len(units) > 1 or not 0 <= high - low < math.inf:
        return Reading("unreadable")
    return Reading("range", middle, first.unit or second.unit, ends=(low, high))


def _read_unambiguous(cell: str | float, decimals: Mapping[NumberFormat, str]) -> Reading:
    reading = read_number(cell)
    if reading.form in decimals:
        return read_number(cell, decimals[reading.form])
    return Reading("ambiguous") if reading.form.startswith("either") else reading


def _value(found: re.Match[str], decimal: str) -> tuple[float, NumberFormat]:
    digits = found["digits"].replace(" ", "").replace("'", "")
    form = next((form for form, pattern in _DIGITS.items() if pattern.fullmatch(digits)), None)
    if form is None:
        return math.nan, ""
    power = found["power"] or (found["tens"] or "").lstrip("^").translate(_SUPERSCRIPTS)
    if power and form.startswith("either"):
        form = "point" if "." in digits else "comma"
    if form in ("comma", "point groups") or (form.startswith("either") and decimal == ","):
        digits = digits.replace(".", "").replace(",", ".")
    return float(f"{found['sign']}{digits.replace(',', '')}e{power or 0}"), form


def _unit_and_status(rest: str) -> tuple[str | None, CellStatus] | None:
    """What the text after a number means, or None if it is neither a unit nor a known mark."""
    if not rest:
        return None, "exact"
    if unit := known_unit(rest):
        return unit, "exact"
    found = _AFTER.fullmatch(rest)
    if not found or (found["unit"] and not known_unit(found["unit"])):
        return None
    return known_unit(found["unit"]), _qualifier(found) or "exact"


def _qualifier(found: re.Match[str]) -> CellStatus | None:
    groups = found.groupdict()
    return next((status for status in _QUALIFIERS if groups.get(status)), None)
