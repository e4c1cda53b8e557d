"""Rows under the header that are not sites: repeated headers, totals and notes.

A row is passed over only on evidence. In doubt it stays a site, which is flagged when graded.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.messages import InputError
from minerisk.tables.cells import read_number
from minerisk.tables.headers import Header
from minerisk.tables.rows import Rows
from minerisk.tables.spelling import header_key, label_key

_TOTALS = ("total", "totals", "subtotal", "sub-total", "grand total", "sum")
_TOTALS += ("合计", "总计", "小计", "共计", "总和", "合 计", "小 计", "平均值", "最大值", "最小值")
_TOTAL_KEYS = frozenset(map(label_key, _TOTALS))
_STATISTIC = re.compile(
    r"(total.*|mean|average|avg|median|min(imum)?|max(imum)?|std(dev)?|stdev|sd|standarddeviation"
    r"|count|summe|gesamt|平均数?|均值|最大|最小|中位数|标准差|方差|变异系数)[.:]?"
)
_NOTE_START = re.compile(
    r"(notes?|nb|sources?|references?|remarks?|legend|key|comments?|end of \w+)\b(?! ?\d+$)"
    r"|[*†‡※]|#+ |// |page \d|\(?\d+ (rows?|records?)"
    r"|注[\s:：\d]|注$|备注|说明|注释|(数据|资料)?来源|制表|填表|审核|第 ?\d+ ?页"
    r"|[^\d:：]{2,20}[:：]",
    re.IGNORECASE,
)
_MOST_EXAMINED = 2000


def repeated_headers(rows: Rows, header: Header, body: Ints, name: str) -> list[int]:
    """The rows that repeat the header or the titles above it, as on each page of a printout."""
    above = {tuple(rows[row].items()) for row in rows.head if row <= header.last_row}
    suspects: set[int] = set()
    texts = {cell.text for row in above for _, cell in row}
    for place in _telling_columns(rows, header):
        column = rows.sheet.columns[place]
        spellings = {*texts, *column.iloc[: header.last_row + 1].dropna()}
        suspects.update(_rows_holding(column, spellings, body))
    gaps = body[1:][np.diff(body) > 1][:_MOST_EXAMINED].tolist()
    repeats = []
    for row in sorted({*suspects, *gaps}):
        if tuple(rows[row].items()) in above or _agreement(rows, header, row) == 1:
            repeats.append(row)
        elif row < body[-1] and _starts_another_table(rows, header, row, row in gaps):
            raise InputError(
                "Row {row} of {name} starts a second table, with other headers. Put each table "
                "on its own sheet or in its own file.",
                row=row + 1,
                name=name,
            )
    return repeats


def _telling_columns(rows: Rows, header: Header) -> list[int]:
    return sorted({*sorted(header.names)[:2], *sorted(rows.numeric)[:1]})


def _rows_holding(column: pd.Series, spellings: set[object], body: Ints) -> list[int]:
    words = [spelling for spelling in spellings if isinstance(spelling, str)]
    found: list[int] = body[column.isin(words).to_numpy()[body]].tolist()
    return found[: 50 * _MOST_EXAMINED]


def _agreement(rows: Rows, header: Header, row: int) -> float:
    """The share of the header's names that stand in a row, each in its own column."""
    cells = rows[row]
    same = sum(
        place in cells and header_key(cells[place].text) == header_key(title)
        for place, title in header.names.items()
    )
    return same / len(header.names)


def _starts_another_table(rows: Rows, header: Header, row: int, follows_gap: bool) -> bool:
    keys = {header_key(cell.text) for cell in rows[row].values()}
    if len(keys & {header_key(title) for title in header.names.values()}) > 1:
        return rows.is_heading(row)
    words = {c.text for p, c in rows[row].items() if p in rows.numeric and c.form == "word"}
    next_has_numbers = any(cell.form == "number" for cell in rows[row + 1].values())
    is_new = follows_gap and rows.is_heading(row) and len(words) > 1
    return is_new and next_has_numbers and not _is_note(rows, row, follows_gap=False)


def totals_and_notes(rows: Rows, header: Header, body: Ints) -> tuple[list[int], list[int]]:
    """The rows of totals and statistics, and the rows of notes."""
    totals = {row for row in _labelled_totals(rows, header, body) if _is_total(rows, row, body)}
    notes: list[int] = []
    tail: list[int] = []
    for row in body[::-1][:_MOST_EXAMINED].tolist():
        if row in totals or _is_total(rows, row, body):
            totals.add(row)
        elif _is_sparse(rows, header, row):
            tail.insert(0, row)
        else:
            break
    for row in tail:
        follows_gap = not rows.fill[row - 1]
        # Notes run on from the first of them, but a name among them may be a site added later.
        runs_on = bool(notes) and (not _looks_like_name(rows, row) or row != tail[-1])
        if _is_note(rows, row, follows_gap) or (runs_on and not _has_reading(rows, row)):
            notes.append(row)
    if len(header.names) > 2:
        lone = body[rows.fill[body] == 1][:_MOST_EXAMINED].tolist()
        notes += [row for row in lone if row not in tail and _is_interjection(rows, row)]
    return sorted(totals), sorted(set(notes) - totals)


def _labelled_totals(rows: Rows, header: Header, body: Ints) -> Iterator[int]:
    spellings: set[object] = {
        spell(word)
        for word in _TOTALS
        for spell in (str.lower, str.upper, str.title, str.capitalize)
    }
    for place in sorted(header.names)[:2]:
        yield from _rows_holding(rows.sheet.columns[place], spellings, body)[:_MOST_EXAMINED]


def _is_total(rows: Rows, row: int, body: Ints) -> bool:
    cells = rows[row]
    words = [(place, cell) for place, cell in cells.items() if cell.form == "word"]
    if not words:
        return row == body[-1] and _sums_up(rows, row, body, only_sum=True)
    place, label = words[0]
    if any(cell.form == "number" for before, cell in cells.items() if before < place - 1):
        return False
    key = label_key(label.text).rstrip(":")
    is_total = key in _TOTAL_KEYS
    if not is_total and not _STATISTIC.fullmatch(key):
        return False
    if place in rows.numeric and place == min(cells):
        return True
    # "Average" and "Total" are also rock qualities and kinds of extraction.
    is_category = any(
        rows[other].get(place) == label and len(rows[other]) == len(cells)
        for other in rows.head
        if other != row
    )
    if is_total and place == min(cells) and (not is_category or not key.isascii()):
        return not key.isascii() or len(words) == 1 or _sums_up(rows, row, body, only_sum=False)
    return len(words) == 1 and _sums_up(rows, row, body, only_sum=False)


def _sums_up(rows: Rows, row: int, body: Ints, only_sum: bool) -> bool:
    """Whether most of a row's numbers are a statistic of the sites above it."""
    above = body[body < row]
    own = {place: c.text for place, c in rows[row].items() if c.form == "number"}
    if not 2 + only_sum <= len(above) <= _MOST_EXAMINED or len(own) <= only_sum:
        return False
    sites = [rows[site] for site in above.tolist() if not _has_statistic_label(rows, site)]
    agree = 0
    for place, text in own.items():
        values = np.array([read_number(site[place].text).value for site in sites if place in site])
        values = values[np.abs(values) < 1e100]
        if len(values) > 1 and (not only_sum or np.count_nonzero(values > 0) > 2):
            figures = values.sum() if only_sum else _statistics(values)
            agree += np.isclose(
                figures, read_number(text).value, rtol=1e-9, atol=_rounding(text)
            ).any()
    return bool(agree == len(own) if only_sum else 3 * agree >= 2 * len(own))


def _has_statistic_label(rows: Rows, row: int) -> bool:
    key = label_key(next(iter(rows[row].values())).text)
    return key in _TOTAL_KEYS or _STATISTIC.fullmatch(key) is not None


def _statistics(values: Floats) -> list[float]:
    middle = [values.mean(), np.median(values), values.std(), values.std(ddof=1)]
    return [values.sum(), values.min(), values.max(), len(values), *middle]


def _rounding(text: str) -> float:
    decimals = re.search(r"[.,](\d+)", text)
    return 0.51 * 10.0 ** -len(decimals[1]) if decimals else 0.51


def _is_sparse(rows: Rows, header: Header, row: int) -> bool:
    first = next(iter(rows[row].values()))
    is_thin = len(rows[row]) <= max(1, len(header.names) // 2) and first.form != "date"
    is_marked = bool(_NOTE_START.match(first.text)) and first.form == "word"
    return is_thin or (is_marked and not _has_reading(rows, row))


def _has_reading(rows: Rows, row: int) -> bool:
    """Whether a row has a number in a numeric column, other than one that follows a "label:"."""
    before = ""
    for place, cell in rows[row].items():
        if cell.form == "number" and place in rows.numeric and not before.endswith((":", "：")):
            return True
        before = cell.text
    return False


def _looks_like_name(rows: Rows, row: int) -> bool:
    place, cell = next(iter(rows[row].items()))
    return place not in rows.numeric and not _is_sentence(cell.text)


def _is_sentence(text: str) -> bool:
    return text.count(" ") >= 3 or sum(letter >= "\u2e80" for letter in text) >= 10


def _is_note(rows: Rows, row: int, follows_gap: bool) -> bool:
    if _has_reading(rows, row):
        return False
    words = [(place, cell) for place, cell in rows[row].items() if cell.form == "word"]
    if not words:
        return False
    place, cell = words[0]
    # Words in a column of remarks, beside a name, belong to a site.
    if _NOTE_START.match(cell.text) and not _is_usual(rows, row, place):
        return True
    if place in rows.numeric:
        return follows_gap or _is_sentence(cell.text)
    return _is_sentence(cell.text) and not _is_usual(rows, row, place)


def _is_usual(rows: Rows, row: int, place: int) -> bool:
    """Whether a cell is like the texts that the sites have in its column."""
    text = rows[row][place].text
    sites = [rows[site] for site in rows.head if site < row and _has_reading(rows, site)]
    others = [site[place].text for site in sites if place in site]
    if _NOTE_START.match(text):
        return any(_NOTE_START.match(other) for other in others if len(other) > 1)
    return len(text) <= 1.5 * max(map(len, others), default=0)


def _is_interjection(rows: Rows, row: int) -> bool:
    """Whether a lone cell among the sites is a comment, or a heading merged across the table."""
    ((place, cell),) = rows[row].items()
    if cell.form != "word" or place > min(rows.numeric, default=0):
        return False
    if any(merge.top == row and merge.right - merge.left > 1 for merge in rows.sheet.merges):
        return True
    return bool(_NOTE_START.match(cell.text)) and not _is_usual(rows, row, place)
