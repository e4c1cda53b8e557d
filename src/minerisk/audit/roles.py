"""Which columns identify a row's site, and which make its time."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.audit.coordinates import Coordinates, find_coordinates
from minerisk.audit.header_words import Subject, header_words, subject_of
from minerisk.audit.identifier_columns import is_grading_output, is_name_column
from minerisk.audit.times import TimeColumns, find_time, time_parts
from minerisk.tables.parsing.column_types import as_text, folded
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints, Times
from minerisk.utils.groups import codes, intersect, varies

_PREFERRED: list[Subject | None] = ["site", "place", "name", None, "record", "counter", "mine"]
"""None stands for a header in unknown words, over cells that look like names."""
_WIDEST_FIRST: list[Subject] = ["mine", "place", "site"]
_DISTINCT = 0.8
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w#./ -]{2,20}")


@dataclass(frozen=True)
class Roles:
    """The columns that say where and when. They also read later batches of the same log."""

    site: tuple[str, ...] = ()
    """The site's own column, after any that it needs to be unique, such as the mine's."""
    places: tuple[str, ...] = ()
    """Every column that names a mine, place, site or sensor, widest first, and no row counter.

    A log's first rows cannot show which of them later rows will need, so a log uses them all."""
    time: TimeColumns | None = None
    coordinates: Coordinates | None = None

    def site_names(self, table: Table) -> list[str]:
        """Each row's site as typed, such as "0012" or "North mine / S1"; "" where it has none."""
        return names_in(table, self.site)

    def times(self, table: Table) -> Times | None:
        """Each row's time; NaT where it is not known. None for a table without times."""
        return self.time.read(table) if self.time else None


def find_roles(table: Table, taken: Collection[str] = ()) -> Roles:
    """Find the site, time and position. ``taken`` holds a model's inputs and its grade."""
    time, coordinates = find_time(table, taken), find_coordinates(table, taken)
    dates = time_parts(table, taken)
    unfit = {*taken, *dates, *table.hidden_columns}
    free = [h for h in table.headers if h not in unfit]
    moments = name_codes(table, time.headers if time else ())
    subjects = {
        header: subject_of(header)
        for header in free
        if subject_of(header) in _PREFERRED
        and (is_name_column(table, header) or _looks_like_names(table, header, moments))
    }
    names = {header: name_codes(table, [header]) for header in subjects}
    ranked = sorted(subjects, key=lambda h: (_PREFERRED.index(subjects[h]), -names[h].max()))
    if not ranked:
        return Roles(time=time, coordinates=coordinates)
    # A few names that each cover many rows are mines, whatever the header calls them.
    telling = (
        header
        for header in ranked
        if subjects[header] in _PREFERRED[:4]
        and (_count(names[header]) ** 2 >= len(table) or _tells_apart(names[header], moments))
    )
    numbered = (h for h in ranked if subjects[h] in ("site", "record", "counter"))
    own = next(telling, None) or next(numbered, ranked[0])
    places = [h for subject in _WIDEST_FIRST for h in subjects if subjects[h] == subject]
    site = [own]
    for header in places:
        if _splits(name_codes(table, site), names[header]):
            site.insert(-1, header)
    bare_number = table.kind(own) == "number" and header_words(own) in ("id", "编号")
    if subjects[own] in ("name", None) and not bare_number and not _counts_rows(names[own]):
        places.append(own)
    return Roles(tuple(site), tuple(places), time, coordinates)


def names_in(table: Table, headers: Sequence[str]) -> list[str]:
    """The cells of these columns as typed, joined for each row."""
    columns = [as_text(table.cells[header]).tolist() for header in headers]
    names = [" / ".join(filter(None, row)) for row in zip(*columns, strict=True)]
    return names or [""] * len(table)


def name_codes(table: Table, headers: Sequence[str]) -> Ints:
    """A number for each name, whatever its case or spacing; -1 where the last column is empty."""
    joined: Ints = np.zeros(len(table), dtype=np.intp)
    empty = np.ones(len(table), dtype=bool)
    for header in headers:
        places, typed = pd.factorize(as_text(table.cells[header]))
        keys = folded(typed).to_pandas().str.replace(" ", "")
        joined = intersect(joined, pd.factorize(keys)[0][places])
        empty = np.asarray(keys.isin(["", "-", "?", "n/a"]))[places]
    joined[~empty], joined[empty] = codes(joined[~empty]), -1
    return joined


def looks_like_code(table: Table, header: str) -> bool:
    """Whether the cells mix letters and digits, as in S04 or 3号."""
    return all(map(_CODE.fullmatch, filter(None, as_text(table.cells[header].iloc[:200]))))


def _count(names: Ints) -> int:
    return int(names.max(initial=-1)) + 1


def _tells_apart(names: Ints, moments: Ints) -> bool:
    return _count(intersect(names, moments)) >= _DISTINCT * len(names)


def _splits(names: Ints, wider: Ints) -> bool:
    """Whether some name occurs in two of the wider places."""
    both = (names >= 0) & (wider >= 0)
    return bool(varies(names[both], wider[both]).any())


def _counts_rows(names: Ints) -> bool:
    return _count(names) == len(names) > 20


def _looks_like_names(table: Table, header: str, moments: Ints) -> bool:
    """Whether short texts under an unknown header tell the rows apart, or those of one time."""
    if table.kind(header) not in ("category", "text") or is_grading_output(table, header):
        return False
    texts = as_text(table.cells[header].iloc[:200])
    if texts.str.len().median() > 24 or (texts == "").mean() > 1 - _DISTINCT:
        return False
    if len(table) < 3:
        return looks_like_code(table, header)
    alone = _count(moments) >= _DISTINCT * len(table)
    return _tells_apart(name_codes(table, [header]), np.zeros_like(moments) if alone else moments)
