"""A table that a model has graded."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from minerisk.audit.roles import Roles, find_roles
from minerisk.grading.assessment import Assessment
from minerisk.grading.safety.flags import DoubtfulCell
from minerisk.messages import InputError, Message, say
from minerisk.tables.export.writer import Style, graded_frame, table_bytes, write_table
from minerisk.tables.schema.matching import Matched
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats
from minerisk.utils.own_output import is_own_output
from minerisk.workflow.results.provenance import provenance
from minerisk.workflow.results.summaries import GradeSummary, Provenance

if TYPE_CHECKING:
    from minerisk.workflow.model import Model

DECIMALS = 6
SUMMARY_KEY = "grading"
"""Where the ``attrs`` of a graded DataFrame hold its summary, as JSON."""


@dataclass(eq=False, repr=False, kw_only=True)
class Graded(Assessment):
    """An assessment, with the model and the table that it came from."""

    command: ClassVar[str] = "grade"

    model: "Model"
    table: Table
    matched: Matched
    sites: Floats
    """The factors as the model read them: a row for each site."""
    doubtful_cells: list[DoubtfulCell]
    options: dict[str, object] = field(default_factory=dict)
    """The options that the command which repeats this grading needs."""

    @property
    def inputs(self) -> list[str]:
        """The headers that were read as the model's factors."""
        return list(self.matched.headers.values())

    @cached_property
    def roles(self) -> Roles:
        """The columns that name each site, and that give each row's time."""
        return find_roles(self.table, taken=[*self.inputs, self.model.training.target or ""])

    @property
    def notes(self) -> list[Message]:
        """Whatever reading skipped or reinterpreted."""
        return [*self.table.notes, *self.matched.notes]

    @property
    def summary(self) -> GradeSummary:
        job, table = f"{self.command} {self.model.name}", self.table
        return GradeSummary(
            rows=len(self),
            not_names=[*self.inputs, *table.hidden_columns, self.model.training.target or ""],
            notes=self.notes,
            cautions=self.cautions,
            provenance=provenance(job, table.name, table.file_sha256 or "", self.options),
            training=self.model.training.model_copy(update={"structure": None}),
            model_sha256=self.model.sha256,
            factors=self.model.factors if self.model.training.rules else [],
        )

    def columns(self, lang: str = "en", decimals: int | None = DECIMALS) -> pd.DataFrame:
        return super().columns(lang, decimals)

    def frame(self, lang: str = "en") -> pd.DataFrame:
        """The table's own columns, then the graded ones."""
        return graded_frame(self.table, self.columns(lang))

    def to_bytes(self, suffix: str, lang: str = "en") -> bytes:
        return table_bytes(self.frame(lang), suffix, self._style(lang))

    def save(self, path: str | PathLike[str], lang: str = "en", *, force: bool = False) -> None:
        is_own = partial(is_earlier_grading, self.model.training.provenance, self.command)
        write_table(
            path, self.frame(lang), self._style(lang), None if force else is_own, self.command
        )

    def _style(self, lang: str) -> Style:
        return Style(self.model.grades, self._about(lang), self.table, lang)

    def _about(self, lang: str) -> list[tuple[str, str]]:
        training = self.model.training
        rows: list[tuple[Message, Message | str | None]] = [
            *((say("Caution"), line) for line in self.cautions),
            (say("Model SHA-256"), self.model.sha256),
            (say("Trained on"), training.provenance.date),
            (say("Past sites"), f"{training.provenance.table} ({training.rows})"),
            (say("Method"), training.method),
            (say("Grades"), training.grade_order),
            (say("Validation"), training.validation),
            *((say("Verdict"), line) for line in training.current_verdict),
            *((say("Caution"), line) for line in training.cautions),
            *((say("Reading"), line) for line in self.notes),
        ]
        return [
            (name.render(lang), text.render(lang) if isinstance(text, Message) else text)
            for name, text in rows
            if text
        ]


def is_earlier_grading(training: Provenance, command: str, path: Path) -> bool:
    """Whether graded sites may replace this file.

    A graded table may later be trained on. It is then known by its contents or, since rows may
    have been added, by its name.
    """
    with path.open("rb") as file:
        same_name = path.name.casefold() == PureWindowsPath(training.table).name.casefold()
        if same_name or hashlib.file_digest(file, "sha256").hexdigest() == training.sha256:
            raise InputError(
                "{path} is the table that the model was trained on, or has its name. Give another "
                "name, or add --force to replace it.",
                path=path,
            )
    return is_own_output(path, "grade", command)
