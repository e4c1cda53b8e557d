"""Grading each site's last survey with another model."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

from minerisk.messages import InputError, Message, say
from minerisk.register.entries import Adoption, Change
from minerisk.register.storage.database import Connection, Database
from minerisk.register.storage.models import store_model, stored_models
from minerisk.register.storage.settings import read_settings, write_settings
from minerisk.register.surveys.latest import Row, direction_of, grade_of, refresh
from minerisk.register.surveys.reading import Place
from minerisk.register.surveys.records import Records, Visit, distinct, stored_table
from minerisk.workflow.graded import Graded
from minerisk.workflow.model import Model


def preview_model(database: Database, model: Model) -> Adoption:
    with database.reading() as db:
        rows = _latest_records(db)
        tables = {number: stored_table(db, number) for number in {r["survey_id"] for r in rows}}
        models = stored_models(db)
    graded, refusals = dict[int, Graded](), list[InputError]()
    for survey_id, table in tables.items():
        try:
            graded[survey_id] = model.assess(table, reasons=False)
        except InputError as refusal:
            refusals.append(refusal)
    if refusals and not graded:
        raise refusals[-1]
    legal = {n: g.predictions.demanded("legal limit", "possible limit") for n, g in graded.items()}
    readable, changes, freed = [row for row in rows if row["survey_id"] in graded], [], 0
    for row in readable:
        action = int(graded[row["survey_id"]].predictions.action[row["position"]])
        freed += bool(row["legal"] and not legal[row["survey_id"]][row["position"]])
        old = models[row["model_id"]].grades
        if direction := direction_of(row["action"], old, action, model.grades):
            change = Change(
                site=row["name"],
                before=grade_of(row, models),
                after=model.grades[action],
                direction=direction,
                cause="model",
                before_date=row["date"],
                date=row["date"],
                level=row["level"],
            )
            changes.append(change)
    trust = model.training.trust
    cautions: list[Message] = [trust.headline] * (trust.level != "clear")
    cautions += [caution for each in graded.values() for caution in each.cautions]
    cautions += [refusal.message for refusal in refusals]
    if freed:
        cautions.append(say("Sites at a legal limit that this model lacks: {count}.", count=freed))
    if any(change.direction == "rescaled" for change in changes):
        cautions.append(say("This model has other grades, so overrides in the old ones lapse."))
    return Adoption(
        adopted=False,
        sites=sorted(changes, key=lambda change: change.direction != "better"),
        counts=Counter(change.direction for change in changes),
        unchanged=len(readable) - len(changes),
        kept=len(rows) - len(readable),
        cautions=distinct(cautions),
    )


def adopt_model(database: Database, model: Model) -> Adoption:
    """The earlier grades stay in each site's history."""
    preview = preview_model(database, model)
    with database.writing(create=False) as db:
        model_id = store_model(db, model)
        rows = [row for row in _latest_records(db) if row["model_id"] != model_id]
        rows.sort(key=itemgetter("survey_id"))
        for survey_id, own in groupby(rows, itemgetter("survey_id")):
            table = stored_table(db, survey_id)
            try:
                records = Records(model.assess(table))
            except InputError:
                continue  # The preview counts these sites as kept, and says why.
            visits = [
                Visit(r["site_id"], r["date"], r["position"], Place(*itemgetter(*Place._fields)(r)))
                for r in own
            ]
            records.store(db, survey_id, model_id, visits)
        write_settings(db, read_settings(db).given(model_id=model_id))
        refresh(db, (row["site_id"] for row in rows))
    return preview.model_copy(update={"adopted": True})


def _latest_records(db: Connection) -> list[Row]:
    return db.execute(
        "SELECT records.*, name FROM latest JOIN records ON records.id = record_id "
        "JOIN sites ON sites.id = latest.site_id ORDER BY severity DESC, latest.danger DESC"
    ).fetchall()
