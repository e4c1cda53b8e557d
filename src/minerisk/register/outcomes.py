"""What sites turned out to be: recording it, and checking the grades against it."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from minerisk.evaluation.metrics import HeldOutPredictions
from minerisk.messages import InputError, say
from minerisk.register.decisions import find_grade, find_site
from minerisk.register.entries import Outcome, OutcomeCheck
from minerisk.register.storage.database import Connection, insert, now
from minerisk.register.storage.models import open_model, stored_models
from minerisk.register.surveys.latest import Row, StoredModels, apply_judgements, grade_of
from minerisk.register.surveys.records import input_values
from minerisk.utils.groups import codes
from minerisk.workflow.checking import summarise_check, with_near_duplicates

SURVEY_BEFORE = (
    "SELECT id FROM valid_records v WHERE v.site_id = {0}site_id AND v.date <= {0}date "
    "ORDER BY v.date DESC, v.id DESC LIMIT 1"
)
_GIVEN = (
    f"ifnull((SELECT id FROM valid_records WHERE id = o.record_id), ({SURVEY_BEFORE.format('o.')}))"
)
"""The record that stood when the outcome was entered. A later model cannot improve on it."""


class NoOutcomes(InputError):
    """There is nothing yet to check against or to learn from."""


def add_outcomes(
    db: Connection, outcomes: Iterable[tuple[str, str, object]], by: str, note: str
) -> int:
    """Store each site, date and grade, and count those that were not already there."""
    models, added = stored_models(db), 0
    for site, date, grade in outcomes:
        key = {"site_id": find_site(db, site)["id"], "date": date}
        query = f"SELECT * FROM records WHERE id = ({SURVEY_BEFORE.format(':')})"
        if not (record := db.execute(query, key).fetchone()):
            raise InputError(
                "'{site}' has no survey on or before {date}, so no grade had been given. Nothing "
                "was stored.",
                site=site,
                date=date,
            )
        model = models[record["model_id"]]
        known = model.grades[find_grade(model, grade)]
        last = db.execute(
            "SELECT grade, note FROM outcomes WHERE site_id = :site_id AND date = :date "
            "ORDER BY id DESC",
            key,
        ).fetchone()
        if not last or last["grade"] != known or note not in ("", last["note"]):
            said = {"grade": known, "person": by, "note": note}
            insert(db, "outcomes", **key, **said, record_id=record["id"], time=now())
            apply_judgements(db, record["site_id"], models)
            added += 1
    return added


def paired(
    db: Connection, record: str, site_id: int | None = None, corrected: bool = False
) -> list[Row]:
    """Each outcome with its record. A later entry for one site and date corrects the earlier."""
    return db.execute(
        "SELECT r.*, o.date AS happened, o.grade, person, note, time, name, inputs, probabilities "
        f"FROM outcomes o JOIN records r ON r.id = ({record}) JOIN sites ON sites.id = o.site_id "
        "JOIN record_details d ON d.record_id = r.id WHERE ? OR o.id IN (SELECT max(id) "
        "FROM outcomes WHERE site_id = ifnull(?, site_id) GROUP BY site_id, date) "
        "ORDER BY o.date, o.id",
        [corrected, site_id],
    ).fetchall()


def worst(rows: Iterable[Row], grades: list[str], models: StoredModels) -> list[Row]:
    """Of the outcomes in these grades, the worst that followed each survey of each site."""
    same = (r for r in rows if r["grade"] in grades and models[r["model_id"]].grades == grades)
    ordered = sorted(same, key=lambda row: grades.index(row["grade"]))
    return sorted({(r["site_id"], r["date"]): r for r in ordered}.values(), key=lambda r: r["id"])


def _outcome(row: Row, models: StoredModels) -> Outcome:
    model = models[row["model_id"]]
    return Outcome(
        site=row["name"],
        date=row["happened"],
        grade=row["grade"],
        action_grade=grade_of(row, models),
        missed=row["grade"] in model.grades[row["action"] + 1 :],
        surveyed=row["date"],
        model=model.name,
        by=row["person"],
        note=row["note"],
        time=row["time"],
    )


def list_outcomes(
    db: Connection, site_id: int | None = None, corrected: bool = False
) -> list[Outcome]:
    """``corrected`` asks for every entry ever made, for all sites."""
    models = stored_models(db)
    return [_outcome(row, models) for row in paired(db, _GIVEN, site_id, corrected)]


def check_outcomes(db: Connection, model_id: int | None) -> OutcomeCheck:
    models, pairs = stored_models(db), paired(db, _GIVEN)
    if pairs:
        model_id = model_id or max(pairs, key=lambda row: row["id"])["model_id"]
    own = [row for row in pairs if row["model_id"] == model_id]
    if not model_id or not (rows := worst(own, models[model_id].grades, models)):
        raise no_outcomes()
    model = open_model(db, model_id)
    grader, count = model.grader, len(rows)
    inputs = pd.DataFrame([input_values(r["inputs"]) for r in rows], columns=grader.encoder.names)
    sites, likely, action, outside = np.array(
        [(row["site_id"], row["likely"], row["action"], row["outside"]) for row in rows]
    ).T
    given = HeldOutPredictions(
        rows=np.arange(count),
        truth=np.array([model.grades.index(row["grade"]) for row in rows]),
        probabilities=np.array([json.loads(row["probabilities"]) for row in rows]),
        likely=likely,
        action=action,
        outside=outside > 0,
        guesses=np.tile(grader.shares, (count, 1)),
        threshold_grid=np.empty((count, 0), dtype=np.intp),
    )
    others = sorted({models[row["model_id"]].name for row in pairs} - {models[model_id].name})
    note = say(
        "Other outcomes follow grades from these models: {names}. Check them with --model.",
        names=", ".join(others),
    )
    encoded = grader.encoder.read(inputs)
    summary = summarise_check(
        model,
        given,
        encoded,
        lambda kept: with_near_duplicates(codes(sites[kept]), encoded[kept]),
        [note] * bool(others),
    )
    listed = sorted((_outcome(row, models) for row in rows), key=lambda each: not each.missed)
    return OutcomeCheck(**dict(summary), model=models[model_id].name, sites=listed)


def no_outcomes() -> InputError:
    message = say(
        "No outcome has been recorded for this model's grades. Record what sites turned out to "
        "be with `minerisk register outcome`."
    )
    return NoOutcomes("{name}", name=message)
