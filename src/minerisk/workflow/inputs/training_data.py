"""The one path from a file of past sites to training data, for inspect, train and compare."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import pandas as pd

from minerisk.audit.checks import (
    audit_numbering,
    audit_preset_cells,
    audit_target_leakage,
    audit_values,
)
from minerisk.audit.dependence.grouping import find_dependence
from minerisk.audit.findings import Finding, note, stop
from minerisk.audit.identifier_columns import is_simulated
from minerisk.audit.roles import Roles
from minerisk.grading.safety.legal_limits import Limit
from minerisk.messages import InputError, Progress, paragraph, say
from minerisk.tables.reader import open_table
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import Matched, match_factors
from minerisk.tables.table import Source, Table
from minerisk.utils.array_types import Ints
from minerisk.utils.groups import alone_if_empty
from minerisk.workflow.inputs.column_roles import (
    ColumnRoles,
    assign_roles,
    assign_sites,
    column_uses,
    find_target,
)
from minerisk.workflow.inputs.directions import given_signs, preset_signs
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.target import Target, UnknownGradeOrder, read_target
from minerisk.workflow.presets.preset import Preset, load_preset
from minerisk.workflow.results.correlations import summarise_correlations
from minerisk.workflow.results.provenance import provenance
from minerisk.workflow.results.row_details import RowDetails
from minerisk.workflow.results.summaries import TableSummary


@dataclass(eq=False)
class TrainingData:
    """The graded rows of a table, ready to learn from. A sequence runs earliest first."""

    table: Table
    X: pd.DataFrame
    """A column for each factor. The index is each row's position in ``table``."""
    y: Ints
    """Each row's place in ``grades``."""
    grades: list[str]
    """Safest first, including any named grade without rows."""
    factors: list[Factor]
    groups: Ints | None
    """Rows that must share a fold. They are a site's, a stated group's, or duplicates."""
    group_names: pd.Categorical | None
    """Each row's name in the column of the ``group`` option."""
    time_ordered: bool
    roles: Roles
    """The columns that give the site and the time."""
    preset: Preset | None
    limits: list[Limit]
    given_signs: dict[str, int]
    preset_signs: dict[str, int]
    """By factor name: 1 if danger rises with it, -1 if it falls, 0 if it is free."""
    summary: TableSummary


def load_training_data(
    source: Source | Table,
    options: TableOptions,
    *,
    job: str = "train",
    extra: Mapping[str, object] = MappingProxyType({}),
    strict: bool = True,
    progress: Progress | None = None,
) -> TrainingData:
    """Read and audit a table. With ``strict``, a finding of severity "stop" is an InputError.

    ``job`` and its ``extra`` options go into the record of how to repeat the run.
    """
    if progress:
        progress(say("Reading the table"), 0)
    preset = None if options.preset is None else load_preset(options.preset)
    table = source if isinstance(source, Table) else open_table(source, options.reading)
    header = find_target(table, options.target, preset)
    target = read_target(table, header, options.grades, preset)
    findings = target.findings
    _refuse_stops(table, target, findings, strict)

    roles = assign_roles(table, options, preset, header, target.rows)
    matched = match_factors(table, roles.factors)
    y, everyone = target.y, len(target.rows) == len(table)
    X = matched.values if everyone else matched.values.iloc[target.rows]
    surveys = assign_sites(table, roles, X, y, matched.headers, header)
    X = X[[factor.name for factor in roles.factors]]
    findings += _audit_inputs(table, matched, roles, X, y)
    by_header = {matched.headers[factor.name]: factor for factor in roles.factors}
    given = given_signs(table, options, by_header, target.limits)
    signs = preset_signs(roles.factors, target.limits, given)
    findings += audit_numbering(X, y, signs, matched.headers)
    _refuse_stops(table, target, findings, strict)

    stated = stated_groups(table, roles.group, target.rows)
    order, groups, found = find_dependence(
        table, X, y, roles.found, surveys, stated, options.time_ordered
    )
    findings += found
    if order is not None and (np.diff(order) != 1).any():
        X, y = X.iloc[order], y[order]

    empty = matched.values.isna().sum()
    inputs = {header: (f, int(empty[f.name])) for header, f in by_header.items()}
    structure, scores = summarise_correlations(X.rename(columns=matched.headers), y)
    names = table.cells[list(roles.found.site)].iloc[X.index].set_axis(table.row_numbers[X.index])
    summary = TableSummary(
        rows=len(X),
        features=list(inputs),
        grade_counts=target.counts,
        target=header,
        ordered=target.ordered,
        grade_order=target.order,
        grade_names=target.names,
        time_ordered=order is not None,
        simulated=is_simulated(table),
        columns=column_uses(table, roles, header, inputs),
        notes=[*table.notes_without(header), *target.notes, *matched.notes],
        findings=findings,
        structure=structure,
        details=RowDetails(names, y, scores),
        provenance=provenance(job, table.name, table.sha256, vars(options) | dict(extra)),
    )
    return TrainingData(
        table=table,
        X=X,
        y=y,
        grades=list(target.counts),
        factors=roles.factors,
        groups=groups,
        group_names=table.labels(roles.group).categorical()[X.index] if roles.group else None,
        time_ordered=order is not None,
        roles=roles.found,
        preset=preset,
        limits=target.limits,
        given_signs=given,
        preset_signs=signs,
        summary=summary,
    )


def _refuse_stops(table: Table, target: Target, findings: list[Finding], strict: bool) -> None:
    """Refuse the table with every cause found so far, so that one more try can correct them."""
    causes = [finding.message for finding in findings if finding.severity == "stop"][:5]
    if not strict or not causes:
        return
    cause = paragraph(*causes)
    if any(finding.kind == "grade order" for finding in findings):
        raise UnknownGradeOrder.of(table, cause, list(target.counts))
    raise InputError("{table}: {cause}", table=table.name, cause=cause)


def _audit_inputs(
    table: Table, matched: Matched, roles: ColumnRoles, X: pd.DataFrame, y: Ints
) -> Iterator[Finding]:
    for header, why in roles.carried.items():
        yield note("no input", say("'{column}' is no input. {why}", column=header, why=why))
    if not X.notna().any(axis=None):
        message = say(
            "No column is left as an input. `minerisk inspect` shows why each was left out, and "
            "--keep brings one back."
        )
        yield stop("no inputs", message)
    yield from audit_preset_cells(table, matched, roles.factors, X.index.to_numpy())
    headers = {factor: matched.headers[factor] for factor in X}
    yield from audit_target_leakage(X, y, headers, roles.trusted)
    yield from audit_values(table, X, headers, roles.kept)


def stated_groups(table: Table, header: str | None, rows: Ints) -> Ints | None:
    """A row whose group is empty stands alone."""
    return None if header is None else alone_if_empty(table.labels(header).codes[rows])
