"""Finding the table in a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from minerisk.messages import InputError, Message, say
from minerisk.tables.formats.sheet import Sheet
from minerisk.tables.layout.headers import Header, find_header
from minerisk.tables.layout.non_data_rows import repeated_headers, totals_and_notes
from minerisk.tables.layout.row_profile import Rows, describe
from minerisk.tables.parsing.normalisation import column_letters, listed, shortened
from minerisk.utils.array_types import Ints


@dataclass
class Layout:
    """The sites' cells, with each column under its position in the sheet."""

    names: dict[int, str]
    columns: dict[int, pd.Series]
    row_numbers: Ints
    units: dict[int, str] = field(default_factory=dict)
    other_names: dict[int, str] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    given_names: dict[int, object] = field(default_factory=dict)
    delimiter: str | None = None
    guessed_encoding: str | None = None
    hidden_columns: Sequence[int] = ()
    hidden_rows: Sequence[int] = ()
    """Positions among the sites."""


def find_table(sheet: Sheet, name: str) -> Layout:
    rows = Rows(sheet)
    _refuse_unsplit_rows(rows, name)
    header = find_header(rows, name)
    notes = [*sheet.notes]
    if titles := [row for row in rows.head if row < header.first_row]:
        notes.append(say("Titles above the header were skipped. {rows}", rows=_quote(rows, titles)))
    notes += header.notes
    sites = _sites(rows, header, name, notes)
    _check_field_counts(rows, header, sites, name, notes)
    _fill_merged(sheet, sites, notes)
    span = slice(sites[0], sites[-1] + 1) if len(sites) else slice(0)
    chosen = span if span.stop - (span.start or 0) == len(sites) else sites
    places = [
        p for p, filled in enumerate(rows.filled) if p in header.names or filled[chosen].any()
    ]
    layout = Layout(
        {place: header.names.get(place, "") for place in places},
        {place: sheet.columns[place].iloc[chosen].reset_index(drop=True) for place in places},
        sites + 1,
        header.units,
        header.other_names,
        notes,
        {place: sheet.columns[place].iloc[header.first_row] for place in places},
        sheet.delimiter,
        hidden_columns=sorted(set(places) & set(sheet.hidden_columns)),
        hidden_rows=np.flatnonzero(np.isin(sites, sheet.hidden_rows)).tolist(),
    )
    _note_hidden(layout)
    return layout


def _refuse_unsplit_rows(rows: Rows, name: str) -> None:
    """Text that was pasted or opened with the wrong delimiter has each row in one cell."""
    lone = [cell for row in rows.head if len(rows[row]) == 1 for cell in rows[row].values()]
    unsplit = [cell.text for cell in lone if cell.form == "word" and _holds_fields(cell.text)]
    if unsplit and 2 * len(unsplit) >= len(rows.head) and rows.fill.max() < 3:
        raise InputError(
            "Each row of {name} sits in one cell, such as '{cell}'. In Excel, select that column "
            "and split it with Data > Text to Columns.",
            name=name,
            cell=shortened(unsplit[-1]),
        )


def _holds_fields(text: str) -> bool:
    fields = re.split(r"[,;|，； ]+", text)
    is_list = len(fields) > (2 if " " in text else 1)
    return is_list and any(describe(field).form == "number" for field in fields)


def _note_hidden(layout: Layout) -> None:
    if count := len(layout.hidden_rows):
        layout.notes.append(
            say(
                "Hidden or filtered rows ({count}) were read like the others: {rows}. To leave "
                "them out, delete them.",
                count=count,
                rows=listed(layout.row_numbers[layout.hidden_rows], count),
            )
        )
    if count := len(layout.hidden_columns):
        layout.notes.append(
            say(
                "Hidden columns were read like the others: {columns}. They stay hidden in a "
                "graded workbook, and are left out of a graded CSV file.",
                columns=listed(map(column_letters, layout.hidden_columns), count),
            )
        )


def _sites(rows: Rows, header: Header, name: str, notes: list[Message]) -> Ints:
    body = rows.used[rows.used > header.last_row]
    if not len(body):
        return body
    if repeats := repeated_headers(rows, header, body, name):
        notes.append(say("Repeats of the header were skipped. {rows}", rows=_quote(rows, repeats)))
        body = np.delete(body, np.searchsorted(body, repeats))
    totals, remarks = totals_and_notes(rows, header, body)
    if totals:
        notes.append(say("Totals and averages were skipped. {rows}", rows=_quote(rows, totals)))
    if remarks:
        notes.append(say("Notes were skipped. {rows}", rows=_quote(rows, remarks)))
    if totals or remarks:
        body = np.delete(body, np.searchsorted(body, totals + remarks))
    if len(body) and len(empty := np.flatnonzero(rows.fill[body[0] : body[-1]] == 0)):
        numbers = listed(empty + body[0] + 1, len(empty))
        notes.append(say("Empty rows were skipped: {rows}.", rows=numbers))
    return body


def _quote(rows: Rows, positions: Sequence[int] | Ints) -> Message:
    firsts = ((row, *next(iter(rows[int(row)].items()))) for row in positions)
    cells = (f"{column_letters(p)}{row + 1} '{shortened(cell.text)}'" for row, p, cell in firsts)
    return say(
        "Rows ({count}): {cells}.", count=len(positions), cells=listed(cells, len(positions))
    )


def _check_field_counts(
    rows: Rows, header: Header, sites: Ints, name: str, notes: list[Message]
) -> None:
    """In a text file, a stray delimiter moves every later cell into the wrong column."""
    counts = rows.sheet.field_counts
    if counts is None:
        return
    width = counts[header.first_row : header.last_row + 1].max()
    if len(long := sites[rows.filled[width:, sites].any(axis=0)]):
        raise InputError(
            "Row {row} of {name} has {count} cells, but the header has {width}. Look for a "
            "delimiter inside a cell, such as a decimal comma, and put that cell in quotes.",
            row=long[0] + 1,
            name=name,
            count=counts[long[0]],
            width=width,
        )
    if len(short := sites[counts[sites] <= max(header.names)]):
        notes.append(
            say(
                "Some rows end early, and their last cells were read as empty. {rows}",
                rows=_quote(rows, short),
            )
        )


def _fill_merged(sheet: Sheet, sites: Ints, notes: list[Message]) -> None:
    """A cell merged down several sites holds the value of each."""
    filled = []
    for top, left, bottom, _ in sheet.merges:
        covered = sites[np.searchsorted(sites, top) : np.searchsorted(sites, bottom, side="right")]
        if len(covered) > 1 and covered[0] == top and left < len(sheet.columns):
            column = sheet.columns[left]
            column.iloc[covered] = column.iloc[top]
            filled.append(f"{column_letters(left)}{top + 1}:{column_letters(left)}{bottom + 1}")
    if filled:
        notes.append(
            say(
                "Merged cells gave their value to each of their rows: {cells}.",
                cells=listed(filled, len(filled)),
            )
        )
