"""What a sheet's rows look like, for telling headers, sites and notes apart."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.tables.formats.sheet import Sheet
from minerisk.tables.parsing.cells import cell_text, is_date, is_error, read_number
from minerisk.tables.parsing.normalisation import tidy
from minerisk.utils.array_types import Bools, Ints

HEAD_ROWS = 100
MOST_EXAMINED = 2000
"""How many doubtful rows of one kind are looked at one by one. The rest stay sites."""
_FAULT = re.compile(
    r"\b(err|error|fault|fail\w*|offline|timeout|sensor|over ?range)\b|故障|断线|超量程|传感器",
    re.IGNORECASE,
)
Form = Literal["number", "date", "word", "nothing"]


class Cell(NamedTuple):
    text: str
    form: Form
    """Marks for an unknown value, and errors, are "nothing"."""

    @property
    def is_value(self) -> bool:
        return self.form in ("number", "date")


Row = dict[int, Cell]
"""A row's filled cells, by column."""


def describe(cell: object) -> Cell:
    text = tidy(cell_text(cell)[:500])
    status = read_number(text).status
    if status in ("empty", "unknown") or is_error(text):
        return Cell(text, "nothing")
    if status == "unreadable":
        return Cell(text, "date" if is_date(text) else "word")
    return Cell(text, "number")


def is_reading(cells: list[Cell]) -> bool:
    """Whether a row holds values or reports of a fault, as titles and headers do not."""
    values = [c for c in cells if c.is_value or _FAULT.search(c.text)]
    return len(values) > 1 or [cell.form for cell in cells] == ["number"]


def mostly_words(cells: Iterable[Cell]) -> bool:
    return sum((cell.form == "word") - cell.is_value for cell in cells) > 0


def _filled(column: pd.Series) -> Bools:
    if column.dtype == object:
        blank = [
            cell is None or (isinstance(cell, str) and not cell[:1].isalnum() and not tidy(cell))
            for cell in column.tolist()
        ]
        return ~np.array(blank, dtype=bool)
    text = pa.array(column)
    is_blank = pc.utf8_is_space(text)
    if not text.null_count and not pc.any(is_blank).as_py():
        return np.ones(len(text), dtype=bool)
    return ~np.asarray(is_blank.fill_null(True), dtype=bool)


class RowProfile:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.filled = np.array([_filled(column) for column in sheet.columns], ndmin=2, dtype=bool)
        """Columns by rows."""
        self.fill = self.filled.sum(axis=0, dtype=np.int32)
        self.used = np.flatnonzero(self.fill)
        self.head: list[int] = self.used[:HEAD_ROWS].tolist()
        self._arrays = [column.array for column in sheet.columns]
        self._rows: dict[int, Row] = {}

    def __getitem__(self, row: int) -> Row:
        if row not in self._rows:
            places = np.flatnonzero(self.filled[:, row]).tolist()
            self._rows[row] = {place: describe(self._arrays[place][row]) for place in places}
        return self._rows[row]

    def holding(self, place: int, spellings: set[str], among: Ints) -> list[int]:
        """The rows whose cell in a column is one of some texts."""
        found = self.sheet.columns[place].isin(list(spellings)).to_numpy()
        rows: list[int] = among[found[among]].tolist()
        return rows

    @cached_property
    def numeric(self) -> set[int]:
        """The columns that hold mostly numbers or dates, from the first of those downwards."""
        lead: dict[int, int] = {}
        for row in self.head:
            for place, cell in self[row].items():
                if cell.is_value:
                    lead[place] = lead.get(place, 0) + 1
                elif cell.form == "word" and place in lead:
                    lead[place] -= 1
        return {place for place, count in lead.items() if count >= 0}

    def is_heading(self, row: int) -> bool:
        """Whether a row has mostly words where the sites have numbers."""
        return mostly_words(cell for place, cell in self[row].items() if place in self.numeric)

    def reports_fault(self, row: int) -> bool:
        """Whether a row tells of a failed measurement where its numbers should be."""
        cells = (cell for place, cell in self[row].items() if place in self.numeric)
        return any(len(cell.text) < 30 and _FAULT.search(cell.text) for cell in cells)
