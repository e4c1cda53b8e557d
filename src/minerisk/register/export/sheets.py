"""The worklist, the changes and the whole register as tables. Column names stay English."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from minerisk.grading.output_columns import SEPARATOR, probability_column
from minerisk.register import views
from minerisk.register.decisions import read_decision
from minerisk.register.entries import Change, Entry, MovedFactor
from minerisk.register.outcomes import list_outcomes
from minerisk.register.storage.alarms import JOURNAL
from minerisk.register.storage.database import Connection
from minerisk.register.storage.models import stored_models
from minerisk.register.surveys.records import stored_table
from minerisk.tables.export.writer import graded_frame

WORKLIST_COLUMNS = (
    *("rank", "site", "action_grade", "model_grade", "likely_grade", "date", "age_days"),
    *("direction", "level", "danger", "consequence", "reasons", "flags", "treatment"),
    *("treated_grade", "decision", "decided_by", "due", "override", "x", "y", "model"),
)
CHANGE_COLUMNS = (
    *("site", "before", "after", "direction", "cause", "before_date", "date", "level", "factors"),
)
WORKLIST, CHANGES, RECORDS = "Worklist", "Changes", "Grades"


def _frame(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Text stays text in a workbook only in a column of objects: 12 is an ID, not a number."""
    return pd.DataFrame(list(rows), columns=columns, dtype=object)


def entry_cells(entry: Entry) -> dict[str, Any]:
    decision, override = entry.decision, entry.override
    cells = dict(entry) | {
        "decision": decision and decision.note,
        "decided_by": decision and decision.by,
        "override": override and f"{override.by}, {override.time[:10]}: {override.note}",
    }
    return {name: cells[name] for name in WORKLIST_COLUMNS}


def moved_text(factors: Iterable[MovedFactor]) -> str:
    return SEPARATOR.join(f"{f.factor}: {f.before or '?'} → {f.after or '?'}" for f in factors)


def worklist_frame(entries: Iterable[Entry]) -> pd.DataFrame:
    return _frame(map(entry_cells, entries), WORKLIST_COLUMNS)


def changes_frame(changes: Iterable[Change]) -> pd.DataFrame:
    return _frame((dict(c) | {"factors": moved_text(c.factors)} for c in changes), CHANGE_COLUMNS)


def other_sheets(db: Connection, lang: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """All that the register holds as rows, but for the worklist."""
    models = stored_models(db)
    yield CHANGES, changes_frame(views.changes(db, views.Filter()).sites)
    records = (
        record.model_dump(exclude={"factors", "moved", "probabilities"})
        | {probability_column(grade): chance for grade, chance in record.probabilities.items()}
        for site in db.execute("SELECT * FROM sites ORDER BY key").fetchall()
        for record in views.site_records(db, site, models, lang)
    )
    yield RECORDS, _frame(records)
    decided = db.execute(
        "SELECT decisions.id, name FROM decisions JOIN sites ON sites.id = site_id ORDER BY 1"
    ).fetchall()
    yield "Decisions", _frame({"site": s} | dict(read_decision(db, n, models)) for n, s in decided)
    yield "Outcomes", _frame(map(dict, list_outcomes(db, corrected=True)))
    yield "Alarms", _frame(map(dict, db.execute(f"{JOURNAL} ORDER BY id")))
    described = (
        model.plain(lang)
        | {"grades": " < ".join(model.grades)}
        | {"factors": SEPARATOR.join(name for name, _ in model.factors)}
        | {"accuracy": model.accuracy and model.accuracy.estimate}
        | {"missed": model.missed and model.missed.estimate}
        | {"over_graded": model.over_graded and model.over_graded.estimate}
        for model in models.values()
    )
    yield (
        "Models",
        _frame(described).drop(columns=["grade_names", "grade_spellings"], errors="ignore"),
    )
    settings = db.execute("SELECT * FROM settings")
    yield "Settings", _frame({"name": name, "value": json.loads(v)} for name, v in settings)
    for title, query in (
        ("Tables", "SELECT * FROM tables"),
        ("Presets", "SELECT * FROM presets"),
        ("Results", "SELECT id, kind, name, added, model_id, table_id, figures FROM results"),
    ):
        yield title, _frame(map(dict, db.execute(query)))
    surveys = views.surveys(db)
    yield "Surveys", _frame(map(dict, surveys))
    for survey in surveys:
        table = stored_table(db, survey.id)
        yield f"Survey {survey.id}", graded_frame(table, pd.DataFrame(index=table.cells.index))
