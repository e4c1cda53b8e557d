"""A trained forecast, and the ways to run it."""

from dataclasses import dataclass, field

import pandas as pd

from minerisk.forecasting.forecaster import Forecaster
from minerisk.messages import Message, say
from minerisk.tables.schema.factors import Factor
from minerisk.tables.table import ReadOptions, Source, Table
from minerisk.utils.array_types import Bools
from minerisk.workflow.forecasts.replay import Replay
from minerisk.workflow.forecasts.stream import ForecastStream, flags_of
from minerisk.workflow.forecasts.summaries import REPLAY_KEY, ForecastSummary
from minerisk.workflow.logs.columns import SensorColumns
from minerisk.workflow.logs.pieces import open_log
from minerisk.workflow.logs.sensor_log import Logs, read_log
from minerisk.workflow.model import SavedModel
from minerisk.workflow.persistence.codec import Contents, pack

_DEFAULTS = ReadOptions()


@dataclass(eq=False, repr=False)
class ForecastModel(SavedModel):
    """Warns that a sensor will reach a limit. A grade is a number of limits."""

    forecaster: Forecaster
    factors: list[Factor]
    """The sensors. The one that is forecast comes first."""
    training: ForecastSummary = field(kw_only=True)
    name: str = field(default="face.model", kw_only=True)

    def __repr__(self) -> str:
        return f"<minerisk forecast: {self.training.sensor}, limits {self.training.limits}>"

    @property
    def grades(self) -> list[str]:
        """Safest first."""
        return [str(count) for count in range(len(self.forecaster.limits) + 1)]

    @property
    def cautions(self) -> list[Message]:
        """What holds for every forecast of this model."""
        training = self.training
        return [
            *[training.headline] * (training.skill == "misses"),
            *[say("the model learned from simulated data")] * training.simulated,
        ]

    def to_bytes(self) -> bytes:
        return pack(Contents(self.forecaster, self.factors, None, self.training))

    def stream(self) -> ForecastStream:
        """Start forecasting one live feed.

        Returns
        -------
        ForecastStream
            Its ``read(time, values, statuses)`` takes one moment's readings, and gives a forecast.

        Examples
        --------
        >>> stream = minerisk.load("minerisk-demo/longwall.model").stream()
        >>> forecast = stream.read(1_800_000_000, {"CH4 return": 1.2, "Airflow": 2.1})
        >>> forecast.state, forecast.reached
        ('limit', 1)
        """
        return ForecastStream(self.forecaster, self.factors)

    def grade(
        self,
        source: Source,
        *,
        reasons: bool = True,
        lang: str = "en",
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """Replay a log: forecast at each row from the rows before it in time.

        Parameters
        ----------
        source : path or DataFrame
            A log, wide or long.
        reasons : bool, default=True
            Whether to fill the ``reasons`` column.
        lang : {"en", "zh"}, default="en"
            The language of flags, reasons and cautions.
        sheet, encoding, decimal : str, optional
            As in `read_table`.

        Returns
        -------
        DataFrame
            Every row of a wide log in its own order, with the graded columns added. Of a long
            log, the rows of the forecast sensor.

        Examples
        --------
        >>> model = minerisk.load("minerisk-demo/longwall.model")
        >>> replay = model.grade("minerisk-demo/longwall-later.csv")
        >>> warnings = replay[replay["action_grade"] != "0"]
        """
        reading = ReadOptions(sheet, encoding, decimal)
        replay = self.assess(open_log(source, reading), reasons=reasons)
        replay.options = vars(reading)
        frame = replay.frame(lang)
        frame.attrs[REPLAY_KEY] = replay.summary.model_dump_json()
        frame.attrs["notes"] = [note.render(lang) for note in replay.notes]
        if isinstance(source, pd.DataFrame):
            return frame.set_axis(source.index[replay.positions])
        return frame

    def assess(self, source: Source | Table, *, reasons: bool = True, similar: int = 0) -> Replay:
        """As `grade`, with the forecasts as data. A log has no similar cases to name."""
        table = source if isinstance(source, Table) else open_log(source, _DEFAULTS)
        replay = self._replay(table)
        replay.source, replay.has_reasons = table, reasons
        return replay

    def check(self, logs: Logs, reading: ReadOptions = _DEFAULTS) -> ForecastSummary:
        """Score the warnings on a later log, in one or several files."""
        replay = self._replay(logs, reading)
        replay.command, replay.options = "check", vars(reading)
        return replay.summary

    def _replay(self, logs: Logs, reading: ReadOptions = _DEFAULTS) -> Replay:
        log = read_log(logs, self.sensor_columns(), reading)
        return Replay(self, log, self.stream().replay(log))

    def sensor_columns(self) -> SensorColumns:
        """A reader of this model's sensors, in the way that its own log was read."""
        forecaster = self.forecaster
        return SensorColumns(
            self.factors[0].name,
            list(self.factors),
            forecaster.usual_values,
            forecaster.calibration,
            forecaster.ignore,
            forecaster.tag,
        )

    def flags(self, condition: int, reached: int, lacking: Bools) -> list[Message]:
        return flags_of(self.forecaster, self.factors, condition, reached, lacking)
