"""A trained model, and a table that it has graded."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from minerisk.grading.assessment import assess
from minerisk.grading.fitted import FittedGrader
from minerisk.messages import Message, say
from minerisk.tables.export.writer import graded_frame, table_bytes, write_table
from minerisk.tables.reader import open_table
from minerisk.tables.schema.factors import Factor
from minerisk.tables.table import ReadOptions, Source, Table
from minerisk.utils.array_types import Bools, Ints
from minerisk.utils.files import atomic_write, check_output
from minerisk.workflow.inputs.new_sites import NewSites, read_sites
from minerisk.workflow.persistence.codec import Contents, pack
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.results.provenance import provenance
from minerisk.workflow.results.summaries import Provenance, TrainSummary

DECIMALS = 6


@dataclass(eq=False, repr=False)
class Model:
    """Everything needed to grade new sites, with the account of its validation."""

    grader: FittedGrader
    factors: list[Factor]
    preset: Preset | None
    training: TrainSummary
    name: str = "site.model"
    """The file that it was loaded from."""
    file_sha256: str | None = None

    def __repr__(self) -> str:
        return f"<minerisk model: {self.training.method}, grades {' < '.join(self.grades)}>"

    @property
    def summary(self) -> dict[str, Any]:
        """What ``minerisk train --json`` prints."""
        return self.training.plain()

    @property
    def grades(self) -> list[str]:
        """Safest first."""
        return self.grader.grades

    @cached_property
    def sha256(self) -> str:
        return self.file_sha256 or hashlib.sha256(self.to_bytes()).hexdigest()

    @property
    def ranges(self) -> dict[str, tuple[float, float, float]]:
        """The lowest, median and highest value of each numeric factor in training."""
        past = self.grader.domain
        rows = np.column_stack([past.low, self.grader.encoder.typical, past.high]).tolist()
        return {
            factor.name: (low, median, high)
            for factor, (low, median, high) in zip(self.factors, rows, strict=True)
            if not np.isnan(low)
        }

    def to_bytes(self) -> bytes:
        return pack(Contents(self.grader, self.factors, self.preset, self.training))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file. An earlier file stays whole until the new one is complete."""
        check_output(path)
        content = self.to_bytes()
        with atomic_write(path) as file:
            file.write(content)

    def grade(
        self,
        source: Source,
        *,
        reasons: bool = True,
        similar: int = 0,
        lang: str = "en",
        **read_options: Any,
    ) -> pd.DataFrame:
        """The table, every row and column in order, with the graded columns added.

        ``read_options`` are ``sheet``, ``encoding`` and ``decimal``. What reading skipped or
        reinterpreted is listed in the result's ``attrs["notes"]``.
        """
        table = open_table(source, ReadOptions(**read_options))
        graded = self.assess(table, reasons, similar, lang)
        frame = graded.frame
        frame.attrs["notes"] = [note.render(lang) for note in graded.notes]
        keeps_index = isinstance(source, pd.DataFrame) and len(source) == len(frame)
        return frame.set_axis(getattr(source, "index", None)) if keeps_index else frame

    def assess(
        self, table: Table, reasons: bool = True, similar: int = 0, lang: str = "en"
    ) -> "Graded":
        new = read_sites(table, self.factors, self.grader)
        everywhere = [say("the model learned from simulated data")] * self.training.simulated
        added = assess(
            self.grader,
            new.sites,
            new.wording,
            remarks=new.remarks,
            everywhere=[*new.doubts, *everywhere],
            explain=reasons,
            similar=similar,
            lang=lang,
            decimals=DECIMALS,
        )
        return Graded(self, table, added, lang, new)


@dataclass(eq=False, repr=False)
class Graded:
    model: Model
    table: Table
    added: pd.DataFrame
    """The columns that grading adds."""
    lang: str
    _new: NewSites = field(repr=False)
    options: dict[str, object] = field(default_factory=dict)
    """The options that the command which repeats this grading needs."""

    @property
    def inputs(self) -> list[str]:
        """The headers that were read as the model's factors."""
        return list(self._new.matched.headers.values())

    @property
    def values(self) -> pd.DataFrame:
        """The model's factors, as they were read."""
        return self._new.matched.values

    @property
    def faults(self) -> Bools:
        return self._new.faults

    @property
    def legal_grades(self) -> Ints:
        return self.model.grader.legal_grades(self._new.sites)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return graded_frame(self.table, self.added)

    @property
    def notes(self) -> list[Message]:
        """Whatever reading skipped or reinterpreted."""
        return [*self.table.notes, *self._new.matched.notes]

    @property
    def provenance(self) -> Provenance:
        job = f"grade {self.model.name}"
        return provenance(job, self.table.name, self.table.sha256, self.options)

    def to_bytes(self, suffix: str) -> bytes:
        return table_bytes(self.frame, suffix, self.model.grades, self._about())

    def save(self, path: str | PathLike[str]) -> None:
        write_table(path, self.frame, self.model.grades, self._about())

    def _about(self) -> list[tuple[str, str]]:
        training = self.model.training
        rows: list[tuple[Message, Message | str | None]] = [
            (say("Model SHA-256"), self.model.sha256),
            (say("Trained on"), training.provenance.date),
            (say("Past sites"), f"{training.provenance.table} ({training.rows})"),
            (say("Method"), training.method),
            (say("Grades"), training.grade_order),
            (say("Validation"), training.validation),
            *((say("Verdict"), line) for line in training.verdict),
            *((say("Caution"), line) for line in training.cautions),
            *((say("Reading"), line) for line in self.notes),
        ]
        if training.simulated:
            rows.insert(0, (say("Caution"), say("the model learned from simulated data")))
        return [
            (name.render(self.lang), text.render(self.lang) if isinstance(text, Message) else text)
            for name, text in rows
            if text
        ]
