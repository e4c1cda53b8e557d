"""The audit of the rows and values that a model would learn from."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from minerisk.audit.findings import Finding, note, stop, warning
from minerisk.audit.near_duplicates import join, near_duplicate_groups
from minerisk.audit.statistics import rows_of_each_grade, share_decided, wild
from minerisk.messages import say
from minerisk.splitting import identical_rows
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Ints

_RARE = 5
_SETS_SHOWN = 10
_LARGEST_SHARE = 0.5
"""Joining twins to the user's groups may not put more of the rows than this in one group."""


def audit_grades(counts: Mapping[str, int]) -> Iterator[Finding]:
    present = [grade for grade, count in counts.items() if count]
    if len(present) < 2:
        message = say(
            "Training needs sites of at least two grades. Grades found: {count}.",
            count=len(present),
        )
        yield stop("too few grades", message)
        return
    for grade, count in counts.items():
        if not count:
            message = say("No row has grade {grade}, so a model cannot learn it.", grade=grade)
            yield warning("rare grade", message)
        elif count < _RARE:
            message = say(
                "Grade {grade} is rare (rows: {count}), so little can be learned or proved "
                "about it.",
                grade=grade,
                count=count,
            )
            yield warning("rare grade", message)


def audit_values(table: Table, X: pd.DataFrame, headers: Mapping[str, str]) -> Iterator[Finding]:
    """Wild values, and inputs that are mostly empty."""
    for factor, header in headers.items():
        if (empty := X[factor].isna().mean()) > 0.5:
            message = say("'{column}' is {share} empty.", column=header, share=f"{empty:.0%}")
            yield note("mostly empty", message)
        if pd.api.types.is_float_dtype(X[factor]):
            rows = np.sort(X.index[wild(X[factor].to_numpy())])
            if len(rows):
                message = say(
                    "Values far from the rest were kept; check them for typing slips. {cells}",
                    cells=table.quote(header, rows),
                )
                yield warning("wild values", message)


def audit_target_leakage(
    X: pd.DataFrame, y: Ints, headers: Mapping[str, str], trusted: Collection[str]
) -> Iterator[Finding]:
    """Columns that decide the grade almost alone. A ``trusted`` one does not stop training."""
    sample = rows_of_each_grade(y)
    for factor, header in headers.items():
        if share_decided(X[factor].iloc[sample], y[sample]) is None:
            continue
        if header in trusted:
            message = say("'{column}' decides the grade almost alone, and was kept.", column=header)
            yield note("deciding column", message)
        else:
            message = say(
                "Column '{column}' decides the grade almost alone. If it is an outcome, known "
                "only afterwards, name it in --ignore. If it is a measurement that new sites will "
                "have, name it in --keep.",
                column=header,
            )
            yield stop("deciding column", message)


def audit_duplicates(
    table: Table, X: pd.DataFrame, y: Ints, stated: Ints | None
) -> tuple[Ints, list[Finding]]:
    """The groups that share a fold: the ``stated`` ones, joined by duplicates and near ones."""
    identical = identical_rows(X)
    near = near_duplicate_groups(X, identical)
    findings = []
    if (repeated := np.bincount(identical)[identical] > 1).any():
        message = say(
            "Rows with the same inputs as another row: {count}. They were kept, and each set "
            "shares a fold. Rows: {rows}.",
            count=repeated.sum(),
            rows=_sets(table, X, identical, repeated),
        )
        findings.append(note("duplicates", message))
    findings += audit_conflicts(table, X, y, identical)
    if (close := _varies(near, identical)).any():
        message = say(
            "Rows that are near-duplicates of another row: {count}. They were kept, and each set "
            "shares a fold. Rows: {rows}.",
            count=close.sum(),
            rows=_sets(table, X, near, close),
        )
        findings.append(note("near-duplicates", message))
    if stated is None:
        return near, findings
    allowed = max(_LARGEST_SHARE * len(y), np.bincount(stated).max())
    for twins in (near, identical):
        if np.bincount(groups := join(stated, twins)).max() <= allowed:
            break
    else:
        groups = stated
    if _varies(near, groups).any():
        message = say(
            "Alike rows link most of the groups of --group together, so some of them could not "
            "share a fold. The scores may be too high."
        )
        findings.append(warning("linked groups", message))
    return groups, findings


def audit_conflicts(table: Table, X: pd.DataFrame, y: Ints, identical: Ints) -> Sequence[Finding]:
    """Equal inputs with different grades."""
    if not (conflicting := _varies(identical, y)).any():
        return []
    message = say(
        "Rows with equal inputs but different grades: {count}. They were kept. Rows: {rows}.",
        count=conflicting.sum(),
        rows=_sets(table, X, identical, conflicting),
    )
    return [warning("conflicting grades", message)]


def _varies(groups: Ints, values: Ints) -> Bools:
    """The rows whose group holds more than one value."""
    one = np.empty(groups.max() + 1, dtype=values.dtype)
    one[groups] = values
    varied: Bools = np.bincount(groups, values != one[groups])[groups] > 0
    return varied


def _sets(table: Table, X: pd.DataFrame, groups: Ints, chosen: Bools) -> str:
    """The row numbers of the first few chosen groups: "(2, 9), (4, 5, 30)"."""
    found = pd.unique(groups[chosen])
    members = (table.row_numbers[X.index[groups == group]] for group in found)
    return listed((f"({listed(rows, len(rows))})" for rows in members), len(found), _SETS_SHOWN)
