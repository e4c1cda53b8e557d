"""Telling a log's headers from its readings, and cutting the readings into cells."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from minerisk.messages import InputError, Message, say
from minerisk.tables.formats.dialect import sniff_delimiter
from minerisk.tables.parsing.cells import is_date, read_number
from minerisk.tables.parsing.normalisation import header_key, shortened, tidy
from minerisk.tables.parsing.units import bracketed_unit, split_unit
from minerisk.tables.reader import open_table
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import match_factors
from minerisk.tables.table import ReadOptions, Table
from minerisk.workflow.watching.lines import Line

_MOST_TITLE_LINES = 30


@dataclass(eq=False)
class Layout:
    """What one header says about the lines under it."""

    log: str
    decimal: str | None
    delimiter: str
    cells: list[str]
    units: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, int] = field(default_factory=dict)
    """The place of each header that the model needs."""
    fault: Message | None = None
    """Why no line under this header can be graded."""

    def table(self, rows: Sequence[Sequence[str]], columns: dict[str, int]) -> Table:
        cells = {header: [row[place] for row in rows] for header, place in columns.items()}
        frame = pd.DataFrame(cells, dtype="str")
        frame.attrs["units"] = self.units
        table = open_table(frame, ReadOptions(decimal=self.decimal))
        table.name = self.log
        return table


class Row(NamedTuple):
    line: Line
    layout: Layout
    cells: list[str]
    """One for each column; all empty if the line has a ``fault``."""
    fault: Message | None


class RowReader:
    """The first header must fit the model. A later one that does not makes its lines faults."""

    def __init__(
        self, factors: list[Factor], log: str, decimal: str | None, tell: Callable[[Message], None]
    ) -> None:
        self._factors, self._log, self._decimal, self._tell = factors, log, decimal, tell
        self._keys = {_bare(name) for f in factors for name in (f.name, *f.aliases)}
        self.layout: Layout | None = None
        self._has_read, self._last_title = False, 0
        self._at_top, self._under_header, self._last_number = True, False, 0

    def rows(self, lines: list[Line]) -> Iterator[Row]:
        for line in lines:
            if line.number <= self._last_number:
                self._at_top = True
                self._tell(
                    say("{name} was rotated or truncated, and is read anew.", name=self._log)
                )
            self._last_number = line.number
            if line.text.strip() and not self._is_heading(line) and self.layout:
                self._at_top, self._under_header, self._has_read = False, False, True
                yield _row(line, self.layout)

    def _is_heading(self, line: Line) -> bool:
        known = self.layout and not self._at_top
        delimiter = self.layout.delimiter if self.layout and known else sniff_delimiter(line.text)
        cells = _split(line.text, delimiter) or []
        if self.layout and any(_is_value(cell) for cell in cells):
            return [tidy(cell) for cell in cells] == self.layout.cells
        cells = [tidy(cell) for cell in cells]
        if self.layout and self._under_header and self._take_units(self.layout, cells):
            return True
        filled = set(cells) - {""}
        named = 2 * sum(_bare(cell) in self._keys for cell in filled) >= len(self._factors)
        is_wide = len(filled) >= max(2, len(self._factors))
        if self._at_top and not named and not is_wide and self._is_title(line):
            return True
        if self.layout and (line.ending == "cut" or not (named or (self._at_top and is_wide))):
            return False
        self._adopt(Layout(self._log, self._decimal, delimiter, cells))
        self._at_top, self._under_header = False, True
        return True

    def _is_title(self, line: Line) -> bool:
        """A later file has titles only where the first had; elsewhere the line is a fault."""
        if line.number > (self._last_title if self._has_read else _MOST_TITLE_LINES):
            return False
        self._last_title = max(self._last_title, line.number)
        self._tell(
            say(
                "Line {line} was skipped as a title: {text}",
                line=line.number,
                text=shortened(line.text),
            )
        )
        return True

    def _take_units(self, layout: Layout, cells: list[str]) -> bool:
        units = {
            header: cell.strip("()[]（）【】 ")
            for header, cell in zip(layout.cells, cells, strict=False)
            if cell.strip("-/ ")
        }
        if not any(bracketed_unit(units.get(header, "")) for header in layout.inputs):
            return False
        units = {header: bracketed_unit(unit) or unit for header, unit in units.items()}
        self._adopt(Layout(self._log, self._decimal, layout.delimiter, layout.cells, units))
        self._under_header = False
        return True

    def _adopt(self, layout: Layout) -> None:
        columns = {header: place for place, header in enumerate(layout.cells) if header}
        try:
            blank = layout.table([[""] * len(layout.cells)], columns or {"?": 0})
            matched = match_factors(blank, self._factors)
            layout.inputs = {header: columns[header] for header in matched.headers.values()}
            if twice := [header for header in layout.inputs if layout.cells.count(header) > 1]:
                raise InputError(
                    "{name} has two columns headed '{header}'.", name=self._log, header=twice[0]
                )
        except InputError as error:
            if not self._has_read:
                raise
            layout.fault = error.message
        self.layout = layout


def _bare(header: str) -> str:
    return header_key(split_unit(header)[0])


def _is_value(cell: str) -> bool:
    """Whether a cell holds a number or a date, as no header does."""
    if cell.replace(".", "", 1).isdigit():
        return True
    return read_number(cell).status not in ("empty", "unknown", "unreadable") or is_date(cell)


def _split(text: str, delimiter: str) -> list[str] | None:
    """None if a quotation mark is left open. It never takes in the next line."""
    if '"' not in text:
        return text.split(delimiter)
    try:
        return next(csv.reader([text.strip(" ")], delimiter=delimiter, strict=True))
    except csv.Error:
        return None


def _row(line: Line, layout: Layout) -> Row:
    width = len(layout.cells)
    cells = _split(line.text, layout.delimiter)
    if layout.fault:
        fault = layout.fault
    elif line.ending == "cut":
        fault = say("the line was cut short")
    elif cells is None:
        fault = say("the line has a quotation mark that is not closed")
    elif not _fits(cells, layout):
        fault = say(
            "the line does not fit the header (cells: {found}, columns: {width})",
            found=len(cells),
            width=width,
        )
    else:
        return Row(line, layout, (cells + [""] * (width - len(cells)))[:width], None)
    return Row(line, layout, [""] * width, fault)


def _fits(cells: list[str], layout: Layout) -> bool:
    """Only empty cells at the end of the line or of the header may be spare."""
    if len(cells) >= len(layout.cells):
        return not "".join(cells[len(layout.cells) :]).strip()
    return not any(layout.cells[len(cells) :])
