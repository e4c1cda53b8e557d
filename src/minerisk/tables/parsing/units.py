"""Units in headers and cells, and the conversions between them that are exact."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from minerisk.tables.parsing.normalisation import header_key, tidy
from minerisk.utils.array_types import Floats

_FOOT = Fraction("0.3048")
_POUND = Fraction("0.45359237")
_GRAVITY = Fraction("9.80665")
_PSI = _POUND * _GRAVITY / (_FOOT / 12) ** 2

# For each quantity, the spellings of a unit (the first is shown) and its size.
_SIZES: dict[str, dict[str, Fraction | int | str]] = {
    "length": {
        "m metre metres meter meters 米": 1,
        "km 千米 公里": 1000,
        "cm 厘米": "0.01",
        "mm 毫米": "0.001",
        "μm um 微米": "1e-6",
        "ft feet foot 英尺": _FOOT,
        "in inch inches 英寸": _FOOT / 12,
        "yd yard yards": 3 * _FOOT,
    },
    "area": {
        "m² sqm 平方米": 1,
        "km² 平方公里": 10**6,
        "cm²": "1e-4",
        "mm²": "1e-6",
        "ha 公顷": 10**4,
        "万m² 万平方米 10⁴m²": 10**4,
        "ft² sqft": _FOOT**2,
    },
    "volume": {
        "m³ 立方米": 1,
        "万m³ 万立方米 10⁴m³": 10**4,
        "ft³ cuft": _FOOT**3,
        "yd³": (3 * _FOOT) ** 3,
    },
    "pressure": {
        "Pa 帕": 1,
        "hPa mbar": 100,
        "kPa kN/m² 千帕": 1000,
        "MPa N/mm² 兆帕": 10**6,
        "GPa": 10**9,
        "bar": 10**5,
        "atm": 101325,
        "kgf/cm²": _GRAVITY * 10**4,
        "psi": _PSI,
        "ksi": 1000 * _PSI,
    },
    "share": {
        "% %vol vol% %v/v %CH4 percent pct": 1,
        "‰": "0.1",
        "ppm ppmv": "1e-4",
        "ppb": "1e-7",
        "fraction 0-1 v/v 小数": 100,
    },
    # The explosive limit differs between gases and between standards, so %LEL converts to nothing.
    "share of the explosive limit": {"%LEL LEL LEL%": 1},
    "speed": {
        "m/s mps 米/秒 米每秒": 1,
        "m/min": Fraction(1, 60),
        "cm/s": "0.01",
        "mm/s": "0.001",
        "km/h kph kmh": Fraction(5, 18),
        "km/s": 1000,
        "ft/s fps": _FOOT,
        "ft/min fpm": _FOOT / 60,
        "mph": "0.44704",
    },
    "flow": {
        "m³/s": 1,
        "m³/min": Fraction(1, 60),
        "m³/h": Fraction(1, 3600),
        "m³/d": Fraction(1, 86400),
        "L/s": "0.001",
        "L/min": Fraction(1, 60000),
        "cfm ft³/min": _FOOT**3 / 60,
    },
    "density": {
        "kg/m³": 1,
        "g/cm³ t/m³": 1000,
        "g/m³": "0.001",
        "mg/m³ 毫克/立方米": "1e-6",
        "μg/m³ ug/m³": "1e-9",
    },
    "unit weight": {"kN/m³": 1, "MN/m³": 1000},
    "gas content": {"m³/t mL/g cm³/g": 1},
    "mass": {"kg 千克 公斤": 1, "t tonne tonnes 吨": 1000, "万t 万吨": 10**7, "lb": _POUND},
    "force": {"kN": 1, "MN": 1000},
    "energy": {"J": 1, "kJ": 1000, "MJ": 10**6},
    "time": {
        "s sec seconds 秒": 1,
        "ms": "0.001",
        "min minutes 分钟": 60,
        "h hr hours 小时": 3600,
        "d day days 天": 86400,
    },
    "calendar time": {"months month 个月": 1, "years year yr 年": 12},
    "angle": {"° deg degree degrees 度": 1},
    "angle in radians": {"rad": 1},
    "temperature": {"°C degC celsius 摄氏度": 1, "°F degF fahrenheit": Fraction(5, 9), "K": 1},
}
_FREEZING = {"°F": Fraction(32), "K": Fraction("273.15")}
# Usual spellings that are units only where nothing else can be meant, as in brackets.
_BRACKETED = {"M": "m", "C": "°C", "F": "°F", "a": "years"}
# After a space or an underscore these are more often words or subscripts than units.
_SUBSCRIPTS = frozenset({"in", "min", "s", "h", "d", "t", "J", "K", "year", "month", "day"})
_SUBSCRIPTS |= {"degree", "fraction", "foot", "bar", "度", "年"}

_IN_BRACKETS = re.compile(r"(.+?)[\s/,]*[(\[（【]([^()\[\]（）【】]+)[)\]）】]")
_SEPARATOR = re.compile(r"\s*[/／,，]\s*|\s+in\s+|[\s_]+|(?=[%％‰℃℉°])")
_NEGATIVE_POWER = re.compile(r"[·.*\s]([a-z]+)\^?-([123])$", re.IGNORECASE)


class _Unit(NamedTuple):
    name: str
    quantity: str
    size: Fraction


def _key(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).replace("−", "-").strip()
    text = _NEGATIVE_POWER.sub(lambda power: f"/{power[1]}{power[2].strip('1')}", text)
    text = re.sub(r"[\s^.×]", "", text)
    # A lone capital is more often a symbol, as in B/H, than a unit.
    return text if len(text) == 1 else text.casefold()


_UNITS = {
    _key(spelling): _Unit(spellings.split()[0], quantity, Fraction(size))
    for quantity, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}


@lru_cache(maxsize=4096)
def known_unit(text: str) -> str | None:
    """The usual spelling of a unit, or None if the text is no unit known here."""
    unit = _UNITS.get(_key(text))
    return unit.name if unit else None


def bracketed_unit(text: str) -> str | None:
    """As ``known_unit``, for text that stands where a unit is expected."""
    return known_unit(text) or _BRACKETED.get(text.strip())


@lru_cache(maxsize=4096)
def split_unit(header: str, expected: str | None = None) -> tuple[str, str | None]:
    """A header's name and unit: "Depth (m)", "Depth/m" and "Depth_m" give ("Depth", "m").

    What is neither a known unit nor the ``expected`` one stays in the name, so that it cannot match
    another unit's column.
    """
    header = tidy(header)
    if len(header) > 200:
        return header, None
    own = {_key(expected).casefold(): expected} if expected and not known_unit(expected) else {}
    found = _IN_BRACKETS.fullmatch(header)
    if found and (unit := own.get(_key(found[2]).casefold()) or bracketed_unit(found[2])):
        return found[1], unit
    for mark in _SEPARATOR.finditer(header):
        name, rest = header[: mark.start()], header[mark.end() :]
        is_subscript = not mark[0].strip(" _") and rest in _SUBSCRIPTS
        unit = (
            own.get(_key(rest).casefold()) or known_unit(rest) or known_unit(rest.replace("_", "/"))
        )
        if name and unit and not is_subscript:
            return name, unit
    return header, None


def bare_key(header: str, expected: str | None = None) -> str:
    """The ``header_key`` of a header without its unit."""
    return header_key(split_unit(header, expected)[0])


def same_unit(first: str, second: str) -> bool:
    return _key(known_unit(first) or first) == _key(known_unit(second) or second)


def powers_of_ten(unit: str) -> dict[str, float]:
    """The other units that differ from ``unit`` by a power of ten, and the size of each in it.

    For "%" they are {"‰": 0.1, "ppm": 0.0001, "ppb": 1e-07, "fraction": 100}.
    """
    if (own := _UNITS.get(_key(unit))) is None:
        return {}
    sizes = {u.name: u.size / own.size for u in _UNITS.values() if u.quantity == own.quantity}
    return {
        name: float(size) for name, size in sizes.items() if re.fullmatch("(1/)?10+", str(size))
    }


def convertible(source: str, target: str) -> bool:
    old, new = _UNITS.get(_key(source)), _UNITS.get(_key(target))
    return same_unit(source, target) or bool(old and new and old.quantity == new.quantity)


def convert(values: Floats, source: str, target: str) -> Floats:
    """Convert between units that are ``convertible``."""
    if same_unit(source, target):
        return values
    old, new = _UNITS[_key(source)], _UNITS[_key(target)]
    ratio = old.size / new.size
    shift = _FREEZING.get(new.name, 0) - _FREEZING.get(old.name, 0) * ratio
    # Dividing last makes 15,000 ppm exactly 1.5%, which matters at a legal limit.
    return values * float(ratio.numerator) / float(ratio.denominator) + float(shift)
