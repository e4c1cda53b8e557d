"""Uploaded tables with their choices, the user's own presets, and the results of other jobs."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Json

from minerisk.register.storage.database import Connection, Database, insert, not_held, now, to_json
from minerisk.tables.table import Upload
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.presets.preset import Preset, load_preset

_RESULT = "id, kind, name, added, model_id, table_id, figures"


class StoredTable(BaseModel):
    id: int
    name: str
    kind: str
    """What the table is for, in the caller's words, such as "training" or "survey"."""
    added: str
    choices: Json[dict[str, Any]]
    """How to read it and train on it, as far as that has been chosen."""


class StoredPreset(BaseModel):
    name: str
    saved: str
    text: str


class StoredResult(BaseModel):
    id: int
    kind: str
    """Such as "grade", "compare" or "check"."""
    name: str
    added: str
    model_id: int | None
    table_id: int | None
    figures: Json[dict[str, Any]]
    """The little that a list of results shows."""


def _one(db: Connection, query: str, key: int | str) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute(query, [key]).fetchone()
    if row is None:
        raise not_held()
    return row


class Tables:
    """``register.tables``. Each upload has choices of its own, even if its file is the same."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, upload: Upload, kind: str = "training", choices: Mapping[str, Any] | None = None
    ) -> StoredTable:
        with self._database.writing() as db:
            chosen = to_json(dict(choices or {}))
            added = insert(db, "tables", name=upload.name, kind=kind, added=now(), choices=chosen)
            insert(db, "table_files", table_id=added, data=upload.data)
            return self._get(db, added)

    def all(self, kind: str | None = None) -> list[StoredTable]:
        """Newest first."""
        with self._database.reading() as db:
            query = "SELECT * FROM tables WHERE kind = ifnull(?, kind) ORDER BY id DESC"
            return [StoredTable(**row) for row in db.execute(query, [kind])]

    def get(self, table_id: int) -> StoredTable:
        with self._database.reading() as db:
            return self._get(db, table_id)

    def open(self, table_id: int) -> Upload:
        """The file as it was uploaded."""
        query = "SELECT name, data FROM tables JOIN table_files ON table_id = id WHERE id = ?"
        with self._database.reading() as db:
            return Upload(*_one(db, query, table_id))

    def choose(self, table_id: int, /, **choices: Any) -> StoredTable:
        """Save these choices, which are JSON values, and keep the others."""
        with self._database.writing(create=False) as db:
            merged = json.dumps(self._get(db, table_id).choices | choices)
            db.execute("UPDATE tables SET choices = ? WHERE id = ?", [merged, table_id])
            return self._get(db, table_id)

    def remove(self, table_id: int) -> None:
        """Models and results that came from it stay."""
        with self._database.writing(create=False) as db:
            db.execute("DELETE FROM tables WHERE id = ?", [table_id])

    def _get(self, db: Connection, table_id: int) -> StoredTable:
        return StoredTable(**_one(db, "SELECT * FROM tables WHERE id = ?", table_id))


class Presets:
    """``register.presets``. Each is known by the name in its own text."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, upload: Upload) -> StoredPreset:
        """Check a preset and keep it, in place of any earlier one of its name."""
        name = load_preset(upload).name
        # An edited copy often keeps the built-in preset's name, and must not pass for it.
        name += " (2)" * (name.casefold() in BUILT_IN)
        stored = StoredPreset(name=name, saved=now(), text=upload.data.decode("utf-8-sig"))
        with self._database.writing() as db:
            db.execute("REPLACE INTO presets VALUES (:name, :saved, :text)", dict(stored))
        return stored

    def all(self) -> list[StoredPreset]:
        with self._database.reading() as db:
            return [StoredPreset(**r) for r in db.execute("SELECT * FROM presets ORDER BY name")]

    def open(self, name: str) -> Preset:
        """The preset, which `train`, `inspect` and `compare` take as their ``preset``."""
        with self._database.reading() as db:
            text = _one(db, "SELECT text FROM presets WHERE name = ?", name)["text"]
        return load_preset(Upload(name, text.encode()))

    def remove(self, name: str) -> None:
        with self._database.writing(create=False) as db:
            db.execute("DELETE FROM presets WHERE name = ?", [name])


class Results:
    """``register.results``: gradings, comparisons and checks, to be listed after a restart."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        kind: str,
        name: str,
        data: bytes = b"",
        *,
        figures: Mapping[str, Any] | None = None,
        model_id: int | None = None,
        table_id: int | None = None,
    ) -> StoredResult:
        """``data`` is the whole result, such as a summary's ``model_dump_json()``."""
        with self._database.writing() as db:
            links = {"model_id": model_id, "table_id": table_id}
            content = {"figures": to_json(dict(figures or {})), "data": data}
            added = insert(db, "results", kind=kind, name=name, added=now(), **links, **content)
            return self._get(db, added)

    def all(self, kind: str | None = None) -> list[StoredResult]:
        """Newest first."""
        query = f"SELECT {_RESULT} FROM results WHERE kind = ifnull(?, kind) ORDER BY id DESC"
        with self._database.reading() as db:
            return [StoredResult(**row) for row in db.execute(query, [kind])]

    def get(self, result_id: int) -> StoredResult:
        with self._database.reading() as db:
            return self._get(db, result_id)

    def open(self, result_id: int) -> bytes:
        with self._database.reading() as db:
            return bytes(_one(db, "SELECT data FROM results WHERE id = ?", result_id)["data"])

    def update(
        self,
        result_id: int,
        *,
        figures: Mapping[str, Any] | None = None,
        data: bytes | None = None,
        model_id: int | None = None,
    ) -> StoredResult:
        """Change what is given. Figures are merged into the earlier ones."""
        with self._database.writing(create=False) as db:
            merged = to_json(self._get(db, result_id).figures | dict(figures or {}))
            db.execute(
                "UPDATE results SET figures = ?, data = ifnull(?, data), "
                "model_id = ifnull(?, model_id) WHERE id = ?",
                [merged, data, model_id, result_id],
            )
            return self._get(db, result_id)

    def remove(self, result_id: int) -> None:
        with self._database.writing(create=False) as db:
            db.execute("DELETE FROM results WHERE id = ?", [result_id])

    def _get(self, db: Connection, result_id: int) -> StoredResult:
        return StoredResult(**_one(db, f"SELECT {_RESULT} FROM results WHERE id = ?", result_id))


class AppState:
    """``register.app_state``: JSON values that the app keeps for itself. No export holds them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str, default: Any = None) -> Any:
        with self._database.reading() as db:
            row = db.execute("SELECT value FROM app_state WHERE name = ?", [name]).fetchone()
        return json.loads(row["value"]) if row else default

    def set(self, name: str, value: Any) -> None:
        """None removes it."""
        with self._database.writing() as db:
            db.execute("DELETE FROM app_state WHERE name = ?", [name])
            if value is not None:
                insert(db, "app_state", name=name, value=json.dumps(value))
