"""A trained model, and the one way to grade with it."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from minerisk.grading.assessment import assess
from minerisk.grading.fitted import FittedGrader
from minerisk.messages import say
from minerisk.tables.reader import open_table
from minerisk.tables.schema.factors import Factor
from minerisk.tables.table import ReadOptions, Source, Table
from minerisk.utils.files import atomic_write
from minerisk.workflow.graded import SUMMARY_KEY, Graded
from minerisk.workflow.inputs.new_sites import read_sites
from minerisk.workflow.persistence.codec import Contents, is_model_file, pack
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.results.summaries import Summary, TrainSummary

if TYPE_CHECKING:
    from minerisk.workflow.treatment.changeable import Changes, Costs


@dataclass(eq=False, repr=False, kw_only=True)
class SavedModel(ABC):
    """What every kind of model can do with its file."""

    training: Summary
    name: str = "site.model"
    """The file that it was loaded from."""
    file_sha256: str | None = None

    @property
    def summary(self) -> dict[str, Any]:
        """What ``minerisk train --json`` or ``minerisk forecast --json`` prints."""
        return self.training.plain()

    def _repr_html_(self) -> str:
        return self.training._repr_html_()

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The content of the model file."""

    @cached_property
    def sha256(self) -> str:
        return self.file_sha256 or hashlib.sha256(self.to_bytes()).hexdigest()

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model file. An earlier model stays whole until the new one is complete.

        Parameters
        ----------
        path : path
            The file to write.
        force : bool, default=False
            Whether to replace a file that is not a minerisk model.

        Examples
        --------
        >>> minerisk.load("minerisk-demo/goaf.model").save("copy.model")
        """
        with atomic_write(path, None if force else is_model_file) as file:
            file.write(self.to_bytes())


@dataclass(eq=False, repr=False)
class Model(SavedModel):
    """Everything needed to grade new sites, with the account of its validation."""

    grader: FittedGrader
    factors: list[Factor]
    preset: Preset | None
    training: TrainSummary = field(kw_only=True)

    def __repr__(self) -> str:
        return f"<minerisk model: {self.training.method}, grades {' < '.join(self.grades)}>"

    @property
    def grades(self) -> list[str]:
        """Safest first."""
        return self.grader.grades

    @property
    def grade_spellings(self) -> dict[str, str]:
        """The label that each of the preset's words for a grade stands for."""
        if not self.preset or len(self.preset.grades) != len(self.grades):
            return {}
        return {
            word: label
            for label, grade in zip(self.grades, self.preset.grades, strict=True)
            for word in (*self.preset.words(grade.name).translations.values(), *grade.other_names())
        }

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

    def grade(
        self,
        source: Source,
        *,
        reasons: bool = True,
        similar: int = 0,
        lang: str = "en",
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """Grade new sites.

        Parameters
        ----------
        source : path or DataFrame
            The sites, with a column for each of the model's factors.
        reasons : bool, default=True
            Whether to fill the ``reasons`` column, which costs a prediction for each factor.
        similar : int, default=0
            How many of the most similar past cases to name.
        lang : {"en", "zh"}, default="en"
            The language of flags, reasons and cautions.
        sheet, encoding, decimal : str, optional
            As in `read_table`.

        Returns
        -------
        DataFrame
            Every row and column in order, with the graded columns added. What reading skipped or
            reinterpreted is listed in its ``attrs["notes"]``.

        Examples
        --------
        >>> model = minerisk.load("minerisk-demo/goaf.model")
        >>> graded = model.grade("minerisk-demo/goaf-new.csv")
        >>> worst = graded[graded["action_grade"] == "3"]
        """
        reading = ReadOptions(sheet, encoding, decimal)
        graded = self.assess(open_table(source, reading), reasons=reasons, similar=similar)
        graded.options = vars(reading) | {"similar": similar or None}
        return _frame(graded, source, lang)

    def treat(
        self,
        source: Source,
        change: "Changes" = None,
        to: object = None,
        *,
        costs: "Costs" = None,
        lang: str = "en",
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """Find the least change that lowers each site's action grade. It is no design.

        Parameters
        ----------
        source : path or DataFrame
            The sites, as in `grade`.
        change : list or dict, optional
            The factors that can be changed, with any bounds in the table's units:
            ``["HR", "Support=:40"]`` or ``{"HR": None, "Support": (None, 40)}``. Each needs a
            direction. By default, the preset's treatments.
        to : grade, optional
            The action grade to reach. By default, one lower than each site's own.
        costs : dict, optional
            For each of those factors, the cost of a change by one of the table's units. The plan
            is then the cheapest, and not the smallest as a share of the past sites' ranges.
        lang, sheet, encoding, decimal
            As in `grade`.

        Returns
        -------
        DataFrame
            The graded table, with ``treatment``, ``treated_grade``, ``treated_<column>`` for each
            factor, ``treatment_cost`` if there are costs, and ``treatment_options``.

        Raises
        ------
        InputError
            If a factor has no direction, or the model has no skill.

        Examples
        --------
        >>> model = minerisk.load("minerisk-demo/goaf.model")
        >>> plans = model.treat("minerisk-demo/goaf-new.csv", change=["Treatment rate=:90"], to=2)
        >>> possible = plans[plans["treated_grade"].notna()]
        """
        from minerisk.workflow.treatment.planning import plan_treatments

        reading = ReadOptions(sheet, encoding, decimal)
        treated = plan_treatments(self.assess(open_table(source, reading)), change, to, costs)
        treated.options |= vars(reading)
        return _frame(treated, source, lang)

    def assess(
        self,
        source: Source | Table,
        *,
        reasons: bool = True,
        similar: int = 0,
        live: bool = False,
        independent: bool = False,
    ) -> Graded:
        """Grade new sites, and keep their flags and reasons as data. All grading comes here.

        Parameters
        ----------
        source, reasons, similar
            As in `grade`.
        live : bool, default=False
            Whether the rows come from a feed that must not stop. A column that seems to be in
            another unit is then flagged in each row, and not refused.
        independent : bool, default=False
            Whether the rows are trial values and no survey. No column is then doubted for being
            off scale as a whole, so each row gets the grade that it would get alone.

        Returns
        -------
        Graded
            Its ``flags`` and ``reasons`` are DataFrames of row, kind, column and value.

        Examples
        --------
        >>> model = minerisk.load("minerisk-demo/goaf.model")
        >>> list(model.assess("minerisk-demo/goaf-new.csv").reasons)
        ['row', 'kind', 'column', 'value']
        """
        table = source if isinstance(source, Table) else open_table(source)
        new = read_sites(table, self.factors, self.grader, live, independent)
        trust, cautions = self.training.trust, new.cautions
        cautions += [trust.headline] * (trust.level in ("weak", "misses"))
        cautions += [say("the model learned from simulated data")] * self.training.simulated
        found = assess(
            self.grader,
            new.sites,
            new.display,
            cells=new.cells,
            cautions=cautions,
            rules=self.training.rules,
            reasons=reasons,
            similar=similar,
        )
        return Graded(
            **vars(found),
            model=self,
            table=table,
            matched=new.matched,
            sites=new.sites,
            doubtful_cells=new.cells,
        )


def _frame(graded: Graded, source: Source, lang: str) -> pd.DataFrame:
    frame = graded.frame(lang)
    # One text, since pandas copies attrs in every operation and writes them to parquet.
    frame.attrs[SUMMARY_KEY] = json.dumps(graded.summary.model_dump())
    frame.attrs["notes"] = [note.render(lang) for note in graded.notes]
    keeps_index = isinstance(source, pd.DataFrame) and len(source) == len(frame)
    return frame.set_axis(getattr(source, "index", None)) if keeps_index else frame
