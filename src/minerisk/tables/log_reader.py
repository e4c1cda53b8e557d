"""A growing log, read batch by batch with the rules that read a file.

A log differs from a file in three ways. Each line is one row, so an open quotation mark cannot
take in the next reading. A bad line is reported, and does not end the reading. A new header may
follow at any line.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from minerisk.messages import InputError, Message, say
from minerisk.tables.formats.dialect import sniff_delimiter
from minerisk.tables.formats.sheet import Sheet, columns_from_rows
from minerisk.tables.layout.find_table import table_under
from minerisk.tables.layout.headers import Header, find_header
from minerisk.tables.layout.non_data_rows import totals_and_notes
from minerisk.tables.layout.row_profile import HEAD_ROWS, RowProfile, describe, is_reading
from minerisk.tables.parsing.cells import NumberFormat
from minerisk.tables.parsing.normalisation import shortened
from minerisk.tables.parsing.units import bare_key
from minerisk.tables.size_limits import MAX_COLUMNS
from minerisk.tables.table import ReadOptions, Table

_SAMPLE_ROWS = 10
_PLAIN_NUMBER = re.compile(r" *[0-9]+([.,][0-9]+)?")


class Line(NamedTuple):
    number: int
    """Counted from 1 in each file."""
    text: str
    ending: Literal["whole", "last", "cut"] = "whole"
    """A line without a line break is the "last" of the input, or was "cut" off by a new file."""


class LogBatch(NamedTuple):
    """Lines under one header."""

    lines: list[Line]
    """In order, without titles, headers, totals and notes. There may be none."""
    faults: dict[int, Message]
    """By line number, why a line could not be split into the header's columns."""
    table: Table
    """The other lines, in order. Its row numbers are their line numbers."""
    notes: list[Message]
    """What was skipped."""


@dataclass
class _Section:
    """A header, and what the lines under it have shown so far."""

    delimiter: str
    header: Header
    top: list[list[str]]
    """The cells of the titles and the header."""
    fault: Message | None = None
    sample: list[list[str]] = field(default_factory=list)
    """The first readings, which show the columns that hold numbers."""
    number_formats: dict[str, Counter[NumberFormat]] = field(default_factory=dict)


class LogReader:
    """Turns a log's lines into tables.

    ``names`` are headers that the log may use. A line that holds some of them, or of the last
    header's, starts a new header. ``guessed_encoding`` is passed on to each table.
    """

    def __init__(self, name: str, options: ReadOptions, names: Iterable[str] = ()) -> None:
        self.guessed_encoding: str | None = None
        self._name, self._options, self._keys = name, options, set(map(bare_key, names))
        self._section: _Section | None = None
        self._at_top = True
        self._waiting: list[Line] = []
        """The lines of a header that has no reading under it yet."""

    def read(self, lines: Sequence[Line], final: bool = False) -> Iterator[LogBatch]:
        """The batches that these lines complete. ``final`` says that their file has ended.

        After ``final``, the next lines may bring a header, or go on under the last one.
        Only a first header that cannot be read raises ``InputError``.
        """
        pending, self._waiting = [*self._waiting, *lines], []
        while pending:
            start = 0
            if self._at_top or self._starts_header(pending[0]):
                found = self._find_section(pending[:HEAD_ROWS], final or len(pending) >= HEAD_ROWS)
                if found is None:
                    self._waiting = pending
                    return
                start, self._at_top = found, False
            later = range(max(start, 1), len(pending))
            end = next((p for p in later if self._starts_header(pending[p])), len(pending))
            yield self._batch(pending[:start], pending[start:end])
            pending = pending[end:]
        self._at_top |= final

    def _starts_header(self, line: Line) -> bool:
        cells = self._section and line.ending != "cut" and _split(line, self._section.delimiter)
        if not cells or any(map(_PLAIN_NUMBER.fullmatch, cells)):  # Most lines end here, quickly.
            return False
        if any(describe(cell).is_value for cell in cells):
            return False
        return len(self._keys & set(map(bare_key, cells))) >= min(2, len(self._keys))

    def _find_section(self, lines: list[Line], must_decide: bool) -> int | None:
        """How many of the lines are titles and header, or None if it is too early to tell."""
        delimiter = sniff_delimiter("\n".join(line.text for line in lines))
        cells = [_split(line, delimiter) or [] for line in lines]
        readings = [p for p, row in enumerate(cells) if is_reading(list(map(describe, row)))]
        last = self._section
        try:
            header = find_header(RowProfile(Sheet(columns_from_rows(cells))), self._name)
            section = _Section(delimiter, header, cells[: header.last_row + 1])
            self._table(section, {})  # Refuses two headers alike.
        except InputError as error:
            # Details of the survey above a header may look like a reading or two.
            if not must_decide and len(readings) < (1 if last else 3):
                return None
            if last is None:
                raise
            if any(map(self._starts_header, lines[: min(readings, default=None)])):
                last.fault = error.message
            return 0
        # Under a header that names a known column, one number is a reading: it may be at a limit.
        known = self._keys & set(map(bare_key, header.names.values()))
        lone = known and any(map(_PLAIN_NUMBER.fullmatch, cells[-1]))
        if not must_decide and max([*readings, len(cells) - 1 if lone else 0]) <= header.last_row:
            return None
        if last and last.header.names == header.names and not last.fault:
            # A header that is only repeated keeps what its first lines showed.
            header.units = header.units or last.header.units
            section.sample, section.number_formats = last.sample, last.number_formats
        self._section = section
        self._keys |= set(map(bare_key, header.names.values()))
        return len(section.top)

    def _batch(self, top: list[Line], lines: list[Line]) -> LogBatch:
        section = self._section
        assert section
        notes = [
            say("Line {line} was skipped as a title: {text}", line=n, text=shortened(text))
            for n, text, _ in top[: section.header.first_row]
            if text.strip()
        ]
        lines = [line for line in lines if line.text.strip()]
        split = [_split(line, section.delimiter) for line in lines]
        skipped = _non_data_rows(section, [cells or [] for cells in split])
        kept, faults, readings = [], {}, {}
        for place, (line, cells) in enumerate(zip(lines, split, strict=True)):
            if place in skipped and line.ending != "cut":
                notes.append(
                    say(
                        "Line {line} was skipped, as it holds no reading: {text}",
                        line=line.number,
                        text=shortened(line.text),
                    )
                )
                continue
            kept.append(line)
            if fault := _fault(section, line, cells):
                faults[line.number] = fault
            elif cells:
                readings[line.number] = cells
        table = self._table(section, readings)
        section.sample += list(readings.values())[: _SAMPLE_ROWS - len(section.sample)]
        section.number_formats = {header: table.number_formats(header) for header in table.headers}
        return LogBatch(kept, faults, table, notes)

    def _table(self, section: _Section, readings: dict[int, list[str]]) -> Table:
        header = section.header
        columns = {
            place: pd.Series([cells[place] or None for cells in readings.values()], dtype="str")
            for place in sorted(header.names)
        }
        numbers = np.array(list(readings), dtype=np.intp)
        table = table_under(header, columns, numbers, self._name)
        table.file_sha256, table.decimal = "", self._options.decimal
        table.delimiter, table.guessed_encoding = section.delimiter, self.guessed_encoding
        table.earlier_formats = section.number_formats
        return table


def _split(line: Line, delimiter: str) -> list[str] | None:
    """A line's cells, or None if a quotation mark is left open."""
    if '"' not in line.text:
        return line.text.split(delimiter, MAX_COLUMNS)
    try:
        cells = next(csv.reader([line.text.strip(" ")], delimiter=delimiter, strict=True))
    except csv.Error:
        return None
    return cells[: MAX_COLUMNS + 1]


def _non_data_rows(section: _Section, cells: list[list[str]]) -> set[int]:
    """The places of repeated titles, totals and notes among some lines."""
    before = [*section.top, *section.sample]
    rows = RowProfile(Sheet(columns_from_rows([*before, *cells])))
    totals, notes = totals_and_notes(rows, section.header, rows.used[rows.used >= len(section.top)])
    # A reading may equal the sum of the few before it, so a log's total needs its label.
    totals = [row for row in totals if any(cell.form == "word" for cell in rows[row].values())]
    titles = [row for row in section.top if "".join(row).strip()]
    repeats = {place for place, row in enumerate(cells) if row in titles}
    return repeats | {row - len(before) for row in (*totals, *notes)}


def _fault(section: _Section, line: Line, cells: list[str] | None) -> Message | None:
    width = max(section.header.names) + 1
    if section.fault:
        return section.fault
    if line.ending == "cut":
        return say("the line was cut short")
    if cells is None:
        return say("the line has a quotation mark that is not closed")
    with_unnamed = max(width, len(section.top[-1]))
    if len(cells) < width or "".join(cells[with_unnamed:]).strip():
        return say(
            "the line does not fit the header (cells: {found}, columns: {width})",
            found=len(cells),
            width=width,
        )
    return None
