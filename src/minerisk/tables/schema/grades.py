"""The grade of each site, in order of danger."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from minerisk.messages import InputError, Message
from minerisk.tables.parsing.cells import cell_text, read_number
from minerisk.tables.parsing.column_types import Labels, distinct, read_labels
from minerisk.tables.parsing.normalisation import label_key, label_text, listed, shortened
from minerisk.tables.parsing.notes import label_notes
from minerisk.tables.size_limits import MAX_GRADES
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints

_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_MOST_SPELLINGS = 50 * MAX_GRADES


@dataclass
class Grades:
    labels: list[str]
    """Safest first if they were named. Otherwise sorted, which says nothing of their danger."""
    codes: Ints
    """Each row's place in ``labels``; -1 where it has no grade."""
    notes: list[Message]
    """They take the place of the table's own: see ``Table.notes_without``."""


def read_grades(
    table: Table,
    target: str,
    grades: Sequence[str] | None = None,
    aliases: Mapping[str, str] | None = None,
) -> Grades:
    """Read the grade column. ``aliases`` maps other spellings to their grades."""
    header = table.find(target)
    if len(distinct(table.cells[header])[1]) > _MOST_SPELLINGS:
        raise _too_many(table, header)
    named = _named(grades or ())
    by_key = {label_key(label): label for label in named}
    known = {label: label for label in named}
    for spelling, label in (aliases or {}).items():
        if label_key(spelling) not in by_key:
            known[spelling] = by_key.get(label_key(label), label)
    found = read_labels(table.cells[header], known)
    if any(not math.isnan(plain_number(label)) for label in found.labels):
        # Among numbers, "inf" is a failed formula. Among words it could be a grade.
        failed = [label for label in found.labels[len(named) :] if _INFINITY.fullmatch(label)]
        found = read_labels(table.cells[header], known, failed) if failed else found
    if named:
        _refuse_unnamed(table, header, found, named)
    elif len(found.labels) > MAX_GRADES:
        raise _too_many(table, header)
    notes = list(label_notes(found, partial(table.quote, header)))
    numbers = [plain_number(label) for label in found.labels]
    if named or any(map(math.isnan, numbers)):
        return Grades(named or found.labels, found.codes, notes)
    order = np.argsort(numbers)
    codes = np.append(np.argsort(order), -1)[found.codes]
    return Grades([found.labels[place] for place in order], codes, notes)


def plain_number(label: str) -> float:
    """NaN unless the label is a number alone, without a unit or a mark."""
    reading = read_number(label)
    return reading.value if reading.status == "exact" and not reading.unit else math.nan


def _named(grades: Sequence[str]) -> list[str]:
    labels = [label_text(cell_text(grade)) for grade in grades]
    if len(labels) > MAX_GRADES:
        raise InputError("--grades names more than the limit of {limit} grades.", limit=MAX_GRADES)
    if "" in labels or len({label_key(label) for label in labels}) < len(labels):
        raise InputError(
            "--grades must name each grade once, with none left blank: {grades}",
            grades=",".join(labels),
        )
    return labels


def _refuse_unnamed(table: Table, header: str, found: Labels, named: list[str]) -> None:
    rows = np.flatnonzero(found.codes >= len(named))
    if len(rows):
        labels = [f"'{shortened(found.labels[code])}'" for code in np.unique(found.codes[rows])]
        raise InputError(
            "{table} holds grades that are not among {grades}: {labels}. {cells} "
            "Correct the cells, or add the grades to --grades.",
            table=table.name,
            grades=", ".join(named),
            labels=listed(labels),
            cells=table.quote(header, rows),
        )


def _too_many(table: Table, header: str) -> InputError:
    return InputError(
        "Column '{column}' of {table} holds more than the limit of {limit} grades. "
        "If it is a measurement, add a column that bands it into grades.",
        column=header,
        table=table.name,
        limit=MAX_GRADES,
    )


def grade_position(given: object, grades: list[str], spellings: Mapping[str, str]) -> int | None:
    """A grade's place among ``grades``, from its label or from another spelling of it."""
    if (text := cell_text(given)) in grades:
        return grades.index(text)
    known = {label_key(word): grades.index(grade) for word, grade in spellings.items()}
    known |= {label_key(grade): place for place, grade in enumerate(grades)}
    return known.get(label_key(text))
