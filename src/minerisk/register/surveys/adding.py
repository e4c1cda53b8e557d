"""Adding and withdrawing surveys."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Literal

from minerisk.messages import InputError, Message, say
from minerisk.register.entries import Added
from minerisk.register.storage.database import Connection, Database, insert, now, to_json
from minerisk.register.storage.models import open_model, store_model
from minerisk.register.storage.settings import Settings, read_settings, write_settings
from minerisk.register.surveys import reading
from minerisk.register.surveys.latest import refresh
from minerisk.register.surveys.reading import Day, Place
from minerisk.register.surveys.records import Records, Visit, stored_table
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.schema.header_matching import match_headers
from minerisk.tables.table import Table
from minerisk.workflow.model import Model

_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
_Kind = Literal["added", "corrected", "regraded", "unchanged"]


class SimilarIds(InputError):
    """A survey has an ID such as 12, and lacks a known site such as 0012."""


@dataclass(frozen=True)
class SurveyOptions:
    """The options of ``Register.add`` that say what a survey's columns mean."""

    id: str | Sequence[str] | None
    date: Day | None
    level: str | None
    consequence: str | None
    similar_ids: str | None
    model_named: bool
    x: str | None = None
    y: str | None = None

    def applied_to(self, settings: Settings, table: Table) -> Settings:
        """The settings, with the columns that are named here."""
        reading.check_coordinates(self.x, self.y)
        named = {name: getattr(self, name) for name in Place._fields}
        return settings.given(**{f"{k}_column": h and table.find(h) for k, h in named.items()})


def add_survey(database: Database, table: Table, model: Model, options: SurveyOptions) -> Added:
    """All that can be refused without the file is refused first, so that none is created."""
    if options.similar_ids not in (None, "same", "different"):
        raise InputError("--similar-ids takes same or different.")
    if not len(table):
        raise InputError("{name} has a header but no rows under it.", name=table.name)
    usual: list[str] = []
    if database.exists:
        with database.reading() as db:
            usual = read_settings(db).id_columns
    taken = taken_columns(table, model)
    columns = reading.id_columns(table, options.id, usual, taken)
    names = reading.read_ids(table, columns)
    dates = reading.read_dates(table, options.date, taken)
    keys = list(map(reading.site_key, names))
    reading.refuse_repeats(table, names, keys, dates)
    options.applied_to(Settings(), table)
    graded = model.assess(table)
    records, cells = Records(graded), reading.pack_table(table)
    fingerprint = hashlib.sha256(cells + to_json([keys, dates]).encode()).hexdigest()

    with database.writing() as db:
        settings = options.applied_to(read_settings(db), table)
        apply_settings(db, settings)
        places, place_notes = reading.read_places(table, settings, taken)
        keys = _settle_similar(db, table, names, keys, options.similar_ids)
        reading.refuse_repeats(table, names, keys, dates)
        kinds = _compare(db, keys, dates, places, records, model if options.model_named else None)
        counts = Counter(kinds)
        if counts["unchanged"] == len(table) or (
            not counts["added"] and _was_added(db, fingerprint, model, options.model_named)
        ):
            notes = _nothing_new(counts["unchanged"] < len(table))
            return Added(survey=None, unchanged=len(table), notes=notes, cautions=records.cautions)

        model_id = store_model(db, model)
        newest = db.execute("SELECT ifnull(max(date), '') FROM latest").fetchone()[0]
        in_use = model_id if max(dates) >= newest else None
        write_settings(db, settings.given(id_columns=columns, model_id=in_use))
        survey_id = insert(
            db,
            "surveys",
            name=PureWindowsPath(table.name).name,
            added=now(),
            first_date=min(dates),
            last_date=max(dates),
            rows=len(table),
            model_id=model_id,
            fingerprint=fingerprint,
            cells=cells,
        )
        known = _known_keys(db)
        new_sites = {key: name for key, name in zip(keys, names, strict=True) if key not in known}
        db.executemany(
            "INSERT INTO sites (key, name) VALUES (?, ?) "
            "ON CONFLICT (key) DO UPDATE SET name = excluded.name",
            new_sites.items(),
        )
        site_ids = dict(db.execute("SELECT key, id FROM sites").fetchall())
        visits = [
            Visit(site_ids[keys[row]], dates[row], row, places[row])
            for row, kind in enumerate(kinds)
            if kind != "unchanged"
        ]
        records.store(db, survey_id, model_id, visits)
        db.executemany(
            "INSERT INTO repeats SELECT survey_id, position, ? FROM valid_records "
            "WHERE site_id = ? AND date = ? ORDER BY id DESC LIMIT 1",
            (
                (survey_id, site_ids[keys[row]], dates[row])
                for row, kind in enumerate(kinds)
                if kind == "unchanged"
            ),
        )
        refresh(db, (visit.site_id for visit in visits))
        notes = [*graded.notes, *place_notes, *reading.future_date(max(dates))]
        if known and known.isdisjoint(keys) and columns != usual:
            message = say(
                "None of these sites was in the register. If they should be, withdraw survey "
                "{number} and check its ID column, '{column}'.",
                number=survey_id,
                column=columns[-1],
            )
            notes.append(message)
        if in_use and settings.model_id not in (None, in_use):
            message = say(
                "This survey's model is now the one in use. Other sites keep their grades; "
                "`minerisk register adopt` shows what it would make of them."
            )
            notes.append(message)
        return Added(
            survey=survey_id,
            new_sites=len(new_sites),
            notes=notes,
            cautions=records.cautions,
            **{str(kind): count for kind, count in counts.items()},
        )


def taken_columns(table: Table, model: Model) -> list[str]:
    return [*match_headers(table, model.factors).values(), model.training.target or ""]


def _known_keys(db: Connection) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM latest")}


def _settle_similar(
    db: Connection, table: Table, names: list[str], keys: list[str], answer: str | None
) -> list[str]:
    """Excel drops leading zeros. Taken as a new site, 12 would hide what happened to 0012."""
    known, absent = _known_keys(db), dict[str, list[str]]()
    for key in sorted(known.difference(keys)):
        absent.setdefault(_LEADING_ZEROS.sub("", key), []).append(key)
    similar = {
        row: found
        for row, key in enumerate(keys)
        if key not in known and (found := absent.get(_LEADING_ZEROS.sub("", key)))
    }
    if not similar or answer == "different":
        return keys
    if answer == "same" and all(len(found) == 1 for found in similar.values()):
        return [similar.get(row, [key])[0] for row, key in enumerate(keys)]
    spelled = dict(db.execute("SELECT key, name FROM sites").fetchall())
    pairs = (
        f"'{names[row]}' ({table.row_number(row)}) ≈ '{', '.join(map(spelled.__getitem__, found))}'"
        for row, found in similar.items()
    )
    message = say(
        "{table}: these IDs differ only in leading zeros from sites of the register that the "
        "table lacks: {pairs}. Excel may have dropped the zeros. Correct the IDs, or give "
        "--similar-ids same or --similar-ids different. Nothing was stored.",
        table=table.name,
        pairs=listed(pairs),
    )
    raise SimilarIds("{name}", name=message)


def _compare(
    db: Connection,
    keys: list[str],
    dates: list[str],
    places: list[Place],
    records: Records,
    named: Model | None,
) -> list[_Kind]:
    """Each row against the record that stands for its site and date."""
    query = (
        "SELECT sha256, inputs, x, y, level, consequence FROM valid_records r "
        "JOIN record_details ON record_id = r.id JOIN models ON models.id = model_id "
        "WHERE site_id = (SELECT id FROM sites WHERE key = ?) AND date = ? "
        "ORDER BY r.id DESC LIMIT 1"
    )

    def kind(key: str, date: str, inputs: str, place: Place) -> _Kind:
        if not (old := db.execute(query, [key, date]).fetchone()):
            return "added"
        if named and old["sha256"] != named.sha256:
            return "regraded"
        return "unchanged" if old[1:] == (inputs, *place) else "corrected"

    return list(map(kind, keys, dates, records.inputs, places))


def _was_added(db: Connection, fingerprint: str, model: Model, by_this_model: bool) -> bool:
    query = (
        "SELECT 1 FROM surveys JOIN models ON models.id = model_id "
        "WHERE fingerprint = ? AND withdrawn IS NULL AND (sha256 = ? OR NOT ?)"
    )
    return bool(db.execute(query, [fingerprint, model.sha256, by_this_model]).fetchone())


def _nothing_new(replaced: bool) -> list[Message]:
    later = say("It has since been corrected or regraded, and the later records stand.")
    return [
        say("The register already holds this survey. Nothing was changed."),
        *[later] * replaced,
    ]


def withdraw_survey(db: Connection, survey_id: int) -> None:
    query = "UPDATE surveys SET withdrawn = ifnull(withdrawn, ?) WHERE id = ?"
    if not db.execute(query, [now(), survey_id]).rowcount:
        raise InputError("The register has no survey {number}.", number=survey_id)
    sites = db.execute(
        "SELECT site_id FROM records WHERE survey_id = :id OR (survey_id, position) IN "
        "(SELECT survey_id, position FROM repeats WHERE later_id = :id)",
        {"id": survey_id},
    ).fetchall()
    refresh(db, (site_id for (site_id,) in sites))


def apply_settings(db: Connection, settings: Settings) -> None:
    """Store settings. If they name other columns, read every survey's places again."""
    earlier = read_settings(db)
    write_settings(db, settings)
    if settings.place_columns == earlier.place_columns:
        return
    for survey_id, model_id in db.execute("SELECT id, model_id FROM surveys").fetchall():
        table = stored_table(db, survey_id)
        places, _ = reading.read_places(
            table, settings, taken_columns(table, open_model(db, model_id))
        )
        own = db.execute("SELECT id, position FROM records WHERE survey_id = ?", [survey_id])
        db.executemany(
            "UPDATE records SET x = ?, y = ?, level = ?, consequence = ? WHERE id = ?",
            [(*places[position], record_id) for record_id, position in own],
        )
    refresh(db, (site_id for (site_id,) in db.execute("SELECT id FROM sites").fetchall()))


def refuse_unknown_columns(db: Connection, names: Sequence[str]) -> None:
    """Each must be in some survey. The newest is tried first, and gives the message."""
    surveys = [number for (number,) in db.execute("SELECT id FROM surveys ORDER BY id DESC")]
    for name in names:
        refusals = []
        for survey_id in surveys:
            try:
                stored_table(db, survey_id).find(name)
                break
            except InputError as refusal:
                refusals.append(refusal)
        if surveys and len(refusals) == len(surveys):
            raise refusals[0]
