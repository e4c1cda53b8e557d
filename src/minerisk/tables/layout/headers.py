"""Finding the header among titles, with any second row of names or units."""

import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median_high

from xlsxwriter.utility import xl_col_to_name

from minerisk.messages import InputError, Message, say
from minerisk.tables.layout.row_profile import Row, RowProfile, mostly_words
from minerisk.tables.parsing.normalisation import (
    header_key,
    label_key,
    means_unknown,
    shortened,
    tidy,
)
from minerisk.tables.parsing.units import bracketed_unit, same_unit, split_unit

_FULL = 0.75
_BRACKETS = "()[]（）【】/ "
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_NO_UNIT = re.compile(r"units?:?|单位:?|none|dimensionless|unitless|无|无量纲|text|1")
_SI_SYMBOL = re.compile(r"([kMGmµμ]?(W|Wh|V|A|Hz|J|Ω)|[kM]N|rpm|dB|r)([/·*]\w{1,3})?")
"""Units that need no conversion, and still show a row to be one of units."""


@dataclass
class Header:
    first_row: int
    last_row: int
    names: dict[int, str]
    units: dict[int, str] = field(default_factory=dict)
    other_names: dict[int, str] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)


def find_header(rows: RowProfile, name: str) -> Header:
    if not rows.head:
        raise InputError("{name} is empty.", name=name)
    main = _main_row(rows)
    header = Header(main, main, _texts(rows[main]))
    place = rows.head.index(main)
    below = rows.head[place + 1 :]
    if place and _is_upper_row(rows, rows.head[place - 1], main):
        _join(header, rows, rows.head[place - 1], main)
    elif len(below) > 1 and _is_lower_row(rows, main, below[0], below[1:]):
        _join(header, rows, main, below.pop(0))
    if below and is_units_row(rows, below[0], alone=len(below) == 1):
        _add_units(header, rows, below[0], name)
    over_numbers = rows.numeric & rows[main].keys()
    is_heading = rows.is_heading(main) if over_numbers else mostly_words(rows[main].values())
    if not is_heading or 2 * len(header.names) < _usual_fill(rows):
        raise InputError(
            "{name} has no header row: row {row} holds '{cells}'. Put a name above each column.",
            name=name,
            row=main + 1,
            cells=shortened(", ".join(cell.text for cell in rows[main].values())),
        )
    return header


def distinct_names(given: dict[int, str], name: str) -> dict[int, str]:
    """A distinct name for each column. One without a name is called after its letter."""
    headers = {
        place: title or f"(column {xl_col_to_name(place)})" for place, title in given.items()
    }
    seen: dict[str, int] = {}
    for place, header in headers.items():
        # Engineers' symbols differ by case alone, as d and D do; words do not.
        is_word = re.match(r"[^\W\d]{3}", header)
        first = seen.setdefault(header_key(header) if is_word else header, place)
        if first != place:
            raise InputError(
                "Columns {first} and {second} of {name} have the same header: '{one}' and "
                "'{other}'. Rename or remove one.",
                first=xl_col_to_name(first),
                second=xl_col_to_name(place),
                name=name,
                one=headers[first],
                other=header,
            )
    return headers


def names_as_typed(names: dict[int, str], given: dict[int, object]) -> dict[str, str]:
    """The headers as they were typed, with their spare spaces and line breaks."""
    typed = {names[place]: title for place, title in given.items() if isinstance(title, str)}
    return {name: title for name, title in typed.items() if tidy(title) == name}


def _add_units(header: Header, rows: RowProfile, row: int, name: str) -> None:
    for place, unit in _units(rows[row]).items():
        title = header.names.get(place, "")
        own = split_unit(title)[1]
        if own and not same_unit(own, unit):
            raise InputError(
                "Column '{column}' of {name} has another unit, {unit}, in row {row}. Correct one.",
                column=title,
                name=name,
                unit=unit,
                row=row + 1,
            )
        if place in rows.numeric or bracketed_unit(unit):
            header.units[place] = unit
    header.last_row = row
    header.notes.append(say("Row {row} was read as the columns' units.", row=row + 1))


def _texts(row: Row) -> dict[int, str]:
    return {place: cell.text for place, cell in row.items()}


def _usual_fill(rows: RowProfile) -> int:
    return int(median_high(rows.fill[rows.head]))


def _main_row(rows: RowProfile) -> int:
    """The fullest row of words above the first site."""
    full = _FULL * rows.fill[rows.head].max()
    if not rows.numeric:
        return next(row for row in rows.head if rows.fill[row] >= full)
    best: int | None = None
    for row in rows.head:
        if _holds_details(rows[row]):
            continue
        if not rows.is_heading(row):
            if rows.fill[row] >= full:
                return row if best is None or 2 * rows.fill[best] < rows.fill[row] - 2 else best
            if best is not None and rows.fill[best] >= full:
                break
        elif best is None or (
            _is_better_header(rows, row, best) and not is_units_row(rows, row, alone=False)
        ):
            best = row
    return rows.head[0] if best is None else best


def _holds_details(row: Row) -> bool:
    """Whether a row is like "Mine:", "North", "Year:", 2024."""
    labels = sum(cell.text.endswith((":", "：")) for cell in row.values())
    return len(row) / 3 <= labels < len(row)


def _is_comment(row: Row) -> bool:
    return next(iter(row.values())).text.startswith(("# ", "// "))


def _is_better_header(rows: RowProfile, row: int, earlier: int) -> bool:
    if _is_comment(rows[earlier]) or _is_comment(rows[row]):
        return _is_comment(rows[earlier])
    if rows.fill[row] != rows.fill[earlier]:
        return bool(rows.fill[row] > rows.fill[earlier])
    # Details of the survey may be as wide as a narrow table, but then stand apart from it.
    is_apart = not rows.fill[earlier:row].all() and _has_distinct_names(rows[row])
    return bool(is_apart and rows.fill[row + 1 : row + 2].any())


def _has_distinct_names(row: Row) -> bool:
    return len({header_key(cell.text) for cell in row.values()}) == len(row)


def _is_upper_row(rows: RowProfile, upper: int, main: int) -> bool:
    """Whether a row names the columns that the header leaves blank, or tells equal names apart."""
    has_date = any(cell.form == "date" for cell in rows[upper].values())
    if upper != main - 1 or has_date or _holds_details(rows[upper]) or _is_comment(rows[upper]):
        return False
    unnamed = [p for p in rows[upper].keys() - rows[main].keys() if rows.filled[p, main:].any()]
    merged_down = any(merge.top == upper < merge.bottom for merge in rows.sheet.merges)
    if len(rows[upper]) == 1:
        return merged_down
    return bool(unnamed) or not _has_distinct_names(rows[main]) or _group_has_unit(rows, upper)


def _group_has_unit(rows: RowProfile, upper: int) -> bool:
    texts = (cell.text for cell in rows[upper].values())
    return any(text[-1] in _BRACKETS and split_unit(text)[1] for text in texts)


def _is_lower_row(rows: RowProfile, main: int, lower: int, sites: list[int]) -> bool:
    """Whether the row under the header holds names too, and is not a site of unreadable cells."""
    if lower != main + 1 or rows.reports_fault(lower) or is_units_row(rows, lower, alone=False):
        return False
    numeric = [cell for place, cell in rows[lower].items() if place in rows.numeric]
    if len(numeric) < 2 or any(cell.form != "word" for cell in numeric):
        return False
    if rows[lower].keys() - rows[main].keys() & rows.numeric or not _has_distinct_names(rows[main]):
        return True
    recurs = any(rows[site].get(p) == cell for site in sites for p, cell in rows[lower].items())
    texts = [cell.text for cell in numeric]
    # Words such as "deep" and "poor" are a site's, unless they are a translation or symbols.
    are_names = (
        _is_chinese(rows[lower]) != _is_chinese(rows[main])
        or any(split_unit(text)[1] for text in texts)
        or all(len(text) <= 3 and not _CHINESE.search(text) for text in texts)
    ) and not any(text[0].isdigit() for text in texts)
    return len(numeric) > 2 and are_names and _has_distinct_names(rows[lower]) and not recurs


def _is_chinese(row: Row) -> bool:
    return 2 * sum(bool(_CHINESE.search(cell.text)) for cell in row.values()) > len(row)


def _join(header: Header, rows: RowProfile, upper: int, lower: int) -> None:
    """Name each column by its lower cell, with its group's name where that alone is unclear."""
    groups, parts = _texts(rows[upper]), _texts(rows[lower])
    is_translation = groups.keys() >= parts.keys() and _has_distinct_names(rows[upper])
    for place in sorted(parts):
        if place not in groups and place - 1 in groups and place - 1 in parts:
            groups[place] = groups[place - 1]
    repeats = Counter(map(header_key, [*parts.values(), *groups.values()]))
    unclear = {groups.get(place) for place, part in parts.items() if repeats[header_key(part)] > 1}
    header.first_row, header.last_row, header.names = upper, lower, parts | groups
    for place in parts.keys() & groups.keys():
        group, part = groups[place], parts[place]
        unit = _unit_in(rows[lower], part.strip(_BRACKETS))
        if stated := unit or split_unit(part)[1] or split_unit(group)[1]:
            header.units[place] = stated
        if unit or group == part:
            continue
        joined = f"{split_unit(group)[0]} {part}"
        if is_translation:
            header.other_names[place] = part
        elif group in unclear:
            header.names[place] = joined
        else:
            header.names[place], header.other_names[place] = part, joined
    header.notes.append(
        say("Rows {upper} and {lower} were read as one header.", upper=upper + 1, lower=lower + 1)
    )


def _unit_in(row: Row, text: str) -> str | None:
    """Beside "max", "min" is not minutes."""
    if text.casefold() == "min" and any(cell.text.casefold() == "max" for cell in row.values()):
        return None
    return bracketed_unit(text)


def _units(row: Row) -> dict[int, str]:
    texts = {place: cell.text.strip(_BRACKETS) for place, cell in row.items()}
    return {
        place: bracketed_unit(text) or text
        for place, text in texts.items()
        if not means_unknown(label_key(text)) and not _NO_UNIT.fullmatch(label_key(text))
    }


def is_units_row(rows: RowProfile, row: int, alone: bool) -> bool:
    """Whether a row holds units, and no number. ``alone`` says that no row follows it."""
    units = _units(rows[row])
    if any(rows[row][place].form != "word" and not bracketed_unit(units[place]) for place in units):
        return False
    label = label_key(next(iter(rows[row].values())).text).rstrip(":")
    if label in ("unit", "units", "单位") and (rows.fill[:row] >= rows.fill[row]).any():
        return True
    if all(cell.text in "-–—/" for cell in rows[row].values()):
        # With no name or category either, the row says only that the columns have no units.
        return not alone and rows[row].keys() <= rows.numeric and rows.fill[row] < _usual_fill(rows)
    counted = {place: unit for place, unit in units.items() if alone or place in rows.numeric}
    is_nameless = counted == units
    known = sum(
        bool(_unit_in(rows[row], unit))
        or (is_nameless and bool(rows[row][place].text[0] in "([（" or _SI_SYMBOL.fullmatch(unit)))
        for place, unit in counted.items()
    )
    # A "1" is the unit of a ratio, but also a reading.
    ones = sum(cell.text == "1" for cell in rows[row].values())
    return known > max(alone, ones) and 2 * known >= len(counted)
