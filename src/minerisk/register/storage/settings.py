"""What holds for the whole mine."""

import json

from pydantic import BaseModel

from minerisk.register.storage.database import Connection, to_json


class Settings(BaseModel, frozen=True):
    """A column that is None is found by its header. One that is "" is not used."""

    mine: str = ""
    """The mine's name, for the printed worklist."""
    model_id: int | None = None
    """The model that grades a survey, unless another is named."""
    id_columns: list[str] = []
    level_column: str | None = None
    consequence_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None
    swap_xy: bool = False
    """Whether the surveys' X points north, as in China."""
    change: list[str] = []
    """The factors that a treatment may change, as in ``--change``. By default, the preset's."""

    @property
    def place_columns(self) -> tuple[str | None, ...]:
        return self.x_column, self.y_column, self.level_column, self.consequence_column

    def given(self, **changes: object) -> "Settings":
        """A copy with those of the changes that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        return Settings.model_validate(dict(self) | given)


def read_settings(db: Connection) -> Settings:
    return Settings(**{name: json.loads(v) for name, v in db.execute("SELECT * FROM settings")})


def write_settings(db: Connection, settings: Settings) -> None:
    earlier = read_settings(db)
    changed = [(name, to_json(v)) for name, v in settings if v != getattr(earlier, name)]
    db.executemany("REPLACE INTO settings VALUES (?, ?)", changed)
