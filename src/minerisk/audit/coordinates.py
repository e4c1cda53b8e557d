"""Which columns give a site's position in the mine's grid."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product

import numpy as np

from minerisk.audit.header_words import header_words
from minerisk.tables.table import Table

_QUALIFIERS = re.compile(
    r"\b(co ?ord(inate)?s?|pos(ition)?|location|grid|utm|local|mine|site|collar|point|"
    r"cent(re|er|roid))\b|中心点?|孔口|大地|平面|坐标值?|座标"
)
_SAYS_COORDINATE = "co ?ord|utm|grid|坐标|座标"
# Only the first word of each axis leaves no doubt: N and E are also factors, and so may X be.
_AXES = {
    "east": ("easting|eastings|longitude|经度|东经", "east|e|东|东向|横|lon|lng|long"),
    "north": ("northing|northings|latitude|纬度|北纬", "north|n|北|北向|纵|lat"),
}
_BRACKETED = re.compile(r"[(\[](.*?)[)\]]")
_GRID_UNITS = (None, "m", "km", "ft", "°")
_LEAST_LOCAL, _LEAST_NATIONAL = 50, 10_000


@dataclass(frozen=True)
class Coordinates:
    x: str
    """The header of the column that points east, or that is called X."""
    y: str
    z: str | None = None
    by_compass: bool = False
    """Whether the headers say which is east. A column called X points north in China."""

    @property
    def headers(self) -> list[str]:
        return [self.x, self.y, *filter(None, [self.z])]


def find_coordinates(table: Table, taken: Collection[str] = ()) -> Coordinates | None:
    """A pair of columns that plainly are coordinates. One alone never counts."""
    found: dict[str, list[str]] = defaultdict(list)
    for header in sorted(table.headers, key=lambda header: not _is_certain(header)):
        if header not in taken and (axis := _axis(table, header)):
            found[axis].append(header)
    for first, second in (("east", "north"), ("x", "y")):
        for x, y in product(found[first], found[second]):
            if _are_plain(table, x, y):
                return Coordinates(x, y, next(iter(found["z"]), None), by_compass=first == "east")
    return None


def _words(header: str) -> list[str]:
    """The header's words, without those like "coordinate". "X (north)" gives both of its words."""
    bracketed = _BRACKETED.findall(unicodedata.normalize("NFKC", header).casefold())
    words = _QUALIFIERS.sub(" ", header_words(header)).split()
    return words + [word for word in bracketed if len(word) > 1 and _compass(word)]


def _compass(word: str) -> str | None:
    return next((a for a, names in _AXES.items() if re.fullmatch("|".join(names), word)), None)


def _axis(table: Table, header: str) -> str | None:
    axes = {word if word in ("x", "y", "z") else _compass(word) for word in _words(header)}
    if not axes or None in axes or table.kind(header) != "number":
        return None
    axes = axes - {"x", "y"} or axes
    return axes.pop() if len(axes) == 1 and table.unit(header) in _GRID_UNITS else None


def _is_certain(header: str) -> bool:
    certain = "|".join([_SAYS_COORDINATE, *(names for names, _ in _AXES.values())])
    return bool(re.search(certain, header.casefold()))


def _are_plain(table: Table, *pair: str) -> bool:
    if all(map(_is_certain, pair)):
        return True
    words = sorted(word for header in pair for word in _words(header))
    if words[0] == "lat":
        return True
    sizes = [np.abs(table.numbers(header).values) for header in pair]
    # Among symbols such as A, B or X1, a letter is one more symbol, unless it is very large.
    symbols = [h for h in table.headers if re.fullmatch(r"[a-y]|[xyz] ?\d+", header_words(h))]
    if words == ["e", "n"] or len(set(symbols) - set(pair)) > 2:
        return all(np.mean(size >= _LEAST_NATIONAL) > 0.5 for size in sizes)
    return all(np.any(size >= _LEAST_LOCAL) for size in sizes)
