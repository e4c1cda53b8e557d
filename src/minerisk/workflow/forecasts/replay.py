"""A log that a forecast has been run over: the usual graded columns, and its score by events."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from minerisk.audit.roles import Roles
from minerisk.forecasting.durations import duration
from minerisk.forecasting.events import Events
from minerisk.forecasting.forecaster import Forecasts
from minerisk.forecasting.history import ABSENT, Condition
from minerisk.grading.assessment import rounded
from minerisk.grading.conformal import exceedance
from minerisk.grading.output_columns import (
    ACTION,
    CAUTIONS,
    FLAGS,
    LIKELY,
    REASONS,
    SEPARATOR,
    probability_column,
)
from minerisk.messages import Message, say
from minerisk.tables.export.writer import Style, graded_frame, write_table
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Ints
from minerisk.workflow.forecasts.scoring import Outcome, record_of, summary_fields
from minerisk.workflow.forecasts.summaries import ForecastSummary, amount
from minerisk.workflow.graded import DECIMALS, is_earlier_grading
from minerisk.workflow.logs.sensor_log import SensorLog
from minerisk.workflow.results.provenance import provenance
from minerisk.workflow.results.verdict import percent

if TYPE_CHECKING:
    from minerisk.workflow.forecasts.model import ForecastModel


def graded_columns(model: "ForecastModel", found: Forecasts, lang: str) -> pd.DataFrame:
    """The columns that grading adds, for a replay and for a live log alike."""
    labels, chances = pd.array(model.grades, dtype="str"), rounded(found.probabilities, DECIMALS)
    tails = exceedance(found.probabilities)[np.arange(len(chances)), found.warned]
    percents = np.round(100 * tails).astype(np.intp) * (found.warned > found.reached)

    def worded(sentences: Callable[[int], list[Message]], *keys: Ints | Bools) -> object:
        """Rows that are alike in the keys are worded once."""
        packed = np.column_stack(keys).astype(np.uint8)
        kinds = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, places = np.unique(kinds, return_index=True, return_inverse=True)
        texts = [SEPARATOR.join(each.render(lang) for each in sentences(row)) for row in firsts]
        return pd.array(texts, dtype="str").take(places)

    def flags(row: int) -> list[Message]:
        return model.flags(found.condition[row], found.reached[row], found.lacking[row])

    def reasons(row: int) -> list[Message]:
        return list(_reasons(model, found, row, percents[row]))

    columns = {
        LIKELY: labels.take(found.likely),
        ACTION: labels.take(found.action),
        **{probability_column(grade): chances[:, k] for k, grade in enumerate(model.grades)},
        FLAGS: worded(flags, found.condition, found.reached, np.packbits(found.lacking, axis=1)),
        REASONS: worded(reasons, found.action, found.warned, found.reached, percents),
        CAUTIONS: SEPARATOR.join(caution.render(lang) for caution in model.cautions),
    }
    return pd.DataFrame(columns, copy=False)


def _reasons(model: "ForecastModel", found: Forecasts, row: int, chance: int) -> Iterator[Message]:
    forecaster, warned = model.forecaster, found.warned[row]
    if found.action[row] > warned:
        yield say("the action grade is raised because of this row's flags")
    if not warned:
        return
    limit = amount(forecaster.limits[warned - 1], model.factors[0])
    if warned == found.reached[row]:
        yield say("the reading has reached {limit}", limit=limit)
    elif forecaster.uses_model[warned - 1]:
        yield say(
            "{limit} may be reached within {horizon}, with a chance of {chance}",
            limit=limit,
            horizon=duration(forecaster.horizon),
            chance=f"{chance}%" if chance else "<1%",
        )
    else:
        yield say("the plain threshold warns of {limit}", limit=limit)


@dataclass(eq=False, repr=False)
class Replay:
    """The forecasts along a log. ``source`` is needed only to write them beside its rows."""

    model: "ForecastModel"
    log: SensorLog
    along: Forecasts
    """In time order, for the rows of ``log``."""
    source: Table | None = None
    options: dict[str, object] = field(default_factory=dict)
    command: str = "grade"
    has_reasons: bool = True

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def _rows(self) -> Ints:
        """The log's rows that hold the forecast sensor's cell, in the order of the file."""
        origins = self.log.origins
        return np.argsort(origins, kind="stable")[(origins < 0).sum() :]

    @cached_property
    def predictions(self) -> Forecasts:
        """For each row of ``table``."""
        return Forecasts._make(each[self._rows] for each in self.along)

    @property
    def positions(self) -> Ints:
        """Where the rows of ``table`` are in the source."""
        return self.log.origins[self._rows]

    @cached_property
    def table(self) -> Table:
        """Every row of a wide log; of a long one, the forecast sensor's rows."""
        assert self.source is not None
        table, rows = self.source, self.positions
        return table if len(rows) == len(table) else table.take(rows)

    @property
    def roles(self) -> Roles:
        """A row of a log is known by its time."""
        return Roles(site=tuple(self.log.time.headers), time=self.log.time)

    @property
    def notes(self) -> list[Message]:
        return self.log.notes

    @property
    def cautions(self) -> list[Message]:
        return [*self.model.cautions, *self._log_cautions()]

    def columns(self, lang: str = "en") -> pd.DataFrame:
        columns = graded_columns(self.model, self.predictions, lang)
        columns[CAUTIONS] = SEPARATOR.join(caution.render(lang) for caution in self.cautions)
        return columns if self.has_reasons else columns.assign(**{REASONS: ""})

    def frame(self, lang: str = "en") -> pd.DataFrame:
        """The table's own columns, then the graded ones."""
        return graded_frame(self.table, self.columns(lang))

    def save(self, path: str | PathLike[str], lang: str = "en", *, force: bool = False) -> None:
        training = self.model.training
        is_own = partial(is_earlier_grading, training.provenance, self.command)
        about = [
            *((say("Caution").render(lang), line.render(lang)) for line in self.cautions),
            (say("Model SHA-256").render(lang), self.model.sha256),
            *((say("Verdict").render(lang), line.render(lang)) for line in training.verdict),
        ]
        style = Style(self.model.grades, about, self.table, lang)
        write_table(path, self.frame(lang), style, None if force else is_own, self.command)

    @cached_property
    def summary(self) -> ForecastSummary:
        """The warnings that were given, against the events of this same log."""
        model, log, along = self.model, self.log, self.along
        forecaster, training = model.forecaster, model.training
        record, rows, ready = record_of(
            log, along.condition, forecaster.horizon, forecaster.sampling
        )
        tails, outcomes = exceedance(along.probabilities[rows]), []
        for grade, limit in enumerate(forecaster.limits.tolist(), 1):
            events = Events(record, limit, ready)
            on = events.held(along.warned[rows] >= grade) > 0
            outcomes.append(Outcome(events, tails[:, grade], on, on))
        return ForecastSummary(
            **summary_fields(forecaster, model.factors, log, rows, outcomes, training.miss_rate),
            simulated=log.simulated or training.simulated,
            validation=say("The saved model was replayed over this log, without any change."),
            cautions=self.cautions,
            notes=self.notes,
            provenance=provenance(
                f"{self.command} {model.name}", log.files, log.sha256, self.options
            ),
        )

    def _log_cautions(self) -> Iterator[Message]:
        log, model = self.log, self.model
        forecaster, sensor = model.forecaster, model.factors[0]
        first, last = model.training.period
        if log.time.dated and (seen := ((log.stamps >= first) & (log.stamps <= last)).mean()):
            yield say(
                "{share} of this log lies in the period that the model learned from, where it "
                "looks better than it is",
                share=percent(seen),
            )
        absent = (log.status == ABSENT).all(axis=0)
        if names := [f.name for f, lacks in zip(model.factors, absent, strict=True) if lacks]:
            yield say("the log has no reading of {columns}", columns=", ".join(names))
        readings = self.along.reading[self.along.condition <= Condition.STARTING]
        if 0 < 10 * np.fmax.reduce(readings, initial=0) < forecaster.usual_values[0, 10]:
            yield say(
                "every reading of {column} is far below those of training: check its unit",
                column=sensor.name,
            )
