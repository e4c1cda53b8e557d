"""The models that a register holds."""

import json
import os
from functools import lru_cache
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from pydantic import Field

from minerisk.evaluation.results import Rate
from minerisk.messages import InputError, Message
from minerisk.register.storage.database import Connection, Database, insert, now
from minerisk.register.storage.settings import read_settings
from minerisk.tables.table import Upload
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.load import load_site_model
from minerisk.workflow.results.summaries import Summary

ModelSource: TypeAlias = Model | int | str | os.PathLike[str]
"""A model, its file, or its ID or name in the register."""


class StoredModel(Summary):
    """What is known of a model without opening it."""

    id: int = 0
    name: str = ""
    sha256: str = ""
    added: str = ""
    table_id: int | None = None
    """The stored table that it learned from."""
    in_use: bool = False
    trained: str
    method: str
    rows: int
    accuracy: Rate | None
    missed: Rate | None
    over_graded: Rate | None = None
    trust: str
    headline: Message
    simulated: bool
    grades: list[str]
    grade_names: dict[str, Message]
    grade_spellings: dict[str, str] = Field(default_factory=dict)
    factors: list[tuple[str, str | None]]
    """The name and unit of each, in the order of a record's inputs."""

    def severity(self, position: int) -> float:
        """A grade's place from 0 to 1, by which sites of models with other grades are ordered."""
        return position / max(len(self.grades) - 1, 1)


def stored_models(db: Connection) -> dict[int, StoredModel]:
    in_use = read_settings(db).model_id
    rows = db.execute("SELECT id, name, sha256, added, table_id, description FROM models")
    return {
        row["id"]: StoredModel(**row, **json.loads(row["description"]), in_use=row["id"] == in_use)
        for row in rows
    }


def store_model(
    db: Connection, model: Model, name: str | None = None, table_id: int | None = None
) -> int:
    """A model that is already there keeps its ID and its name."""
    if known := db.execute("SELECT id FROM models WHERE sha256 = ?", [model.sha256]).fetchone():
        return int(known["id"])
    training = model.training
    description = StoredModel(
        trained=training.provenance.date,
        method=training.method,
        rows=training.rows,
        accuracy=training.accuracy,
        missed=training.scores.action.missed if training.scores else None,
        over_graded=training.scores.action.over_graded if training.scores else None,
        trust=training.trust.level,
        headline=training.trust.headline,
        simulated=training.simulated,
        grades=model.grades,
        grade_names=training.grade_names,
        grade_spellings=model.grade_spellings,
        factors=[(factor.name, factor.unit) for factor in model.factors],
    )
    return insert(
        db,
        "models",
        name=_unused_name(db, name or PureWindowsPath(model.name).name.removesuffix(".model")),
        sha256=model.sha256,
        added=now(),
        table_id=table_id,
        description=json.dumps(description.model_dump(exclude_unset=True)),
        data=model.to_bytes(),
    )


def open_model(db: Connection, which: int | str | None) -> Model:
    """By ID or name; None is the model in use."""
    row = db.execute("SELECT name, sha256, data FROM models WHERE id = ?", [_find(db, which)])
    return _loaded(*row.fetchone())


@lru_cache(maxsize=4)
def _loaded(name: str, sha256: str, data: bytes) -> Model:
    model = load_site_model(Upload(f"{name}.model", data))
    model.file_sha256 = sha256
    return model


def _find(db: Connection, which: int | str | None) -> int:
    wanted = read_settings(db).model_id if which is None else which
    if wanted is None:
        raise _no_model()
    names = dict(db.execute("SELECT id, name FROM models").fetchall())
    for number, name in names.items():
        if wanted in (number, name):
            return int(number)
    raise InputError(
        "There is no model '{name}', as a file or in the register. It holds: {known}.",
        name=wanted,
        known=", ".join(names.values()) or "-",
    )


def _no_model() -> InputError:
    return InputError("The register has no model in use yet. Name one with --model.")


def _unused_name(db: Connection, wanted: str, own_id: int | None = None) -> str:
    others = db.execute("SELECT name FROM models WHERE id IS NOT ?", [own_id])
    taken, wanted = {name.casefold() for (name,) in others}, wanted.strip() or "model"
    names = (wanted if n == 1 else f"{wanted} ({n})" for n in count(1))
    return next(name for name in names if name.casefold() not in taken)


class Models:
    """``register.models``. A name that is taken gets a number, as in "goaf (2)"."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, model: Model, name: str | None = None, table_id: int | None = None
    ) -> StoredModel:
        """Keep a model. No grade changes until it is adopted, or grades a survey."""
        with self._database.writing() as db:
            model_id = store_model(db, model, name, table_id)
            return stored_models(db)[model_id]

    def all(self) -> list[StoredModel]:
        """Newest first."""
        with self._database.reading() as db:
            return sorted(stored_models(db).values(), key=lambda model: -model.id)

    def get(self, which: int | str | None = None) -> StoredModel:
        with self._database.reading() as db:
            return stored_models(db)[_find(db, which)]

    def open(self, source: ModelSource | None = None) -> Model:
        """The model itself; by default the one in use. A file goes before a stored name."""
        if isinstance(source, Model):
            return source
        if isinstance(source, os.PathLike) or (
            isinstance(source, str) and (Path(source).is_file() or not self._database.exists)
        ):
            return load_site_model(source)
        if not self._database.exists:
            raise _no_model()
        with self._database.reading() as db:
            return open_model(db, source)

    def rename(self, which: int | str, name: str) -> StoredModel:
        with self._database.writing(create=False) as db:
            model_id = _find(db, which)
            name = _unused_name(db, name, model_id)
            db.execute("UPDATE models SET name = ? WHERE id = ?", [name, model_id])
            return stored_models(db)[model_id]

    def remove(self, which: int | str) -> None:
        """Only a model that has graded no survey can be removed."""
        with self._database.writing(create=False) as db:
            model = stored_models(db)[_find(db, which)]
            graded = db.execute("SELECT 1 FROM cautions WHERE model_id = ?", [model.id]).fetchone()
            if graded or model.in_use:
                raise InputError(
                    "The model '{name}' is in use or has graded a survey, so it is kept.",
                    name=model.name,
                )
            db.execute("DELETE FROM models WHERE id = ?", [model.id])
