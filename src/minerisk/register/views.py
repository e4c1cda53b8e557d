"""The worklist, the changes, a site's history and the map. SQL filters and pages them."""

import datetime
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from minerisk.grading.output_columns import SEPARATOR
from minerisk.messages import InputError, Message, catalogue, say
from minerisk.register.decisions import find_site, read_decision
from minerisk.register.entries import (
    Change,
    Changes,
    Entry,
    GradeCount,
    History,
    Map,
    MovedFactor,
    Record,
    Status,
    Survey,
    Worklist,
)
from minerisk.register.outcomes import list_outcomes
from minerisk.register.storage.database import Connection
from minerisk.register.storage.models import stored_models
from minerisk.register.storage.settings import read_settings
from minerisk.register.surveys.latest import Row, StoredModels, grade_of, last_outcome, standing
from minerisk.register.surveys.reading import future_date, site_key
from minerisk.register.surveys.records import distinct, input_texts, moved_factors, only_gaps
from minerisk.tables.export.grade_colours import grade_colours
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.schema.grades import grade_position

_WORST_FIRST = (
    "severity DESC, danger * coalesce(consequence, (SELECT max(consequence) FROM latest), 1) DESC, "
    "danger DESC, key"
)
_LEFT_OUT = "date <= (SELECT ifnull(max(previous_date), '') FROM latest)"
"""Some site has been surveyed on or after this date, and again since."""
_DIRECTION = f"iif(direction = 'new' AND {_LEFT_OUT}, NULL, direction)"
SELECTIONS = {
    "flagged": "flagged",
    "open": "decision_id IS NOT NULL",
    "undecided": "site_id NOT IN (SELECT site_id FROM decisions)",
    "overdue": "due < :today",
    "overridden": "override_id IS NOT NULL",
    "left-out": _LEFT_OUT,
    **{direction: f"{_DIRECTION} = '{direction}'" for direction in ("worse", "better", "new")},
}
"""The values of ``only``."""


@dataclass(frozen=True)
class Filter:
    search: str | None = None
    grade: str | None = None
    level: str | None = None
    only: str | None = None
    offset: int = 0
    limit: int | None = None
    site_id: int | None = None

    @property
    def where(self) -> str:
        if self.only and self.only not in SELECTIONS:
            raise InputError("--only takes one of: {known}.", known=", ".join(SELECTIONS))
        tests = {
            "(instr(key, :key) OR site_id IN (SELECT site_id FROM decisions "
            "WHERE instr(lower(person || ' ' || note), lower(:search))))": self.search,
            "grade = :grade": self.grade is not None and self.grade != "",
            "level = :level": self.level is not None and self.level != "",
            "site_id = :site_id": self.site_id,
            SELECTIONS.get(self.only or "", ""): self.only,
        }
        return " AND ".join(test for test, wanted in tests.items() if wanted) or "1"

    @property
    def values(self) -> Mapping[str, object]:
        today = datetime.date.today().isoformat()
        return asdict(self) | {"key": site_key(self.search or ""), "today": today}

    def checked(self, db: Connection) -> "Filter":
        """This filter, with its grade spelled as the models do.

        A mistyped grade or level would give an empty list, which reads as "no such hazard".
        """
        models, grade = stored_models(db).values(), self.grade
        grades = [label for model in models for label in model.grades]
        for model in sorted(models, key=lambda model: not model.in_use):
            place = grade_position(grade, model.grades, model.grade_spellings)
            if grade not in grades and place is not None:
                grade = model.grades[place]
        for wanted, known in ((grade, grades), (self.level, _levels(db))):
            if wanted not in (None, "") and str(wanted) not in known:
                raise InputError(
                    "The register has no grade or level '{name}'. Choose from: {known}.",
                    name=wanted,
                    known=listed(list(dict.fromkeys(known)), shown=30) or "-",
                )
        return replace(self, grade=grade)

    def count(self, db: Connection, test: str = "1") -> int:
        query = f"SELECT count(*) FROM latest WHERE {self.where} AND {test}"
        return int(db.execute(query, self.values).fetchone()[0])


_PAGE = "LIMIT ifnull(:limit, -1) OFFSET :offset"


def worklist(db: Connection, chosen: Filter, lang: str) -> Worklist:
    chosen = chosen.checked(db)
    models = stored_models(db)
    told = _cautions(db)
    used = [models[number].name for (number,) in db.execute("SELECT DISTINCT model_id FROM latest")]
    if len(used) > 1:
        told.append(say("these grades come from several models: {names}", names=", ".join(used)))
    return Worklist(
        sites=_entries(db, chosen, models, lang),
        total=chosen.count(db),
        mine=read_settings(db).mine,
        date=_last_date(db),
        grades=_grade_counts(db, models),
        levels=_levels(db),
        cautions=told,
    )


def _cautions(db: Connection, site_id: int | None = None) -> list[Message]:
    cautions = db.execute(
        "SELECT sentences FROM cautions JOIN (SELECT DISTINCT survey_id, model_id FROM latest "
        "WHERE site_id = ifnull(?, site_id)) USING (survey_id, model_id)",
        [site_id],
    )
    stored = distinct(Message(**each) for (own,) in cautions for each in json.loads(own))
    return [*future_date(_last_date(db, site_id)), *stored]


def _last_date(db: Connection, site_id: int | None = None) -> str | None:
    query = "SELECT max(date) FROM latest WHERE site_id = ifnull(?, site_id)"
    date: str | None = db.execute(query, [site_id]).fetchone()[0]
    return date


def _entries(db: Connection, chosen: Filter, models: StoredModels, lang: str) -> list[Entry]:
    catalogue(lang)
    rows = db.execute(
        f"""
        WITH ranked AS (
            SELECT site_id, row_number() OVER (ORDER BY {_WORST_FIRST}) AS rank FROM latest
        ),
        page AS (
            SELECT latest.*, rank, {_LEFT_OUT} AS left_out, {_DIRECTION} AS moved
            FROM ranked JOIN latest USING (site_id) WHERE {chosen.where} ORDER BY rank {_PAGE}
        )
        SELECT page.*, name, action, likely, sentences FROM page
        JOIN sites ON sites.id = page.site_id
        JOIN records ON records.id = page.record_id JOIN record_details USING (record_id)
        ORDER BY rank
        """,
        chosen.values,
    )
    today, swap = datetime.date.today(), read_settings(db).swap_xy

    def entry(row: Row) -> Entry:
        flags, reasons = _sentences(row, lang)
        override, decision = row["override_id"], row["decision_id"]
        is_raised = not override and row["grade"] != grade_of(row, models)
        if is_raised and (outcome := last_outcome(db, row["site_id"])):
            flags = SEPARATOR.join(filter(None, [_outcome_flag(outcome).render(lang), flags]))
        return Entry(
            rank=row["rank"],
            site=row["name"],
            action_grade=row["grade"],
            model_grade=grade_of(row, models),
            likely_grade=grade_of(row, models, "likely"),
            override=override and read_decision(db, override, models),
            date=row["date"],
            age_days=max((today - datetime.date.fromisoformat(row["date"])).days, 0),
            left_out=row["left_out"],
            direction=row["moved"],
            severity=row["severity"],
            danger=round(row["danger"], 6),
            consequence=row["consequence"],
            level=row["level"],
            x=row["y" if swap else "x"],
            y=row["x" if swap else "y"],
            reasons=reasons,
            flags=flags,
            decision=decision and read_decision(db, decision, models),
            due=row["due"],
            overdue=bool(row["due"]) and row["due"] < today.isoformat(),
            model=models[row["model_id"]].name,
            record=row["record_id"],
        )

    return list(map(entry, rows))


def _outcome_flag(outcome: Row) -> Message:
    flag = say(
        "turned out to be grade {grade} on {date}", grade=outcome["grade"], date=outcome["date"]
    )
    return say("{text} ({name})", text=flag, name=outcome["note"]) if outcome["note"] else flag


def _sentences(row: Row, lang: str) -> list[str]:
    """A language that came after the record falls back on English."""
    stored: dict[str, list[str]] = json.loads(row["sentences"])
    return stored.get(lang, stored["en"])


def _grade_counts(db: Connection, models: StoredModels) -> list[GradeCount]:
    found: dict[tuple[float, str], GradeCount] = {}
    query = "SELECT model_id, severity, grade, count(*) FROM latest GROUP BY 1, 2, 3"
    for model_id, severity, grade, sites in db.execute(query):
        model = models[model_id]
        for position, colour in enumerate(grade_colours(len(model.grades))):
            own, place = model.grades[position], model.severity(position)
            name = model.grade_names.get(own)
            empty = GradeCount(grade=own, name=name, severity=place, colour=colour, sites=0)
            found.setdefault((place, own), empty)
        found[severity, grade].sites += sites
    return [found[key] for key in sorted(found, reverse=True)]


def _levels(db: Connection) -> list[str]:
    query = "SELECT DISTINCT level FROM latest WHERE level IS NOT NULL ORDER BY level + 0, level"
    return [level for (level,) in db.execute(query)]


def changes(db: Connection, chosen: Filter) -> Changes:
    chosen = chosen.checked(db)
    models = stored_models(db)
    rows = db.execute(
        f"""
        WITH page AS (
            SELECT *, row_number() OVER (
                ORDER BY direction <> 'worse', direction <> 'new', {_WORST_FIRST}
            ) AS place
            FROM latest WHERE {chosen.where} AND {_DIRECTION} IS NOT NULL ORDER BY place {_PAGE}
        )
        SELECT page.*, name, new.action, new_details.inputs, old.model_id AS old_model_id,
            old.action AS old_action, old_details.inputs AS old_inputs
        FROM page JOIN sites ON sites.id = page.site_id JOIN records new ON new.id = page.record_id
        JOIN record_details new_details ON new_details.record_id = new.id
        LEFT JOIN records old ON old.id = previous_id
        LEFT JOIN record_details old_details ON old_details.record_id = old.id ORDER BY place
        """,
        chosen.values,
    )

    def change(row: Row) -> Change:
        old, new = models.get(row["old_model_id"]), models[row["model_id"]]
        inputs = row["old_inputs"], row["inputs"]
        return Change(
            site=row["name"],
            before=old.grades[row["old_action"]] if old else None,
            after=grade_of(row, models),
            direction=row["direction"],
            cause="missing" if row["cause"] == "ground" and only_gaps(*inputs) else row["cause"],
            regraded_before=row["regraded_before"],
            before_date=row["previous_date"],
            date=row["date"],
            level=row["level"],
            factors=moved_factors(row["old_inputs"], old, row["inputs"], new) if old else [],
        )

    counts = db.execute(f"SELECT {_DIRECTION} AS moved, count(*) FROM latest GROUP BY moved")
    return Changes(
        sites=list(map(change, rows)),
        total=chosen.count(db, f"{_DIRECTION} IS NOT NULL"),
        counts={direction: sites for direction, sites in counts if direction},
        levels=_levels(db),
    )


def history(db: Connection, name: str, lang: str) -> History:
    site, models = find_site(db, name), stored_models(db)
    entries = _entries(db, Filter(site_id=site["id"]), models, lang)
    records = site_records(db, site, models, lang)
    decided = db.execute("SELECT id FROM decisions WHERE site_id = ? ORDER BY id", [site["id"]])
    return History(
        site=site["name"],
        entry=entries[0] if entries else None,
        sites=[record for record in records if record.status == "standing"],
        replaced=[record for record in records if record.status != "standing"],
        decisions=[read_decision(db, number, models) for (number,) in decided.fetchall()],
        outcomes=list_outcomes(db, site["id"]),
        cautions=_cautions(db, site["id"]),
    )


def site_records(db: Connection, site: Row, models: StoredModels, lang: str) -> list[Record]:
    rows = db.execute(
        "SELECT records.*, record_details.*, name, "
        "NOT EXISTS (SELECT 1 FROM valid_records v WHERE v.id = records.id) AS withdrawn "
        "FROM records "
        "JOIN record_details ON record_id = records.id JOIN surveys ON surveys.id = survey_id "
        "WHERE site_id = ? ORDER BY date, records.id",
        [site["id"]],
    ).fetchall()
    stands = {row["date"]: row for row in standing([r for r in rows if not r["withdrawn"]])}
    records, before = [], None
    for row in rows:
        model, last = models[row["model_id"]], stands.get(row["date"], row)
        moved: list[MovedFactor] = []
        status: Status = "corrected" if last["model_id"] == model.id else "regraded"
        if row["withdrawn"]:
            status = "withdrawn"
        elif row is last:
            moved = moved_factors(*before, row["inputs"], model) if before else []
            status, before = "standing", (row["inputs"], model)
        flags, reasons = _sentences(row, lang)
        chances = [round(chance, 6) for chance in json.loads(row["probabilities"])]
        record = Record(
            site=site["name"],
            date=row["date"],
            action_grade=grade_of(row, models),
            likely_grade=grade_of(row, models, "likely"),
            probabilities=dict(zip(model.grades, chances, strict=True)),
            reasons=reasons,
            flags=flags,
            factors=input_texts(row["inputs"], model),
            moved=moved,
            model=model.name,
            survey=row["survey_id"],
            table=row["name"],
            status=status,
        )
        records.append(record)
    return records


def surveys(db: Connection) -> list[Survey]:
    rows = db.execute(
        "SELECT s.id, s.name, first_date, last_date, rows, m.name AS model, s.added, withdrawn "
        "FROM surveys s JOIN models m ON m.id = model_id ORDER BY last_date, s.id"
    )
    return [Survey(**row) for row in rows]


def site_map(db: Connection, chosen: Filter) -> Map:
    chosen = chosen.checked(db)
    axes = "y, x" if read_settings(db).swap_xy else "x, y"
    found = db.execute(
        f"SELECT name, {axes}, grade, severity, level, {_DIRECTION} FROM latest JOIN "
        f"(SELECT id AS site_id, name FROM sites) USING (site_id) WHERE {chosen.where} "
        f"AND x IS NOT NULL ORDER BY {_WORST_FIRST}",
        chosen.values,
    )
    found.row_factory = None  # Plain tuples cost the garbage collector nothing.
    rows = found.fetchall()
    site, x, y, grade, severity, level, direction = ([row[j] for row in rows] for j in range(7))
    plan = db.execute("SELECT name, json_extract(drawing, '$.notes') FROM plan").fetchone()
    return Map(
        site=site,
        x=x,
        y=y,
        action_grade=grade,
        severity=severity,
        level=level,
        direction=direction,
        unplaced=chosen.count(db, "x IS NULL"),
        grades=_grade_counts(db, stored_models(db)),
        levels=_levels(db),
        notes=_beside_plan(db, x, y),
        date=_last_date(db),
        plan=plan and plan[0],
        plan_notes=json.loads(plan[1]) if plan else [],
    )


def _beside_plan(db: Connection, x: list[float], y: list[float]) -> list[Message]:
    if not x or not (plan := db.execute("SELECT bounds FROM plan").fetchone()):
        return []
    west, south, east, north = json.loads(plan["bounds"])

    def inside(eastings: list[float], northings: list[float]) -> bool:
        pairs = zip(eastings, northings, strict=True)
        return any(west <= a <= east and south <= b <= north for a, b in pairs)

    if inside(x, y):
        return []
    if inside(y, x):
        return [say("The sites lie outside the plan, but fit it if X and Y are swapped.")]
    return [say("The sites lie outside the plan. Check that both use the same grid and unit.")]
