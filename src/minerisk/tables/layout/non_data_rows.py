"""Rows under the header that are not sites: repeated headers, totals and notes.

A row is passed over only on evidence. In doubt it stays a site, which is flagged when graded.
"""

import re

import numpy as np

from minerisk.messages import InputError
from minerisk.tables.layout.headers import Header, is_units_row
from minerisk.tables.layout.row_profile import MOST_EXAMINED, RowProfile
from minerisk.tables.layout.totals import is_total, labelled_totals
from minerisk.tables.parsing.normalisation import header_key
from minerisk.utils.array_types import Ints

_NOTE_WORDS = (
    "notes?|nb|sources?|references?|remarks?|legend|key|comments?|注|说明|(?:数据|资料)?来源"
)
_NOTE_START = re.compile(
    rf"({_NOTE_WORDS}|end of \w+|(prepared|checked|approved) by)\b(?! ?\d+$)"
    r"|[*†‡※]|#+ |// |page \d|\(?\d+ (rows?|records?)"
    r"|注\d|备注|注释|制表|填表|审核|第 ?\d+ ?页"
    r"|[^\d:：]{2,20}[:：]",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_`~]{3,}|(以下|此下)空白")


def repeated_headers(rows: RowProfile, header: Header, body: Ints, name: str) -> list[int]:
    """The rows that repeat the header or the titles above it, as on each page of a printout."""
    above = {tuple(rows[row].items()) for row in rows.head if row <= header.last_row}
    candidates: set[int] = set()
    texts = {cell.text for row in above for _, cell in row}
    for place in {*sorted(header.names)[:2], *sorted(rows.numeric)[:1]}:
        column = rows.sheet.columns[place]
        spellings = {*texts, *map(str, column.iloc[: header.last_row + 1].dropna())}
        found = rows.holding(place, spellings, body)
        # In a long table, a text in so many rows is a category that is spelled like its header.
        if len(found) <= max(MOST_EXAMINED, len(body) // 10):
            candidates.update(found)
    gaps = set(body[1:][np.diff(body) > 1][:MOST_EXAMINED].tolist())
    repeats: list[int] = []
    under_candidates = {row + 1 for row in candidates if row < body[-1] and rows.fill[row + 1]}
    for row in sorted({*candidates, *gaps, *under_candidates}):
        if tuple(rows[row].items()) in above or _agreement(rows, header, row) == 1:
            repeats.append(row)
            continue
        # The same header over other units would have its numbers misread.
        other_units = repeats[-1:] == [row - 1] and is_units_row(rows, row, alone=False)
        if row < body[-1] and (
            other_units or _starts_another_table(rows, header, row, row in gaps)
        ):
            raise InputError(
                "Row {row} of {name} starts a second table, with other headers. Put each table "
                "on its own sheet or in its own file.",
                row=row + 1,
                name=name,
            )
    return repeats


def _agreement(rows: RowProfile, header: Header, row: int) -> float:
    """The share of the header's names that stand in a row, each in its own column."""
    cells = rows[row]
    same = sum(
        place in cells and header_key(cells[place].text) == header_key(title)
        for place, title in header.names.items()
    )
    return same / len(header.names)


def _starts_another_table(rows: RowProfile, header: Header, row: int, follows_gap: bool) -> bool:
    keys = {header_key(cell.text) for cell in rows[row].values()}
    if len(keys & {header_key(title) for title in header.names.values()}) > 1:
        return rows.is_heading(row)
    words = {c.text for p, c in rows[row].items() if p in rows.numeric and c.form == "word"}
    next_has_numbers = any(cell.form == "number" for cell in rows[row + 1].values())
    is_new = follows_gap and rows.is_heading(row) and len(words) > 1
    return is_new and next_has_numbers and not _is_note(rows, row, follows_gap=False)


def totals_and_notes(rows: RowProfile, header: Header, body: Ints) -> tuple[list[int], list[int]]:
    """The rows of totals and statistics, and the rows of notes."""
    totals = labelled_totals(rows, body)
    notes: list[int] = []
    tail: list[int] = []
    for row in body[::-1][:MOST_EXAMINED].tolist():
        if row in totals or is_total(rows, row, body):
            totals.add(row)
        elif _is_sparse(rows, header, row):
            tail.append(row)
        else:
            break
    for row in reversed(tail):
        follows_gap = not rows.fill[row - 1]
        # Notes run on from the first of them, but a name among them may be a site added later.
        runs_on = bool(notes) and not _looks_like_name(rows, row)
        if _is_note(rows, row, follows_gap) or (runs_on and not _has_reading(rows, row)):
            notes.append(row)
    if len(header.names) > 2:
        lone = body[rows.fill[body] == 1][:MOST_EXAMINED].tolist()
        notes += [row for row in lone if row not in tail and _is_inline_comment(rows, row)]
    return sorted(totals), sorted(set(notes) - totals)


def _is_sparse(rows: RowProfile, header: Header, row: int) -> bool:
    first = next(iter(rows[row].values()))
    is_thin = len(rows[row]) <= max(1, len(header.names) // 2) and first.form != "date"
    is_marked = bool(_NOTE_START.match(first.text)) and first.form == "word"
    return is_thin or (is_marked and not _has_reading(rows, row))


def _has_reading(rows: RowProfile, row: int) -> bool:
    """Whether a row has a number or a fault in a numeric column, and not just after a "label:"."""
    first_place, first = next(iter(rows[row].items()))
    if first_place in rows.numeric and re.match(
        f"({_NOTE_WORDS}) ?[:：]", first.text, re.IGNORECASE
    ):
        return False
    if rows.reports_fault(row):
        return True
    before = ""
    for place, cell in rows[row].items():
        if cell.form == "number" and place in rows.numeric and not before.endswith((":", "：")):
            return True
        before = cell.text
    return False


def _looks_like_name(rows: RowProfile, row: int) -> bool:
    place, cell = next(iter(rows[row].items()))
    is_name = place not in rows.numeric and _is_usual(rows, row, place)
    return cell.form == "date" or (is_name and not _is_sentence(cell.text))


def _is_sentence(text: str) -> bool:
    return text.count(" ") >= 3 or sum(letter >= "\u2e80" for letter in text) >= 10


def _is_note(rows: RowProfile, row: int, follows_gap: bool) -> bool:
    if _has_reading(rows, row):
        return False
    if len(rows[row]) == 1 and all(_RULE.fullmatch(cell.text) for cell in rows[row].values()):
        return len(rows.numeric) > 1
    words = [(place, cell) for place, cell in rows[row].items() if cell.form == "word"]
    if not words:
        return False
    place, cell = words[0]
    if _NOTE_START.match(cell.text) and not _is_usual(rows, row, place):
        return True
    if place in rows.numeric:
        return follows_gap or _is_sentence(cell.text)
    return _is_sentence(cell.text) and not _is_usual(rows, row, place)


def _is_usual(rows: RowProfile, row: int, place: int) -> bool:
    """Whether a cell is like the texts that the sites have in its column."""
    text = rows[row][place].text
    sites = [rows[site] for site in rows.head if site != row and _has_reading(rows, site)]
    sites = sites or [rows[site] for site in rows.head if len(rows[site]) > len(rows[row])]
    others = [site[place].text for site in sites if place in site]
    if _NOTE_START.match(text):
        return any(_NOTE_START.match(other) for other in others if len(other) > 1)
    return len(text) <= 1.5 * max(map(len, others), default=0)


def _is_inline_comment(rows: RowProfile, row: int) -> bool:
    """Whether a lone cell among the sites is a comment, or a heading merged across the table."""
    ((place, cell),) = rows[row].items()
    if cell.form != "word" or rows.reports_fault(row) or place > min(rows.numeric, default=0):
        return False
    if any(merge.top == row and merge.right - merge.left > 1 for merge in rows.sheet.merges):
        return True
    return bool(_NOTE_START.match(cell.text)) and not _is_usual(rows, row, place)
