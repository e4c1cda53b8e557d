"""Rows of totals and averages among the sites.

"Total", "Average" and "Max" are also kinds of extraction, rock qualities and sensor readings, so
such a word marks a row only with further evidence.
"""

import re
from collections.abc import Callable

import numpy as np

from minerisk.tables.layout.row_profile import MOST_EXAMINED, Cell, RowProfile
from minerisk.tables.parsing.cells import read_number
from minerisk.tables.parsing.normalisation import label_key
from minerisk.utils.array_types import Floats, Ints

_CERTAIN_LABELS = (
    *("subtotal", "sub-total", "grand total", "totals", "合计", "合 计", "总计", "小计", "共计"),
    *("总和", "平均值", "最大值", "最小值", "中位数", "标准差", "变异系数"),
)
_CERTAIN_KEYS = frozenset(map(label_key, _CERTAIN_LABELS))
_STATISTICS: dict[str, Callable[[Floats], object]] = {
    r"total\D*|sum|summe|gesamt": np.sum,
    "mean|average|avg|平均数?|均值": np.mean,
    "median": np.median,
    "min(imum)?|最小": np.min,
    "max(imum)?|最大": np.max,
    r"std\.?(dev)?|st\.?dev|sd|standarddeviation": lambda v: [v.std(), v.std(ddof=1)],
    "count": len,
}
_FEWEST_NAMES = 8


def labelled_totals(rows: RowProfile, body: Ints) -> set[int]:
    """The totals and subtotals anywhere in the table."""
    words = (*_CERTAIN_LABELS, "total", "sum")
    cases = (str.lower, str.upper, str.title, str.capitalize)
    spellings = {case(word) + end for word in words for case in cases for end in ("", ":", "：")}
    places = np.flatnonzero(rows.filled.any(axis=1))[:2].tolist()
    found = [row for place in places for row in rows.holding(place, spellings, body)]
    return {row for row in found[-MOST_EXAMINED:] if is_total(rows, row, body)}


def is_total(rows: RowProfile, row: int, body: Ints) -> bool:
    cells = rows[row]
    words = [place for place, cell in cells.items() if cell.form == "word"]
    if not words:
        could_be = row == body[-1] and len(body) > 5 and _exceeds(rows, row, int(body[-2]))
        return could_be and _share_agreeing(rows, row, body, np.sum, rounded=False) == 1
    place = words[0]
    if place not in list(cells)[:2]:
        return False
    if _key(cells[place]) in _CERTAIN_KEYS:
        return True
    statistic = _statistic(cells[place])
    if statistic is None:
        return False
    if place == min(cells) and _names_sites(rows, place):
        return True
    if len(words) > 1 or (row != body[-1] and _recurs(rows, row, place)):
        return False
    if place in rows.numeric and statistic in (np.min, np.max) and _stands_among_sites(rows, row):
        return False
    share = _share_agreeing(rows, row, body, statistic, rounded=statistic is not np.sum)
    return share >= 0.5 if statistic is np.sum else share == 1 and not _recurs(rows, row, place)


def _exceeds(rows: RowProfile, row: int, site: int) -> bool:
    """A quick first test of a row of sums: its numbers are all larger than one site's."""
    shared = [place for place in rows[row] if place in rows[site]]
    sizes = [[abs(read_number(rows[r][place].text).value) for r in (row, site)] for place in shared]
    return len(rows[row]) > 1 and not any(total < one for total, one in sizes)


def _key(cell: Cell) -> str:
    return label_key(cell.text).rstrip(":")


def _statistic(cell: Cell) -> Callable[[Floats], object] | None:
    key = _key(cell)
    return next((job for names, job in _STATISTICS.items() if re.fullmatch(names, key)), None)


def _is_label(cell: Cell) -> bool:
    return cell.form == "word" and (_key(cell) in _CERTAIN_KEYS or bool(_statistic(cell)))


def _stands_among_sites(rows: RowProfile, row: int) -> bool:
    """Whether neither an empty row nor another statistic sets a row apart."""
    beside = [rows[other] for other in (row - 1, row + 1) if other < len(rows.fill)]
    return bool(beside[0]) and not any(_is_label(c) for cells in beside for c in cells.values())


def _recurs(rows: RowProfile, row: int, place: int) -> bool:
    return any(rows[other].get(place) == rows[row][place] for other in rows.head if other != row)


def _names_sites(rows: RowProfile, place: int) -> bool:
    """Whether a column holds serial numbers, dates, or a name of its own for each site."""
    cells = [rows[row][place] for row in rows.head if place in rows[row]]
    if place not in rows.numeric:
        names = [cell.text for cell in cells if not _is_label(cell)]
        return len(set(names)) >= max(_FEWEST_NAMES, 0.9 * len(names))
    numbers = [read_number(cell.text).value for cell in cells if cell.form == "number"]
    is_serial = len(numbers) > 2 and np.mean(np.diff(np.clip(numbers, -1e15, 1e15)) == 1) > 0.7
    return bool(is_serial) or any(cell.form == "date" for cell in cells)


def _share_agreeing(
    rows: RowProfile, row: int, body: Ints, statistic: Callable[[Floats], object], rounded: bool
) -> float:
    """The share of a row's numbers that are this statistic of the sites above it."""
    above = body[: np.searchsorted(body, row)]
    own = {place: cell.text for place, cell in rows[row].items() if cell.form == "number"}
    if not own or len(above) > MOST_EXAMINED:
        return 0
    sites = [rows[site] for site in above.tolist()]
    sites = [site for site in sites if not _is_label(next(iter(site.values())))]
    agreeing = 0
    for place, text in own.items():
        values = np.array([read_number(site[place].text).value for site in sites if place in site])
        values = values[np.abs(values) < 1e100]
        if np.count_nonzero(values) > 1:
            figures = np.asarray(statistic(values))
            margin = _rounding(text) if rounded else 0
            agreeing += bool(np.isclose(figures, read_number(text).value, 1e-4, margin).any())
    return agreeing / len(own)


def _rounding(text: str) -> float:
    """How far a figure may have been rounded. A small whole number is taken as exact."""
    if decimals := re.search(r"[.,](\d+)", text):
        return 0.51 * 10.0 ** -len(decimals[1])
    return 0.51 if abs(read_number(text).value) >= 100 else 0
