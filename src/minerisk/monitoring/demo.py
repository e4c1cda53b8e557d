"""A simulated longwall that plays live. Its alarms go into a register that is thrown away."""

import time
from collections.abc import Callable, Generator
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from minerisk.messages import Message, say
from minerisk.monitoring.journal import Journal
from minerisk.monitoring.room import Feed, Room
from minerisk.register.register import Register
from minerisk.tables.log_reader import Line
from minerisk.tables.table import ReadOptions
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.forecasts.simulated import HORIZON, LIMITS, SENSOR, simulate_longwall
from minerisk.workflow.forecasts.training import train_forecast
from minerisk.workflow.presets.preset import load_preset
from minerisk.workflow.watching.lines import Batch

SPEED = 30
"""Simulated seconds in a real one, and also between two rows."""
NAMES = {
    SENSOR: say("CH4 return"),
    "CH4 face": say("CH4 face"),
    "Airflow": say("Airflow"),
    "Shearer current (A)": say("Shearer current (A)"),
    "Air pressure": say("Air pressure"),
}
_HISTORY_ROWS, _CALM_ROWS = 100, 20
_SECONDS_A_ROW = 1


class Demo:
    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="minerisk-", ignore_cleanup_errors=True)
        self.journal = Journal(Register(Path(self._folder.name) / "simulated.db", create=True))
        self.room = Room(Feed("simulated", _play), [_model()], load_preset("gas"), self.journal)
        self.room.start()

    def close(self) -> None:
        self.room.stop()
        self.journal.close()
        self._folder.cleanup()


@cache
def _model() -> ForecastModel:
    model = train_forecast(simulate_longwall(), SENSOR, LIMITS, HORIZON, reading=ReadOptions())
    model.name = "longwall.model"
    return model


def _play(tell: Callable[[Message], None]) -> Generator[Batch]:
    """It begins shortly before methane rises. A sensor fault and a calibration follow."""
    log = simulate_longwall(72, SPEED, seed=1).astype({"Airflow (m/s)": object})
    methane = log[f"{SENSOR} (%)"].where(log[f"{SENSOR} status"] == "ok", 0)
    calm = methane.rolling(_HISTORY_ROWS).max().shift(_CALM_ROWS)
    is_first = (methane >= LIMITS[0]) & (methane.rolling(_CALM_ROWS).max().shift() < LIMITS[0])
    # A slow rise leaves time to see the warning.
    slowness = methane.rolling(6).mean().where(is_first & (calm < 0.75 * LIMITS[0]))
    rise = int(slowness.iloc[:-_HISTORY_ROWS].idxmax())
    log.loc[rise + 40 : rise + 44, "Airflow (m/s)"] = "error"
    log.loc[rise + 70 : rise + 80, [f"{SENSOR} (%)", f"{SENSOR} status"]] = [2.0, "calibration"]
    first = max(0, rise - _CALM_ROWS - _HISTORY_ROWS)
    rows = log.drop(columns="Time").to_csv(index=False).splitlines()
    start = pd.Timestamp.now().floor("min") - pd.Timedelta(seconds=SPEED * _HISTORY_ROWS)
    lines = [Line(1, f"Time,{rows.pop(0)}")]
    for step in count():
        moment = start + pd.Timedelta(seconds=SPEED * step)
        lines.append(Line(step + 2, f"{moment},{rows[(first + step) % len(rows)]}"))
        if step >= _HISTORY_ROWS:
            yield Batch(lines)
            lines = []
            time.sleep(_SECONDS_A_ROW)
