"""What people decided about a site."""

from difflib import get_close_matches

from minerisk.messages import InputError, paragraph, say
from minerisk.register.entries import Decision
from minerisk.register.storage.database import Connection, insert, now
from minerisk.register.storage.models import StoredModel, stored_models
from minerisk.register.surveys.latest import Row, StoredModels, apply_judgements, override_status
from minerisk.register.surveys.reading import Day, read_day, site_key
from minerisk.tables.schema.grades import grade_position


def find_site(db: Connection, name: str) -> Row:
    key = site_key(str(name))
    site: Row | None = db.execute("SELECT * FROM sites WHERE key = ?", [key]).fetchone()
    if site:
        return site
    message = say("The register has no site '{site}'.", site=name)
    names = dict(db.execute("SELECT key, name FROM sites").fetchall())
    for near in get_close_matches(key, names, n=1):
        hint = say("The nearest to '{column}' is '{nearest}'.", column=name, nearest=names[near])
        message = paragraph(message, hint)
    raise InputError("{name}", name=message)


def find_grade(model: StoredModel, grade: object) -> int:
    if (position := grade_position(grade, model.grades, model.grade_spellings)) is not None:
        return position
    raise InputError(
        "'{grade}' is not one of this site's grades: {grades}.",
        grade=grade,
        grades=", ".join(model.grades),
    )


def add_decision(
    db: Connection, site: str, by: str, note: str, grade: object, due: Day | None, done: bool
) -> Decision:
    if not by.strip() or not note.strip():
        raise InputError("A decision needs the name of who made it, and a note.")
    if done and due:
        raise InputError("Work that is done has no due date.")
    site_id, models = find_site(db, site)["id"], stored_models(db)
    query = "SELECT records.* FROM latest JOIN records ON id = record_id WHERE latest.site_id = ?"
    if not (record := db.execute(query, [site_id]).fetchone()):
        raise InputError("Every survey of '{site}' has been withdrawn.", site=site)
    model = models[record["model_id"]]
    position = None if grade in (None, "") else find_grade(model, grade)
    if position is not None and position < record["legal"]:
        raise InputError(
            "'{site}' has reached a legal limit, or may have, so its grade cannot be set below "
            "{grade}. If the reading is wrong, add a corrected survey. Nothing was stored.",
            site=site,
            grade=model.grades[record["legal"]],
        )
    added = insert(
        db,
        "decisions",
        site_id=site_id,
        record_id=record["id"],
        time=now(),
        person=by.strip(),
        note=note.strip(),
        due=read_day(due) if due else None,
        grade=None if position is None else model.grades[position],
        done=done,
    )
    apply_judgements(db, site_id, models)
    return read_decision(db, added, models)


def read_decision(db: Connection, decision_id: int, models: StoredModels) -> Decision:
    row = db.execute("SELECT * FROM decisions WHERE id = ?", [decision_id]).fetchone()
    status = override_status(db, row, models) if row["grade"] else None
    return Decision(**row, by=row["person"], override=status)
