"""What a report shows of a table too large to show whole, so that the file stays small."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from minerisk.workflow.results.summaries import CorrelationSummary

if TYPE_CHECKING:
    from minerisk.workflow.graded import Graded

MOST_FACTORS = 14
MOST_COMPONENTS = 8
MOST_LINES = 60
MOST_COLUMNS = 250
MOST_SITES = 200
_MOST_LABELS = 2


@dataclass(frozen=True)
class Site:
    row: int
    labels: list[str]
    """Its cells in the first columns that are no inputs, which usually name it."""
    action: str
    likely: str
    probability: float
    reasons: str
    flags: str


@dataclass(frozen=True)
class GradedExcerpt:
    rows: int
    action_counts: dict[str, int]
    flagged: int
    label_columns: list[str]
    sites: list[Site]


def most_correlated(structure: CorrelationSummary) -> list[int]:
    """The positions of the factors that are most strongly tied to another, in table order."""
    strength = np.abs(structure.correlations - np.eye(len(structure.factors))).max(axis=1)
    return sorted(np.argsort(-strength, kind="stable")[:MOST_FACTORS].tolist())


def most_dangerous(graded: "Graded", lang: str = "en") -> GradedExcerpt:
    """The sites with the highest action grade and, within a grade, the highest expected grade."""
    added, table, grades = graded.columns(lang), graded.table, graded.model.grades
    action = added["action_grade"].map({g: i for i, g in enumerate(grades)}).to_numpy(dtype=int)
    probabilities = added[[f"p_{grade}" for grade in grades]].to_numpy()
    order = np.lexsort((-probabilities @ np.arange(len(grades)), -action))[:MOST_SITES]
    label_columns = _label_columns(graded)
    labels = table.cells[label_columns].iloc[order].astype("string").fillna("").to_numpy().tolist()
    sites = [
        Site(
            row=table.row_number(position),
            labels=names,
            action=site["action_grade"],
            likely=site["likely_grade"],
            probability=probabilities[position].max(),
            reasons=site["reasons"],
            flags=site["flags"],
        )
        for position, names, site in zip(
            order.tolist(), labels, added.iloc[order].to_dict("records"), strict=True
        )
    ]
    counts = np.bincount(action, minlength=len(grades)).tolist()
    return GradedExcerpt(
        rows=len(added),
        action_counts=dict(zip(grades, counts, strict=True)),
        flagged=int((added["flags"] != "").sum()),
        label_columns=label_columns,
        sites=sites,
    )


def _label_columns(graded: "Graded") -> list[str]:
    taken = {
        *graded.model.training.features,
        graded.model.training.target,
        *graded.columns().columns,
    }
    return [name for name in graded.table.cells.columns if name not in taken][:_MOST_LABELS]
