"""The audit of the rows and values that a model would learn from."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from minerisk.audit.findings import Finding, note, stop, warning
from minerisk.audit.rescaled_rows import rescaled_rows
from minerisk.audit.statistics import decides_grade, outliers, rows_of_each_grade
from minerisk.messages import say
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.schema.factor_wording import possible_values
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import Matched
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints

_RARE = 5
_LEAST_TREND = 0.1
"""A weaker rank correlation shows no direction, however many rows there are."""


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


def audit_preset_cells(
    table: Table, matched: Matched, factors: list[Factor], graded: Ints
) -> Iterator[Finding]:
    """Impossible values, unlisted words and broken formulas in the ``graded`` rows."""
    mismatches = matched.mismatches()
    impossible, unlisted = [c for c in matched.odd if c.kind == "impossible"], matched.unlisted
    for factor in factors:
        header = matched.headers[factor.name]
        rows = np.array([c.row for c in impossible if c.factor == factor.name], dtype=np.intp)
        if len(rows := rows[np.isin(rows, graded)]):
            message = say(
                "Some values are impossible. {cells} Possible values: {possible}. Correct the "
                "cells or empty them.",
                cells=table.quote(header, rows),
                possible=possible_values(factor),
            )
            yield stop("impossible values", message)
        if factor.name in unlisted and len(rows := np.intersect1d(unlisted[factor.name], graded)):
            message = say(
                "Some words are not in the preset. {cells} Its words are: {words}. Correct the "
                "cells or empty them.",
                cells=table.quote(header, rows),
                words=", ".join(factor.codes or factor.categories),
            )
            yield stop("unlisted words", message)
        if factor.formula and len(rows := np.intersect1d(mismatches[factor.name], graded)):
            message = say(
                "Some values disagree with the formula {formula} by more than rounding. They were "
                "kept; correct them, or empty them to have them computed. {cells}",
                formula=factor.formula,
                cells=table.quote(header, rows),
            )
            yield warning("formula mismatch", message)


def audit_numbering(
    X: pd.DataFrame, y: Ints, signs: Mapping[str, int], headers: Mapping[str, str]
) -> Iterator[Finding]:
    """Grades that run against most of those directions of a preset that show in the table.

    ``signs`` is 1 where danger rises with a factor, -1 where it falls, and 0 where it is free.
    """
    names = [name for name, sign in signs.items() if sign and X[name].nunique() > 1]
    if not names or np.ptp(y) == 0:
        return
    danger = X[names].rank(pct=True).fillna(0.5) * [signs[name] for name in names]
    danger.insert(len(names), len(names), danger.mean(axis=1))
    ranks = np.column_stack([danger, pd.Series(y).rank()])
    with np.errstate(invalid="ignore", divide="ignore"):
        trends = np.corrcoef(ranks, rowvar=False)[-1, :-1]
    scores = np.where(np.abs(trends) > _LEAST_TREND, trends * np.sqrt(len(y) - 1), 0)
    against, along = scores[:-1] < ndtri(0.05), scores[:-1] > -ndtri(0.05)
    beyond_chance = scores[-1] < ndtri(0.01) or scores.min() < ndtri(0.01 / len(names))
    if beyond_chance and against.sum() > along.sum():
        message = say(
            "The grades are probably upside down. They run the other way from the preset's "
            "directions: the rows that are worse in {columns} have the safer grades. State the "
            "order with --grades. If the order is right, name these columns in --free.",
            columns=", ".join(headers[names[j]] for j in np.flatnonzero(against)),
        )
        yield stop("grade order", message)


def audit_values(
    table: Table, X: pd.DataFrame, headers: Mapping[str, str], kept: Collection[str]
) -> Iterator[Finding]:
    """Rescaled rows, outliers, and inputs that are mostly empty."""
    rescaled, factors = rescaled_rows(X.select_dtypes("float"))
    if doubted := [headers[factor] for factor in factors if headers[factor] not in kept]:
        message = say(
            "Some rows seem scaled to 0..1 or to z-scores, while the others are not: {count}. "
            "Rows: {rows}. Restore their measured values, or remove them. If the values are "
            "right, name these columns in --keep: {columns}.",
            count=rescaled.sum(),
            rows=listed(table.row_numbers[X.index[rescaled]], shown=30),
            columns=", ".join(doubted),
        )
        yield stop("rescaled rows", message)
    for factor, header in headers.items():
        if (empty := X[factor].isna().mean()) > 0.5:
            message = say("'{column}' is {share} empty.", column=header, share=f"{empty:.0%}")
            yield note("mostly empty", message)
        if pd.api.types.is_float_dtype(X[factor]) and header in table.column_positions:
            rows = np.sort(X.index[outliers(X[factor].to_numpy())])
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
        if not decides_grade(X[factor].iloc[sample], y[sample]):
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
