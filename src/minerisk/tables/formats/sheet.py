"""A file's cells where they stand, before the table among them is found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import pandas as pd

from minerisk.messages import Message
from minerisk.utils.array_types import Ints

# The sheets of the workbooks that minerisk writes.
GRADED_SHEET, ABOUT_SHEET, SITES_SHEET, GUIDE_SHEET = "Graded", "About", "Sites", "Guide"
_CHINESE_TITLES = {
    **{GRADED_SHEET: "评级结果", ABOUT_SHEET: "关于", SITES_SHEET: "样本", GUIDE_SHEET: "填表说明"},
    **{"Worklist": "工作清单", "Changes": "变化", "Grades": "评级记录", "Decisions": "处置决定"},
    **{"Outcomes": "实际结果", "Alarms": "报警", "Models": "模型", "Settings": "设置"},
    **{"Tables": "数据表", "Presets": "预设", "Results": "结果", "Surveys": "调查"},
    "Survey": "调查表",
}
"""Not in the catalogue: workbooks are recognised by these titles, so they must never change."""


def sheet_title(english: str, lang: str) -> str:
    """A sheet's title in a language. A number after it stays."""
    name, space, number = english.partition(" ")
    known = lang == "zh" and name in _CHINESE_TITLES and not number.isalpha()
    return _CHINESE_TITLES[name] + space + number if known else english


def english_title(title: str) -> str:
    return next((name for name, own in _CHINESE_TITLES.items() if own == title), title)


class Merge(NamedTuple):
    """Merged cells. Positions count from 0, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    """Columns of equal length, starting at cell A1. Empty cells are missing values."""

    columns: list[pd.Series]
    merges: list[Merge] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    field_counts: Ints | None = None
    """For a text file, how many cells each row had."""
    delimiter: str | None = None
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    declared: tuple[list[str], Ints] | None = None
    """For a format that declares its table: the columns' names, and each site's line number."""


def columns_from_rows(rows: Sequence[Sequence[object]]) -> list[pd.Series]:
    """A sheet's columns from its rows, which may differ in length."""
    return [pd.Series(list(map(_stored, cells)), dtype=object) for cells in zip_longest(*rows)]


def _stored(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    return None if cell == "" else cell
