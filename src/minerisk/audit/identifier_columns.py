"""Columns that describe the record and not the ground: numbers, dates, names and remarks."""

import re

import numpy as np
import pandas as pd

from minerisk.audit.header_words import says_identifier, subject_of
from minerisk.grading.feature_encoding import is_tick_box
from minerisk.messages import Message, say
from minerisk.tables.parsing.normalisation import header_key, label_key
from minerisk.tables.size_limits import MAX_CATEGORIES
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints

SIMULATED_HEADER, SIMULATED = "Data", "simulated"
"""The column, and the word in it, that mark a table as simulated."""

_SAMPLE = 5_000
_NAMED_VALUE = re.compile(
    r".*(\bet al\b|[a-z][,.]* \(?(19|20)\d\d\)?$|\bcolliery$|煤矿$)|(mine|site) \w{1,3}$",
    re.IGNORECASE,
)
_GRADES = re.compile(r"(likely|action)_grade( \(earlier.*\))?")
_BESIDE_GRADES = re.compile(
    rf"{_GRADES.pattern}|p_.+|(flags|cautions|reasons|similar_cases)( \(earlier.*\))?"
)


def exclusion_reason(table: Table, header: str, rows: Ints) -> Message | None:
    """Why a column should not be an input, going by the rows that will be learned from."""
    subject, kind = subject_of(header), table.kind(header)
    if is_grading_output(table, header):
        return say("It was written by an earlier grading.")
    if _marks_simulated(table, header):
        return say("It marks the table as simulated.")
    if kind == "date":
        return say("It is a date or time.")
    column = table.values[header].iloc[rows].dropna()
    if column.empty:
        return say("It is empty.")
    if (column == column.iloc[0]).all() and not is_tick_box(table.values[header].iloc[rows]):
        return say("It has the same value in every row.")
    if subject == "remark":
        return say("It is free text.")
    named = is_name_column(table, header)
    if holds_whole_numbers(table, header) and (
        (named and subject == "counter") or _counts_rows(table.values[header].dropna().to_numpy())
    ):
        return say("It is a serial number.")
    if named or (kind != "number" and _holds_names(column)):
        return _name(column)
    if kind == "number" or (kind == "category" and len(column) < 8):
        return None
    if _seldom_repeats(column, 0.8):
        return say("It is free text, or a name that seldom repeats.")
    return _too_varied(column.nunique()) if kind == "text" else None


def _too_varied(count: int) -> Message:
    if count > MAX_CATEGORIES:
        return say(
            "It has {count} different values, more than the limit of {limit} categories.",
            count=f"{count:,}",
            limit=f"{MAX_CATEGORIES:,}",
        )
    return say(
        "It is long text, or has many different values ({count}). To use it, add --keep.",
        count=count,
    )


def is_name_column(table: Table, header: str) -> bool:
    """Whether the header says that the column holds names or numbers of things, and it does."""
    subject, kind = subject_of(header), table.kind(header)
    if subject in (None, "remark") or kind == "empty":
        return False
    if kind == "number" and not holds_whole_numbers(table, header):
        # ID alone is also an index of density or durability.
        return subject != "name" and says_identifier(header) and not table.header_unit(header)
    # NO is also a gas and "No." a count, so these words need values that hardly repeat.
    return subject != "counter" or _seldom_repeats(table.cells[header].dropna(), 0.9)


def is_grading_output(table: Table, header: str) -> bool:
    return bool(_BESIDE_GRADES.fullmatch(header)) and any(map(_GRADES.fullmatch, table.headers))


def is_simulated(table: Table) -> bool:
    """Whether any of the table's rows is marked as simulated."""
    return any(_marks_simulated(table, h) for h in table.named(header_key(SIMULATED_HEADER)))


def _marks_simulated(table: Table, header: str) -> bool:
    return (
        header_key(header) == header_key(SIMULATED_HEADER)
        and table.kind(header) == "category"
        and SIMULATED in map(label_key, table.labels(header).labels)
    )


def _seldom_repeats(column: pd.Series, share: float) -> bool:
    return bool(column.nunique() > share * len(column))


def holds_whole_numbers(table: Table, header: str) -> bool:
    if table.kind(header) != "number" or table.unit(header):
        return False
    return not (table.numbers(header).values % 1 > 0).any()


def _counts_rows(values: Floats) -> bool:
    """Whether whole numbers go up in ones, allowing for deleted, sorted and restarted rows."""
    distinct = np.unique(values)
    if len(values) < 5 or len(distinct) < len(values) / 4:
        return False
    in_place = np.mean(np.diff(values) == 1) >= 0.8 and len(distinct) >= 5
    shuffled = len(distinct) == len(values) >= 10 and np.mean(np.diff(distinct) == 1) >= 0.7
    return bool(in_place or shuffled)


def _holds_names(column: pd.Series) -> bool:
    """Whether most of the values cite a paper or name a mine."""
    labels = column.iloc[:_SAMPLE].unique()
    named = sum(_NAMED_VALUE.match(str(label)[:200]) is not None for label in labels)
    return len(labels) > 2 and named > 0.7 * len(labels)


def _name(column: pd.Series) -> Message:
    if _seldom_repeats(column, 0.5):
        return say("It names a site or source.")
    return say("It names a site or source. Name it in --group to test on names not seen before.")
