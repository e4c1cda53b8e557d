"""Grading an uploaded table, or checking a model against one."""

import json
from contextlib import suppress

from pydantic import ValidationError

from minerisk.messages import LANGUAGES, InputError
from minerisk.register.storage.documents import StoredResult
from minerisk.report.excerpts import GradedExcerpt, most_dangerous
from minerisk.tables.reader import open_table
from minerisk.web.jobs.figures import Figures, scored
from minerisk.web.tables.choices import GradingForm, ReadForm
from minerisk.web.workspace import Workspace
from minerisk.workflow.checking import check
from minerisk.workflow.graded import Graded


def grade_or_check(workspace: Workspace, table_id: int) -> StoredResult:
    """Do what the table was uploaded for, and keep the result."""
    register = workspace.register
    stored = register.tables.get(table_id)
    form = GradingForm(**stored.choices)
    model, reading = register.models.open(form.model), vars(form.read_options())
    if stored.kind == "check":
        summary = check(model, register.tables.open(table_id), form.target or None, **reading)
        figures, data = scored(summary.rows, summary.scores), summary.model_dump()
        figures.promise_broken = "broken" in summary.promise_status.values()
    else:
        graded = model.assess(workspace.table(table_id))
        graded.options = reading
        excerpts = {lang: most_dangerous(graded, lang) for lang in LANGUAGES}
        counts, flagged = excerpts["en"].action_counts, excerpts["en"].flagged
        figures = Figures(rows=len(graded), action_counts=counts, flagged=flagged)
        data = {lang: excerpt.model_dump() for lang, excerpt in excerpts.items()}
    return register.results.add(
        stored.kind,
        stored.name,
        json.dumps(data).encode(),
        # The table's choices may change later, so the result keeps those that it was read with.
        figures=figures.model_dump() | {"reading": ReadForm(**dict(form)).model_dump()},
        model_id=form.model,
        table_id=table_id,
    )


def graded_again(workspace: Workspace, result: StoredResult) -> Graded:
    """The whole graded table. It is not stored, since it is far larger than its file."""
    if result.kind != "grade" or result.model_id is None or result.table_id is None:
        raise InputError("The table or the model of this result has been deleted.")
    reading = ReadForm(**result.figures["reading"]).read_options()
    table = open_table(workspace.register.tables.open(result.table_id), reading)
    graded = workspace.register.models.open(result.model_id).assess(table)
    graded.options = vars(reading)
    return graded


def excerpt_of(workspace: Workspace, result: StoredResult, lang: str) -> GradedExcerpt:
    stored = json.loads(workspace.register.results.open(result.id))
    with suppress(KeyError, ValidationError):  # Another release stored it.
        return GradedExcerpt.model_validate(stored[lang])
    return most_dangerous(graded_again(workspace, result), lang)
