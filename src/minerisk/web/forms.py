"""The form that says what a table of past sites means, and what the table looks like under it."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from minerisk.messages import InputError, Message
from minerisk.tables.reader import open_table
from minerisk.tables.schema.grades import read_grades
from minerisk.tables.table import ReadOptions, Table, Upload
from minerisk.utils.text import shown
from minerisk.workflow.inspection import inspect
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.results.summaries import TableSummary

_PREVIEW_ROWS = 5


class ReadForm(BaseModel):
    sheet: str = ""
    encoding: str = ""
    decimal: str = ""

    def read_options(self) -> ReadOptions:
        return ReadOptions(self.sheet or None, self.encoding or None, self.decimal or None)


class TrainingForm(ReadForm):
    """Fields hold what was typed, so that a mistake can be shown again beside its message."""

    # A preset may also be a path, which a browser must not be able to name.
    preset: str = Field(default="", pattern=f"^({'|'.join(BUILT_IN)}|)$")
    target: str = ""
    grades: list[str] = []
    confirmed: bool = False
    """Whether the user has said that ``grades`` runs from safest to most dangerous."""
    uses: dict[str, Literal["keep", "ignore"]] = {}
    group: str = ""
    time_ordered: bool = False
    method: str = "auto"
    miss_percent: str = "10"
    seed: str = "0"

    def following(self, earlier: Self) -> Self:
        """These choices, less those that a change since ``earlier`` has made meaningless."""
        stale: set[str] = set()
        if self.read_options() != earlier.read_options():
            stale = {"target", "grades", "confirmed", "uses", "group"}
        elif (self.preset, self.target) != (earlier.preset, earlier.target):
            stale = {"grades", "confirmed"}
        return self.model_validate(self.model_dump(exclude=stale))

    def table_options(self) -> dict[str, Any]:
        uses = {name: use for name, use in self.uses.items() if name != self.target}
        return vars(self.read_options()) | {
            "preset": self.preset or None,
            "target": self.target or None,
            "grades": self.grades if self.confirmed else None,
            "keep": [name for name, use in uses.items() if use == "keep"],
            "ignore": [name for name, use in uses.items() if use == "ignore"],
            "group": self.group or None,
            "time_ordered": self.time_ordered,
        }

    def training_options(self) -> dict[str, Any]:
        if not self.confirmed:
            raise InputError("Choose the grade column, order its grades, and confirm the order.")
        try:
            miss_rate, seed = float(self.miss_percent) / 100, int(self.seed)
        except ValueError:
            raise InputError("The miss rate must be a number, and the seed a whole one.") from None
        return self.table_options() | {"method": self.method, "miss_rate": miss_rate, "seed": seed}


@dataclass
class Setup:
    """As much as could be made of a table, and what stopped each further step."""

    headers: list[str] = field(default_factory=list)
    preview: list[tuple[int, list[str]]] = field(default_factory=list)
    rows: int = 0
    grades: list[str] = field(default_factory=list)
    summary: TableSummary | None = None
    errors: dict[str, Message] = field(default_factory=dict)
    """By step: "file", "grades" or "columns"."""


def set_up(upload: Upload, choices: TrainingForm) -> Setup:
    setup, step = Setup(), "file"
    try:
        table = open_table(upload, choices.read_options())
        setup.headers, setup.rows, setup.preview = table.headers, len(table), _preview(table)
        step = "grades"
        if choices.target:
            setup.grades = read_grades(table, choices.target).labels
        step = "grades" if choices.preset else "columns"
        setup.summary = inspect(upload, **choices.table_options())
        setup.grades = list(setup.summary.grade_counts)
    except InputError as error:
        setup.errors[step] = error.message
    setup.grades = choices.grades or setup.grades
    return setup


def _preview(table: Table) -> list[tuple[int, list[str]]]:
    cells = table.cells[:_PREVIEW_ROWS].astype(object).map(shown, digits=8, length=30)
    rows = cells.assign(**dict.fromkeys(table.hidden_columns, "…")).to_numpy().tolist()
    return list(zip(table.row_numbers[:_PREVIEW_ROWS].tolist(), rows, strict=True))
