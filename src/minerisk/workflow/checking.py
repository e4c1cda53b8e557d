"""Scoring a saved model against later, known outcomes."""

from typing import Any

import numpy as np

from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.results import Scores
from minerisk.messages import InputError, Message, say
from minerisk.splitting import dependence_groups, identical_rows
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Source, Table
from minerisk.utils.array_types import Floats
from minerisk.workflow.inputs.column_roles import find_target
from minerisk.workflow.inputs.target import read_target
from minerisk.workflow.inputs.training_data import stated_groups
from minerisk.workflow.model import Model
from minerisk.workflow.results.summaries import CheckSummary
from minerisk.workflow.results.verdict import broken_promises, promises_held, ranged, verdict

_SLACK = 0.15
"""A check proves little of a grade whose interval reaches this far above the promised rate."""


def check(
    model: Model, source: Source, target: str | None = None, **read_options: Any
) -> CheckSummary:
    """The figures of validation for a table with known grades, and whether the promise holds."""
    table, training = open_table(source, ReadOptions(**read_options)), model.training
    header = _target(model, table, target)
    outcomes = read_target(table, header, model.grades, model.preset)
    if not sum(outcomes.counts.values()):
        raise InputError("{table} has no row with a known grade.", table=table.name)
    new, grader = model.assess(table, reasons=False), model.grader
    sites = new.sites[outcomes.rows]
    answers = HeldOutPredictions.of(grader, sites, np.arange(len(sites)), outcomes.y, np.zeros(0))
    answers = answers._replace(action=new.predictions.action[outcomes.rows])
    group = next((c.name for c in training.columns if c.role == "group"), None)
    groups = stated_groups(table, group if group in table.headers else None, outcomes.rows)
    scores = score(answers, model.grades, dependence_groups(sites, groups, training.time_ordered))
    ungraded = [finding.message for finding in outcomes.findings if finding.kind == "no grade"]
    return CheckSummary(
        rows=len(sites),
        grade_counts=outcomes.counts,
        accuracy=scores.accuracy,
        scores=scores,
        promises=training.promises,
        promise_holds=promises_held(scores, training.promises),
        verdict=[*_seen_before(model, sites), *_on_promise(model, scores), *verdict(scores)],
        notes=[*table.notes_without(header), *outcomes.notes, *new.matched.notes, *ungraded],
    )


def _target(model: Model, table: Table, given: str | None) -> str | None:
    by_preset = None if given or not model.preset else find_target(table, None, model.preset)
    return by_preset or table.find(given or model.training.target or "")


def _seen_before(model: Model, sites: Floats) -> list[Message]:
    cases = model.grader.domain.cases
    twins = identical_rows(np.vstack([cases, sites]))
    count = int(np.isin(twins[len(cases) :], twins[: len(cases)]).sum())
    message = say(
        "Rows with the same inputs as a training row: {count} of {rows}. If they are the same "
        "sites, the figures below flatter the model.",
        count=count,
        rows=len(sites),
    )
    return [message] if count else []


def _on_promise(model: Model, scores: Scores) -> list[Message]:
    promises, missed = model.training.promises, scores.action.missed_by_grade
    faults = broken_promises(scores, promises) + [
        say(
            "No miss rate was promised for grade {grade}, and {missed} of its sites were missed.",
            grade=promise.grade,
            missed=ranged(seen),
        )
        for promise in promises
        if (seen := missed[promise.grade]) and not promise.rows
    ]
    if faults:
        return [*faults, say("Train again, with these sites included.")]
    unproven = [
        promise.grade
        for promise in promises
        if not (seen := missed[promise.grade]) or seen.high > promise.rate + _SLACK
    ]
    if unproven:
        message = say(
            "These outcomes do not break the promised miss rate, but are too few to confirm it "
            "for: {grades}.",
            grades=", ".join(unproven),
        )
        return [message]
    return [say("The promised miss rate still holds for every hazardous grade.")]
