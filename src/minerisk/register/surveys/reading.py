"""A survey's IDs, dates and places, and the form in which its table is kept."""

import datetime
import json
import re
import unicodedata
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from minerisk.audit.coordinates import find_coordinates
from minerisk.audit.header_words import header_words, subject_of
from minerisk.audit.roles import find_roles, name_codes, names_in
from minerisk.audit.times import TimeColumns, find_time
from minerisk.messages import InputError, Message, say
from minerisk.register.storage.settings import Settings
from minerisk.tables.parsing.cells import cell_value, is_error
from minerisk.tables.parsing.column_types import as_text
from minerisk.tables.parsing.normalisation import header_key, label_key, listed
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Floats

Day: TypeAlias = str | datetime.date
_YEAR_FIRST = re.compile(r"([12]\d{3})[-/.年](\d\d?)[-/.月](\d\d?)(日|[T ]\d\d:.*)?")
"""A browser's date field turns a typed 26 into the year 0026, which is refused."""
_SURVEY_DATE = re.compile(
    r"((survey|inspection|measurement|reading|record|observation|assessment) )?"
    r"(date|time|date ?time|time ?stamp|day)( (of )?(survey|inspection)(ed)?)?|"
    r"(surveyed|inspected|measured)( on)?|"
    r"(调查|勘测|测量|检查|监测|观测|检测|探测|记录)?(日期|时间|日)"
)
_LEVEL = re.compile(
    r"(mine |mining |sub ?)?(level|seam)( name| no| id)?|"
    r"(所在|所属)?(中段|分段|水平|煤层)(名称|标高)?"
)
_CONSEQUENCE = re.compile(r"consequences?( .*)?|.*后果.*")
_CONSEQUENCE_WORDS = {
    word: float(weight)
    for weight, words in enumerate(
        ("low minor 低 小", "medium moderate 中", "high major 高 大", "veryhigh 很高 极高"), start=1
    )
    for word in words.split()
}
_NATIONAL_GRID = 10_000


class Place(NamedTuple):
    x: float | None
    y: float | None
    level: str | None
    consequence: float | None


class RefusedRows(InputError):
    """A refusal about some rows of a table."""

    rows: Sequence[int] = ()
    """Their positions."""

    @classmethod
    def of(cls, rows: Sequence[int], message: Message) -> Self:
        refusal = cls("{name}", name=message)
        refusal.rows = rows
        return refusal


def site_key(name: str) -> str:
    """Equal for IDs that differ only in case, spacing or width. 12 and 0012 stay apart."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def read_day(day: Day) -> str:
    """Only the year-first order is taken, since the others read two ways."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(str(day).strip()):
            return datetime.date(*map(int, found.groups()[:3])).isoformat()
    raise InputError("'{text}' is not a date. Write year-month-day, as in 2026-12-01.", text=day)


def id_columns(
    table: Table, given: str | Sequence[str] | None, usual: Sequence[str], taken: Collection[str]
) -> list[str]:
    """The given columns; or those of earlier surveys; or those that plainly name a site."""
    if given:
        return [table.find(name) for name in ([given] if isinstance(given, str) else given)]
    if usual and all(again := [_header(table, name) for name in usual]):
        return [*filter(None, again)]
    found = find_roles(table, taken).site
    # A row's serial number may belong to another site in the next survey.
    if not found or subject_of(found[-1]) in ("record", "counter", "mine"):
        raise table.header_error(
            say(
                "No column of {table} plainly names the sites. Choose with --id.", table=table.name
            ),
            _headers(table),
        )
    return list(found)


def read_ids(table: Table, columns: Sequence[str]) -> list[str]:
    failed = [is_error(text) for text in as_text(table.cells[columns[-1]]).tolist()]
    if (missing := (name_codes(table, columns) < 0) | failed).any():
        message = say(
            "{table}: the ID in '{column}' is missing in these rows: {rows}. Nothing was stored.",
            table=table.name,
            column=columns[-1],
            rows=_rows(table, missing),
        )
        raise RefusedRows.of(np.flatnonzero(missing).tolist(), message)
    return names_in(table, columns)


def refuse_repeats(table: Table, names: list[str], keys: list[str], dates: list[str]) -> None:
    rows: dict[tuple[str, str], list[int]] = {}
    for position, visit in enumerate(zip(keys, dates, strict=True)):
        rows.setdefault(visit, []).append(position)
    if repeated := [own for own in rows.values() if len(own) > 1]:
        each = (f"'{names[own[0]]}' ({listed(table.row_numbers[own])})" for own in repeated)
        message = say(
            "{table}: these IDs are repeated on one date, in the rows shown: {sites}. Case and "
            "spaces do not tell IDs apart. Nothing was stored.",
            table=table.name,
            sites=listed(each, shown=20),
        )
        raise RefusedRows.of([row for own in repeated for row in own], message)


def date_columns(table: Table, given: Day | None, taken: Collection[str]) -> TimeColumns | None:
    """The named column of dates, or a plain one. None if what is given is no column."""
    column = _header(table, given) if isinstance(given, str) else None
    if given and not column:
        return None
    time = find_time(table, [h for h in table.headers if h != column] if column else taken)
    parts = time.parts if time else {}
    if "date" in parts and not column:
        # A date of mining or of the next visit is not the survey's.
        others = [h for h in table.headers if not _SURVEY_DATE.fullmatch(header_words(h))]
        time = find_time(table, [*taken, *others])
    if not time or not ("date" in time.parts or {"year", "month"} <= time.parts.keys()):
        raise table.header_error(
            say(
                "No column of {table} plainly gives the survey's date. Choose one with --date, or "
                "give one date for all rows, such as 2026-12-01.",
                table=table.name,
            ),
            _headers(table),
        )
    return time


def read_dates(table: Table, given: Day | None, taken: Collection[str]) -> list[str]:
    """One given date for all rows, or each row's own."""
    if not (time := date_columns(table, given, taken)):
        return [read_day(given or "")] * len(table)
    if doubt := time.ambiguity(table):
        raise InputError("{table}: {cause}", table=table.name, cause=doubt)
    if (missing := np.isnat(times := time.read(table))).any():
        message = say(
            "{table}: the date is missing or unreadable in these rows: {rows}. Nothing was stored.",
            table=table.name,
            rows=_rows(table, missing),
        )
        raise RefusedRows.of(np.flatnonzero(missing).tolist(), message)
    return list(np.datetime_as_string(times, "D").tolist())


def future_date(latest: str | None) -> list[Message]:
    """A caution if the latest date is after today, as when its year is mistyped."""
    message = say(
        "The date {date} is in the future, so it hides every survey before it. If it is wrong, "
        "correct it or withdraw that survey.",
        date=latest or "",
    )
    return [message] if latest and latest > datetime.date.today().isoformat() else []


def check_coordinates(x: str | None, y: str | None) -> None:
    if (x is None) != (y is None) or (x and x == y):
        raise InputError("Name both columns of coordinates, X and Y.")


def place_columns(
    table: Table, settings: Settings, taken: Collection[str], notes: list[Message]
) -> dict[str, str | None]:
    """The header that gives each field of `Place`."""
    x, y = (_header(table, name) for name in (settings.x_column, settings.y_column))
    if not (x and y) and settings.x_column != "" and (found := find_coordinates(table)):
        x, y = found.x, found.y
        if not found.by_compass and not settings.swap_xy:
            notes.append(say("X is taken to point east. If it points north, swap X and Y."))
    level = _column(table, settings.level_column, _LEVEL, taken)
    weight = _column(table, settings.consequence_column, _CONSEQUENCE, taken)
    return {"x": y and x, "y": x and y, "level": level, "consequence": weight}


def read_places(
    table: Table, settings: Settings, taken: Collection[str]
) -> tuple[list[Place], list[Message]]:
    """Each row's position, level and consequence, and notes on how they were read."""
    notes: list[Message] = []
    east, north, level, weight = place_columns(table, settings, taken, notes).values()
    nothing = [None] * len(table)
    x, y = _positions(table, east, north, notes)
    levels = [text or None for text in as_text(table.cells[level]).tolist()] if level else nothing
    weights = _optional(_consequences(table, weight, notes)) if weight else nothing
    return list(map(Place, _optional(x), _optional(y), levels, weights)), notes


def _positions(table: Table, x: str | None, y: str | None, notes: list[Message]) -> Floats:
    if not (x and y):
        return np.full((2, len(table)), np.nan)
    places: Floats = np.array([table.numbers(header).values for header in (x, y)])
    # In a national grid, 0, 0 stands for "not known", and would shrink the map to a dot.
    zero = ~places.any(axis=0)
    national = (np.abs(places).max(axis=0) > _NATIONAL_GRID).any()
    places[:, np.isnan(places).any(axis=0) | (zero & national)] = np.nan
    if (unknown := np.isnan(places[0])).any():
        notes.append(say("These rows give no position: {rows}.", rows=_rows(table, unknown)))
    return places


def _consequences(table: Table, header: str, notes: list[Message]) -> Floats:
    """Numbers, or words from low to very high."""
    words = as_text(table.cells[header]).map(label_key).map(_CONSEQUENCE_WORDS).to_numpy(float)
    numbers = table.numbers(header).values
    weights: Floats = np.where(numbers >= 0, numbers, words)
    if (unknown := np.isnan(weights)).any():
        message = say(
            "These rows give no consequence in '{column}': {rows}. A site keeps its earlier "
            "consequence, or else counts as the largest.",
            column=header,
            rows=_rows(table, unknown),
        )
        notes.append(message)
    return weights


def _optional(values: Floats) -> list[float | None]:
    return [value if value == value else None for value in values.tolist()]


def _column(
    table: Table, chosen: str | None, pattern: re.Pattern[str], taken: Collection[str]
) -> str | None:
    plain = (h for h in table.headers if h not in taken and pattern.fullmatch(header_words(h)))
    return None if chosen == "" else _header(table, chosen) or next(plain, None)


def _header(table: Table, name: str | None) -> str | None:
    with suppress(InputError):
        return table.find(name) if name and header_key(name) else None
    return None


def _headers(table: Table) -> Message:
    headers = listed(table.headers, shown=30)
    return say("Its headers were read as: {headers}.", headers=headers)


def _rows(table: Table, chosen: Bools) -> str:
    return listed(table.row_numbers[chosen], shown=20)


def pack_table(table: Table) -> bytes:
    """The cells, with all that is needed to read them in the same way again."""
    content = {
        "columns": {h: list(map(cell_value, table.cells[h].tolist())) for h in table.headers},
        "text": [h for h in table.headers if isinstance(table.cells[h].dtype, pd.StringDtype)],
        "rows": table.row_numbers.tolist(),
        "positions": dict(table.column_positions),
        "from_file": table.file_sha256 is not None,
        "decimal": table.decimal,
        "delimiter": table.delimiter,
        "units": dict(table.stated_units),
        "other_names": dict(table.other_names),
        "hidden": list(table.hidden_columns),
    }
    return zlib.compress(json.dumps(content).encode(), level=1)


def unpack_table(name: str, packed: bytes) -> Table:
    content = json.loads(zlib.decompress(packed))
    cells = {
        header: pd.Series(
            [None if cell == "" else cell for cell in column],
            dtype="str" if header in content["text"] else object,
        )
        for header, column in content["columns"].items()
    }
    return Table(
        name,
        pd.DataFrame(cells, copy=False),
        np.array(content["rows"]),
        content["positions"],
        file_sha256="" if content["from_file"] else None,
        decimal=content["decimal"],
        stated_units=content["units"],
        other_names=content["other_names"],
        delimiter=content["delimiter"],
        hidden_columns=content["hidden"],
    )
