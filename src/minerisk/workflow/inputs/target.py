"""The grades of a table of past sites, with what a preset says about them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from minerisk.audit.checks import audit_grades
from minerisk.audit.findings import Finding, note, stop, warning
from minerisk.grading.feature_encoding import declared_order
from minerisk.grading.safety.legal_limits import Limit
from minerisk.messages import InputError, Message, say
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.parsing.normalisation import label_key, listed
from minerisk.tables.schema.grades import plain_number, read_grades
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints
from minerisk.workflow.inputs.column_roles import COMMAS
from minerisk.workflow.presets.preset import Grade, Preset

_DIRECTIONS = {"ascending": 1, "升序": 1, "descending": -1, "降序": -1}


class UnknownGradeOrder(InputError):
    """Training needs to be told which grades are the dangerous ones."""

    labels: list[str]
    """The table's grades. Numbers are in ascending order."""
    numeric: bool
    """Whether "ascending" or "descending" is an answer."""

    @classmethod
    def of(cls, table: Table, cause: Message, labels: list[str]) -> Self:
        error = cls("{table}: {cause}", table=table.name, cause=cause)
        error.numeric = _are_numbers(labels)
        error.labels = sorted(labels, key=plain_number) if error.numeric else labels
        return error


@dataclass
class Target:
    rows: Ints
    """The positions of the graded rows."""
    y: Ints
    counts: dict[str, int] = field(default_factory=dict)
    ordered: bool = False
    order: Message | None = None
    names: dict[str, Message] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def read_target(
    table: Table, target: str | None, named: Sequence[object] | None, preset: Preset | None
) -> Target:
    """Without a target, or with an empty one, every row is kept, with the code 0."""
    unknown = Target(np.arange(len(table)), np.zeros(len(table), dtype=np.intp))
    if target is None:
        cause = table.header_error(_no_target(table, preset)).message
        unknown.findings.append(stop("no grade column", cause))
        return unknown
    stated = _labels(declared_order(table.cells[target]) if named is None else named)
    if len(stated) == 1 and (step := _DIRECTIONS.get(label_key(stated[0]))):
        stated = _numbers_ascending(table, target, preset)[::step]
    described = _described(preset, stated or _other_labels(table, target, preset)) if preset else {}
    aliases = {word: label for label, grade in described.items() for word in grade.other_names()}
    grades = read_grades(table, target, stated or list(described), aliases)
    rows = np.flatnonzero(grades.codes >= 0)
    found = Target(rows, grades.codes[rows]) if len(rows) else unknown
    sizes = np.bincount(grades.codes[rows], minlength=len(grades.labels))
    found.counts = dict(zip(grades.labels, sizes.tolist(), strict=True))
    found.ordered, found.notes = bool(stated or described), grades.notes
    found.order = _order(grades.labels, bool(stated), bool(described))
    numbered_by_preset = bool(described) and not stated and table.kind(target) == "number"
    found.findings = [*_ungraded(table, grades.codes), *audit_grades(found.counts)]
    if numbered_by_preset and len(rows) and not sizes[0]:
        message = say(
            "The preset's grades start at {grade}, and this table's do not. If it is numbered in "
            "another way, list its grades in --grades.",
            grade=grades.labels[0],
        )
        found.findings.append(warning("grade numbering", message))
    if not found.ordered and len(grades.labels) > 1:
        found.findings.append(stop("grade order", found.order))
    if preset and described:
        pairs = list(zip(grades.labels, described.values(), strict=True))
        spelled = {grade.label: label for label, grade in pairs}
        found.names = {label: preset.words(grade.name) for label, grade in pairs if grade.name}
        found.limits = [
            limit.model_copy(update={"grade": spelled[limit.grade]}) for limit in preset.limits
        ]
    return found


def _labels(named: Sequence[object] | None) -> list[str]:
    labels = [named] if isinstance(named, str) else [] if named is None else list(named)
    if len(labels) == 1 and isinstance(labels[0], str):
        return COMMAS.split(labels[0]) if labels[0] else []
    return [cell_text(label) for label in labels]


def _are_numbers(labels: Iterable[str]) -> bool:
    return not np.isnan(list(map(plain_number, labels))).any()


def _numbers_ascending(table: Table, target: str, preset: Preset | None) -> list[str]:
    """The table's grades; or the preset's, if the table only lacks some of them."""
    labels = read_grades(table, target).labels
    if not _are_numbers(labels):
        raise InputError(
            "--grades ascending and descending are for plain numbers, and these grades are not: "
            "{labels}. List them from safest to most dangerous, as in --grades A,B,C.",
            labels=", ".join(labels),
        )
    scheme = [grade.label for grade in preset.grades] if preset else []
    if set(labels) < set(scheme) and _are_numbers(scheme):
        return sorted(scheme, key=plain_number)
    return labels


def _other_labels(table: Table, target: str, preset: Preset) -> list[str]:
    """The preset's other way of labelling its grades, if the table holds exactly those labels."""
    found = set(read_grades(table, target).labels) if preset.other_labels else set()
    return next((labels for labels in preset.other_labels if set(labels) == found), [])


def _described(preset: Preset, stated: list[str]) -> dict[str, Grade]:
    """The preset's grade for each label. Stated labels take the preset's grades by position."""
    if not stated:
        return {grade.label: grade for grade in preset.grades}
    if len(stated) == len(preset.grades):
        return dict(zip(stated, preset.grades, strict=True))
    if preset.limits:
        raise InputError(
            "The preset's legal limits refer to its {count} grades, so --grades must name as "
            "many. For other grades, edit a copy of the preset.",
            count=len(preset.grades),
        )
    return {}


def _no_target(table: Table, preset: Preset | None) -> Message:
    headers = listed(table.headers, shown=30)
    if preset:
        return say(
            "The preset's grade column, '{column}', is missing. Name the grade column with "
            "--target. The headers are: {headers}.",
            column=preset.target,
            headers=headers,
        )
    return say("Name the grade column with --target. The headers are: {headers}.", headers=headers)


def _order(labels: list[str], stated: bool, from_preset: bool) -> Message:
    chain = " < ".join(labels)
    if stated:
        return say("Grades from safest to most dangerous, as given: {grades}.", grades=chain)
    if from_preset:
        return say("Grades from safest to most dangerous, by the preset: {grades}.", grades=chain)
    if labels and _are_numbers(labels):
        return say(
            "The order of the grades is unknown: {labels}. Give --grades ascending if {highest} "
            "is the most dangerous, or --grades descending if {lowest} is.",
            labels=", ".join(labels),
            lowest=labels[0],
            highest=labels[-1],
        )
    return say(
        "The order of the grades is unknown: {labels}. List them from safest to most "
        "dangerous, as in --grades A,B,C.",
        labels=", ".join(labels),
    )


def _ungraded(table: Table, codes: Ints) -> list[Finding]:
    if not len(rows := table.row_numbers[codes < 0]):
        return []
    message = say(
        "Rows left out because they have no grade: {count}. Rows: {rows}.",
        count=len(rows),
        rows=listed(rows, shown=10),
    )
    return [note("no grade", message)]
