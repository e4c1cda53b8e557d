"""Treatments for the sites that are shown.

A search takes about a millisecond for each site, which is too long for every site of a large
survey. So plans are found when they are asked for, and remembered while the program runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from minerisk.messages import InputError
from minerisk.register.entries import Entry
from minerisk.register.storage.database import Database, to_json
from minerisk.register.storage.models import open_model
from minerisk.register.storage.settings import read_settings
from minerisk.register.surveys.records import stored_table
from minerisk.tables.table import Table
from minerisk.workflow.model import Model
from minerisk.workflow.treatment.planning import plan_treatments
from minerisk.workflow.treatment.plans import Plan


@dataclass
class _Known:
    table: Table | None = None
    plans: dict[int, Plan | None] = field(default_factory=dict)
    """By row position. None where the model gives no treatments."""


@lru_cache(maxsize=16)
def _known(fingerprint: str, model_sha256: str, change: tuple[str, ...]) -> _Known:
    return _Known()


def add_treatments(database: Database, entries: Sequence[Entry], lang: str) -> None:
    """Fill in each entry above the safest grade. The file is not held during the search."""
    by_record = {entry.record: entry for entry in entries}
    with database.reading() as db:
        change = tuple(read_settings(db).change)
        rows = db.execute(
            "SELECT r.id, survey_id, r.model_id, position, action, fingerprint FROM records r "
            "JOIN surveys ON surveys.id = survey_id WHERE action > 0 "
            "AND r.id IN (SELECT value FROM json_each(?)) ORDER BY survey_id, r.model_id",
            [to_json(list(by_record))],
        ).fetchall()
    for (survey_id, model_id), group in groupby(rows, itemgetter("survey_id", "model_id")):
        own = list(group)
        with database.reading() as db:
            model = open_model(db, model_id)
            if not (change or (model.preset and model.preset.treatments)):
                continue
            known = _known(own[0]["fingerprint"], model.sha256, change)
            known.table = table = known.table or stored_table(db, survey_id)
        if wanted := {r["position"]: r["action"] for r in own if r["position"] not in known.plans}:
            known.plans |= zip(wanted, _search(model, table, wanted, change), strict=True)
        for row in own:
            if plan := known.plans[row["position"]]:
                entry = by_record[row["id"]]
                entry.treatment = plan.text(lang)
                entry.treated_grade = plan.best.grade if plan.best else None


def _search(
    model: Model, table: Table, actions: dict[int, int], change: Sequence[str]
) -> Sequence[Plan | None]:
    rows = np.array(list(actions))
    try:
        graded = model.assess(table.take(rows), reasons=False, live=True)
        if graded.predictions.action.tolist() == list(actions.values()):
            return plan_treatments(graded, change).plans
        # A few rows alone can raise a doubt about their unit that the whole survey settles.
        plans = plan_treatments(model.assess(table, reasons=False), change).plans
        return [plans[row] for row in actions]
    except InputError:  # A model without skill or directions, or without these factors.
        return [None] * len(rows)


def check_change(database: Database, change: Sequence[str]) -> None:
    """Refuse factors that the model in use cannot change in its latest survey."""
    query = "SELECT survey_id, model_id FROM latest ORDER BY date DESC, record_id DESC LIMIT 1"
    with database.reading() as db:
        if not (last := db.execute(query).fetchone()):
            return
        model, table = open_model(db, last["model_id"]), stored_table(db, last["survey_id"])
    plan_treatments(model.assess(table.take(np.arange(1)), reasons=False, live=True), change)
