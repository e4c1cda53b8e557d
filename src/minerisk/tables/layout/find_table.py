"""Finding the table in a sheet."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name, xl_range, xl_rowcol_to_cell

from minerisk.messages import InputError, Message, say
from minerisk.tables.formats.sheet import Sheet
from minerisk.tables.layout.headers import Header, distinct_names, find_header, names_as_typed
from minerisk.tables.layout.non_data_rows import repeated_headers, totals_and_notes
from minerisk.tables.layout.row_profile import RowProfile, describe
from minerisk.tables.parsing.normalisation import listed, shortened
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints


def find_table(sheet: Sheet, name: str) -> Table:
    if sheet.declared:
        names, lines = sheet.declared
        header = Header(0, 0, dict(enumerate(names)))
        return table_under(header, dict(enumerate(sheet.columns)), lines, name)
    rows = RowProfile(sheet)
    _refuse_unsplit_rows(rows, name)
    header = find_header(rows, name)
    notes = [*sheet.notes]
    if titles := [row for row in rows.head if row < header.first_row]:
        notes.append(say("Titles above the header were skipped. {rows}", rows=_quote(rows, titles)))
    notes += header.notes
    sites = _sites(rows, header, name, notes)
    _check_field_counts(rows, header, sites, name, notes)
    _fill_merged(sheet, sites, notes)
    # A slice takes no copy of the cells.
    span = slice(sites[0], sites[-1] + 1) if len(sites) else slice(0)
    chosen = span if span.stop - (span.start or 0) == len(sites) else sites
    columns = {
        place: column.iloc[chosen].reset_index(drop=True)
        for place, column in enumerate(sheet.columns)
        if place in header.names or rows.filled[place, chosen].any()
    }
    table = table_under(header, columns, sites + 1, name)
    headers = dict(zip(columns, table.headers, strict=True))
    typed = {place: sheet.columns[place].iloc[header.first_row] for place in columns}
    table.given_headers, table.layout_notes = names_as_typed(headers, typed), notes
    table.hidden_columns = [headers[place] for place in columns if place in sheet.hidden_columns]
    table.hidden_rows = np.flatnonzero(np.isin(sites, sheet.hidden_rows)).tolist()
    notes += _hidden_notes(table)
    return table


def table_under(
    header: Header, columns: dict[int, pd.Series], row_numbers: Ints, name: str
) -> Table:
    """The table of some sites' cells. Each column is given under its position in the sheet."""
    names = distinct_names({place: header.names.get(place, "") for place in columns}, name)
    return Table(
        name,
        pd.DataFrame({names[place]: cells for place, cells in columns.items()}, copy=False),
        row_numbers,
        {title: place for place, title in names.items()},
        stated_units={names[p]: unit for p, unit in header.units.items() if p in names},
        other_names={names[p]: other for p, other in header.other_names.items()},
    )


def _refuse_unsplit_rows(rows: RowProfile, name: str) -> None:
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


def _hidden_notes(table: Table) -> Iterator[Message]:
    if count := len(table.hidden_rows):
        yield say(
            "Hidden or filtered rows ({count}) were read like the others: {rows}. To leave them "
            "out, delete them.",
            count=count,
            rows=listed(map(table.row_number, table.hidden_rows)),
        )
    if places := [table.column_positions[header] for header in table.hidden_columns]:
        yield say(
            "Hidden columns were read like the others: {columns}. They stay hidden in a graded "
            "workbook, and are left out of a graded CSV file.",
            columns=listed(map(xl_col_to_name, places)),
        )


def _sites(rows: RowProfile, header: Header, name: str, notes: list[Message]) -> Ints:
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
        notes.append(say("Empty rows were skipped: {rows}.", rows=listed(empty + body[0] + 1)))
    return body


def _quote(rows: RowProfile, positions: Sequence[int] | Ints) -> Message:
    firsts = ((row, *next(iter(rows[int(row)].items()))) for row in positions)
    cells = (f"{xl_rowcol_to_cell(row, p)} '{shortened(cell.text)}'" for row, p, cell in firsts)
    return say("Rows ({count}): {cells}.", count=len(positions), cells=listed(cells))


def _check_field_counts(
    rows: RowProfile, header: Header, sites: Ints, name: str, notes: list[Message]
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
            filled.append(xl_range(top, left, bottom, left))
    if filled:
        notes.append(
            say(
                "Merged cells gave their value to each of their rows: {cells}.",
                cells=listed(filled),
            )
        )
