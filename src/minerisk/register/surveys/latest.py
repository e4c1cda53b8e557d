"""Working out how each site stands today, from its records, decisions and outcomes."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Literal

from minerisk.messages import InputError
from minerisk.register.entries import Cause, Direction
from minerisk.register.storage.database import Connection, to_json
from minerisk.register.storage.models import StoredModel, open_model, stored_models
from minerisk.register.surveys.reading import Place
from minerisk.register.surveys.records import input_values, stored_table

_WORSE_ODDS = math.log(2)
"""Within one action grade, a survey is worse if it doubles the odds of a higher grade."""
_WORSE_SHARE = 0.05
"""It is also worse if a factor moves toward danger by this share of its past range."""
_CHOSEN = "site_id IN (SELECT value FROM json_each(?))"

Row = sqlite3.Row
StoredModels = Mapping[int, StoredModel]


def grade_of(record: Row, models: StoredModels, kind: str = "action") -> str:
    return str(models[record["model_id"]].grades[record[kind]])


def severity_of(record: Row, models: StoredModels) -> float:
    return models[record["model_id"]].severity(record["action"])


def standing(records: Sequence[Row]) -> list[Row]:
    """Of a site's records in order of date and ID, the last one of each date."""
    return list({record["date"]: record for record in records}.values())


def direction_of(
    before: int, before_grades: list[str], after: int, after_grades: list[str]
) -> Direction | None:
    if before_grades != after_grades:
        return "rescaled"
    return None if before == after else "worse" if after > before else "better"


def refresh(db: Connection, site_ids: Iterable[int]) -> None:
    """Bring the ``latest`` table up to date for sites whose records have changed."""
    chosen, models = to_json(sorted(set(site_ids))), stored_models(db)
    keys = dict(db.execute("SELECT id, key FROM sites").fetchall())
    query = f"SELECT * FROM valid_records WHERE {_CHOSEN} ORDER BY site_id, date, id"
    rows = [
        (site_id, keys[site_id], *_latest(standing(list(records)), models))
        for site_id, records in groupby(db.execute(query, [chosen]), itemgetter("site_id"))
    ]
    db.execute(f"DELETE FROM latest WHERE {_CHOSEN}", [chosen])
    db.executemany(f"INSERT INTO latest VALUES ({'?, ' * 18} NULL, NULL, NULL, NULL)", rows)
    _find_causes(db, models)
    judged = "SELECT site_id FROM decisions UNION SELECT site_id FROM outcomes"
    for (site_id,) in db.execute(f"SELECT * FROM ({judged}) WHERE {_CHOSEN}", [chosen]).fetchall():
        apply_judgements(db, site_id, models)


def _latest(records: list[Row], models: StoredModels) -> Iterator[object]:
    last = records[-1]
    yield from itemgetter("id", "survey_id", "model_id", "date", "flagged")(last)
    yield from (grade_of(last, models), severity_of(last, models), last["danger"])
    for name in Place._fields:  # A survey that does not give one keeps the earlier value.
        yield next((r[name] for r in reversed(records) if r[name] is not None), None)
    if len(records) == 1:
        yield from (None, None, "new", None)
        return
    before = records[-2]
    old, new = models[before["model_id"]], models[last["model_id"]]
    direction = direction_of(before["action"], old.grades, last["action"], new.grades)
    cause = "ground" if direction and old is new else None
    yield from (before["id"], before["date"], direction, cause)


def _find_causes(db: Connection, models: StoredModels) -> None:
    """Where the model changed too, grade the earlier survey with the later model."""
    rows = db.execute(
        "SELECT latest.site_id, latest.model_id AS later_id, latest.grade AS after, direction, "
        "old.survey_id, old.position, old.model_id, old.action "
        "FROM latest JOIN records old ON old.id = previous_id "
        "WHERE direction IS NOT NULL AND cause IS NULL ORDER BY later_id, old.survey_id"
    ).fetchall()
    for (model_id, survey_id), own in groupby(rows, itemgetter("later_id", "survey_id")):
        model, table = open_model(db, model_id), stored_table(db, survey_id)
        try:
            grades = model.assess(table, reasons=False).predictions.action.tolist()
        except InputError:
            grades = None
        db.executemany(
            "UPDATE latest SET direction = ?, cause = ?, regraded_before = ? WHERE site_id = ?",
            (
                (*_cause(row, grades and grades[row["position"]], models), row["site_id"])
                for row in own
            ),
        )


def _cause(
    row: Row, regraded: int | None, models: StoredModels
) -> tuple[Direction, Cause, str | None]:
    grades, direction = models[row["later_id"]].grades, row["direction"]
    if regraded is None:
        return direction, "unknown", None
    if not (ground := direction_of(regraded, grades, grades.index(row["after"]), grades)):
        return direction, "model", grades[regraded]
    if direction == "rescaled":
        return ground, "both", grades[regraded]
    return direction, "ground" if regraded == row["action"] else "both", grades[regraded]


def apply_judgements(db: Connection, site_id: int, models: StoredModels) -> None:
    """Put a site's open decision, its override and a worse outcome into ``latest``."""
    query = "SELECT records.* FROM latest JOIN records ON id = record_id WHERE latest.site_id = ?"
    if not (record := db.execute(query, [site_id]).fetchone()):
        return
    decision_id = due = override = None
    for decision in db.execute("SELECT * FROM decisions WHERE site_id = ? ORDER BY id", [site_id]):
        decision_id, due = (
            (None, None) if decision["done"] else (decision["id"], decision["due"] or due)
        )
        override = decision if decision["grade"] else override
    model, action, danger = models[record["model_id"]], record["action"], record["danger"]
    override_id, flagged = None, record["flagged"]
    status = override and override_status(db, override, models)
    if override and status == "in force":
        override_id, action = override["id"], model.grades.index(override["grade"])
    known = _known_grade(db, record, None if status == "lapsed" else override, models)
    if known > action:
        override_id, action, flagged = None, known, True
    # The model's low figure must not put a site that was raised at its grade's end.
    danger = max(danger, model.severity(action)) if action > record["action"] else danger
    db.execute(
        "UPDATE latest SET grade = ?, severity = ?, danger = ?, flagged = ?, override_id = ?, "
        "decision_id = ?, due = ? WHERE site_id = ?",
        [
            model.grades[action],
            model.severity(action),
            danger,
            flagged,
            override_id,
            decision_id,
            due,
            site_id,
        ],
    )


def last_outcome(db: Connection, site_id: int) -> Row | None:
    query = "SELECT * FROM outcomes WHERE site_id = ? ORDER BY date DESC, id DESC LIMIT 1"
    outcome: Row | None = db.execute(query, [site_id]).fetchone()
    return outcome


def _known_grade(db: Connection, record: Row, override: Row | None, models: StoredModels) -> int:
    """The grade that the site last turned out to have, or 0 if that no longer holds.

    It holds until someone gives a grade after it, or a later survey is clearly safer. A survey
    that merely repeats the earlier one would only repeat the model's miss.
    """
    if not (outcome := last_outcome(db, record["site_id"])):
        return 0
    when = datetime.fromisoformat
    if override and when(override["time"]) > when(outcome["time"]):
        return 0
    seen = db.execute("SELECT * FROM records WHERE id = ?", [outcome["record_id"]]).fetchone()
    scale = models[seen["model_id"]].grades
    is_safer = record["date"] > outcome["date"] and (
        record["action"] < seen["action"] or record["log_odds"] < seen["log_odds"] - _WORSE_ODDS
    )
    is_other_scale = models[record["model_id"]].grades != scale
    return 0 if is_safer or is_other_scale else scale.index(outcome["grade"])


def override_status(
    db: Connection, decision: Row, models: StoredModels
) -> Literal["in force", "lapsed", "ended"]:
    """An override lapses for good at the first later record that is worse than the one decided on.

    One that is still above that record's grade stays: a worse survey must never lower a site.
    """
    seen = db.execute("SELECT * FROM records WHERE id = ?", [decision["record_id"]]).fetchone()
    scale = models[seen["model_id"]].grades
    grade = scale.index(decision["grade"])
    replaced = "SELECT 1 FROM decisions WHERE site_id = ? AND id > ? AND grade IS NOT NULL"
    if (
        grade == seen["action"]
        or db.execute(replaced, [seen["site_id"], decision["id"]]).fetchone()
    ):
        return "ended"
    # If the survey that was decided on is withdrawn, an earlier one can be the latest.
    later = db.execute(
        "SELECT * FROM valid_records WHERE site_id = :site_id AND ((id > :id AND date >= :date) "
        "OR id = (SELECT record_id FROM latest WHERE site_id = :site_id))",
        dict(seen),
    )
    for record in later:
        if models[record["model_id"]].grades != scale or record["legal"] > grade:
            return "lapsed"
        if record["action"] >= max(grade, seen["action"]) and (
            record["action"] > seen["action"]
            or record["floor"] > seen["floor"]
            or record["log_odds"] > seen["log_odds"] + _WORSE_ODDS
            or _has_worse_factor(db, record, seen)
        ):
            return "lapsed"
    return "in force"


def _has_worse_factor(db: Connection, record: Row, seen: Row) -> bool:
    """Whether a factor moved well toward danger, and the others did not make up for it.

    The odds of a site that is almost surely dangerous hardly move, however much worse it gets.
    """
    if record["model_id"] != seen["model_id"] or record["log_odds"] < seen["log_odds"]:
        return False
    model = open_model(db, seen["model_id"])
    query = "SELECT inputs FROM record_details WHERE record_id = ?"
    old, new = (input_values(db.execute(query, [r["id"]]).fetchone()[0]) for r in (seen, record))
    spans = model.grader.domain.high - model.grader.domain.low
    return any(
        sign * (after - before) > _WORSE_SHARE * span
        for sign, span, before, after in zip(model.grader.signs, spans, old, new, strict=True)
        if sign and None not in (before, after)
    )
