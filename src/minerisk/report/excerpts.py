"""What a report shows of a table too large to show whole, so that the file stays small."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from minerisk.audit.roles import Roles, find_roles
from minerisk.grading.output_columns import (
    ACTION,
    FLAGS,
    LIKELY,
    REASONS,
    SEPARATOR,
    TREATED_GRADE,
    TREATMENT,
    TREATMENT_OPTIONS,
    probability_column,
)
from minerisk.messages import InputError, Message, say
from minerisk.report.wording import short
from minerisk.tables.reader import open_table
from minerisk.tables.schema.matching import match_factors
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints
from minerisk.workflow.graded import SUMMARY_KEY, Graded
from minerisk.workflow.results.rules import ChartSite, RuleResult, chart_sites
from minerisk.workflow.results.summaries import GradeSummary
from minerisk.workflow.treatment.planning import preset_plans
from minerisk.workflow.treatment.treated import plan_columns

MOST_LINES = 60
MOST_COLUMNS = 250
MOST_SITES = 200
MORE_FLAGGED = 300
"""Flagged sites past the most dangerous that are shown in full. The rest are only named."""


class Site(NamedTuple):
    row: str
    name: str
    action: str
    likely: str
    probability: float
    reasons: str
    flags: str
    treatment: str = ""
    treated_grade: str = ""
    treatment_options: str = ""
    """The options of one factor, other than the treatment itself."""


class FlaggedSites(NamedTuple):
    """Sites with the same action grade and the same flags."""

    action: str
    flags: str
    names: list[str]


class GradedExcerpt(GradeSummary):
    action_counts: dict[str, int]
    flagged: int
    row_heading: Message
    name_heading: str
    """Empty if no column names the sites."""
    sites: list[Site]
    other_flagged: list[FlaggedSites]
    charts: list[tuple[RuleResult, list[ChartSite]]]


def most_dangerous(graded: Graded | pd.DataFrame, lang: str = "en") -> GradedExcerpt:
    """The most dangerous sites and every flagged one: by action grade, then by expected grade."""
    if isinstance(graded, Graded):
        summary, added, table, roles = (
            graded.summary,
            graded.columns(lang),
            graded.table,
            graded.roles,
        )
        rows, row_heading = table.row_numbers, say("Row")
    else:
        # It may have been sorted or filtered, so the rows of its file are no longer known.
        summary, added, table, roles = _read_graded_frame(graded)
        rows, row_heading = graded.index.to_numpy(), say("Index")
    grades = list(summary.training.grade_counts)
    action = pd.Index(grades).get_indexer(added[ACTION])
    chances = added[[probability_column(grade) for grade in grades]].to_numpy(dtype=float)
    order = np.lexsort((-chances @ np.arange(len(grades)), -action))
    is_flagged = (added[FLAGS] != "").to_numpy()
    rest = order[MOST_SITES:][is_flagged[order[MOST_SITES:]]]
    order, rest = np.r_[order[:MOST_SITES], rest[:MORE_FLAGGED]], rest[MORE_FLAGGED:]
    names = roles.site_names(table)
    alike: dict[tuple[str, str], list[str]] = {}
    kinds = zip(*(added[name].iloc[rest].tolist() for name in (ACTION, FLAGS)), strict=True)
    for i, kind in zip(rest.tolist(), kinds, strict=True):
        alike.setdefault(kind, []).append(f"{short(names[i])} [{rows[i]}]".lstrip())
    sites = [
        Site(str(rows[i]), names[i], s[ACTION], s[LIKELY], chances[i].max(), s[REASONS], s[FLAGS])
        for i, s in zip(order.tolist(), added.iloc[order].to_dict("records"), strict=True)
    ]
    if (treatments := _treatments(graded, added, order, lang)) is not None:
        sites = [
            _treated(site, own)
            for site, own in zip(sites, treatments.to_dict("records"), strict=True)
        ]
    return GradedExcerpt(
        **dict(summary),
        action_counts={grade: int((action == k).sum()) for k, grade in enumerate(grades)},
        flagged=int(is_flagged.sum()),
        row_heading=row_heading,
        name_heading=" / ".join(roles.site),
        sites=sites,
        other_flagged=[FlaggedSites(*kind, own) for kind, own in alike.items()],
        charts=_charts(graded, table, summary, action),
    )


def _charts(
    graded: Graded | pd.DataFrame, table: Table, summary: GradeSummary, action: Ints
) -> list[tuple[RuleResult, list[ChartSite]]]:
    """Each rule, with the graded sites on its chart."""
    if not (rules := summary.training.rules):
        return []
    try:
        matched = (
            graded.matched if isinstance(graded, Graded) else match_factors(table, summary.factors)
        )
    except InputError:  # The factors' columns were dropped from the graded table.
        return []
    return [(rule, chart_sites(rule, dict(matched.values.items()), action)) for rule in rules]


def _treatments(
    graded: Graded | pd.DataFrame, added: pd.DataFrame, rows: Ints, lang: str
) -> pd.DataFrame | None:
    """The treatment columns of these rows: those that were asked for, or else the preset's."""
    frame = added if isinstance(graded, Graded) else graded
    if {TREATMENT, TREATED_GRADE, TREATMENT_OPTIONS} <= set(frame.columns):
        return frame.iloc[rows][[TREATMENT, TREATED_GRADE, TREATMENT_OPTIONS]].fillna("")
    plans = preset_plans(graded, rows) if isinstance(graded, Graded) else None
    return None if plans is None else plan_columns(plans, lang).fillna("")


def _treated(site: Site, columns: dict[Any, Any]) -> Site:
    best = columns[TREATMENT].split(SEPARATOR)[0]
    others = (own for own in columns[TREATMENT_OPTIONS].split(SEPARATOR) if own != best)
    return site._replace(
        treatment=columns[TREATMENT],
        treated_grade=columns[TREATED_GRADE],
        treatment_options=SEPARATOR.join(others),
    )


def _read_graded_frame(frame: pd.DataFrame) -> tuple[GradeSummary, pd.DataFrame, Table, Roles]:
    """The parts of what ``Model.grade`` returned."""
    if SUMMARY_KEY not in frame.attrs:
        raise InputError(
            "This DataFrame does not say which model graded it. Give the table that model.grade "
            "returned. It may be sorted or filtered, but not merged or read back from a CSV."
        )
    summary = GradeSummary.model_validate(json.loads(frame.attrs[SUMMARY_KEY]))
    grades = list(summary.training.grade_counts)
    needed = [LIKELY, ACTION, *map(probability_column, grades), FLAGS, REASONS]
    if lost := [name for name in needed if list(frame.columns).count(name) != 1]:
        raise InputError("The graded table lacks columns: {columns}.", columns=", ".join(lost))
    if frame.empty or not frame[ACTION].isin(grades).all():
        raise InputError(
            "The graded table needs at least one row, each with one of these texts as its "
            "action grade: {grades}.",
            grades=", ".join(grades),
        )
    if len(frame) != summary.rows:
        note = say(
            "This report covers {rows} of the {total} rows that were graded.",
            rows=len(frame),
            total=summary.rows,
        )
        summary.notes, summary.rows = [note, *summary.notes], len(frame)
    table = open_table(frame)
    roles = find_roles(table, taken=[*summary.not_names, *needed])
    return summary, frame[needed].fillna({FLAGS: "", REASONS: ""}), table, roles
