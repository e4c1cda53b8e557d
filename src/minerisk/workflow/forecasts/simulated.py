"""A simulated longwall's sensor log. It shows the program at work and proves nothing."""

from pathlib import Path

import numpy as np
import pandas as pd

from minerisk.audit.identifier_columns import SIMULATED, SIMULATED_HEADER
from minerisk.messages import InputError, Progress
from minerisk.tables.export.writer import write_table
from minerisk.tables.table import ReadOptions
from minerisk.utils.array_types import Floats
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.forecasts.training import train_forecast

SENSOR, LIMITS, HORIZON = "CH4 return", (1.0, 1.5), "3min"
_STEP = 5.0
"""The seconds between two states of the simulation, whatever the log's rate."""
_HOUR = 3600


def simulate_longwall(
    hours: float = 72, interval: float = 30, seed: int = 0, start: str = "2026-03-02 06:00"
) -> pd.DataFrame:
    """Make a simulated log of a longwall face, whose return methane at times reaches 1% and 1.5%.

    The shearer cuts in passes, and rests on the maintenance shift. Cut coal gives off gas, most
    of all in gassy ground and near the tailgate, and the gas takes two minutes to reach the return.
    Falling air pressure draws gas from the goaf, an open door at times cuts the airflow, and a few
    bursts come with no sign at all. The return's sensor is calibrated once a day.

    Parameters
    ----------
    hours : float, default=72
        The length of the log.
    interval : float, default=30
        The seconds between rows.
    seed : int, default=0
        The same seed gives the same log.
    start : str, default="2026-03-02 06:00"
        The time of the first row, which is the start of a production shift.

    Returns
    -------
    DataFrame
        A wide log, with a column that marks it as simulated.

    Examples
    --------
    >>> list(minerisk.simulate_longwall(hours=1))[:3]
    ['Time', 'CH4 return (%)', 'CH4 return status']
    """
    if not 0 < interval <= hours * _HOUR:
        raise InputError("A simulated log needs an interval above 0, and at least as many hours.")
    rng, seconds = np.random.default_rng(seed), np.arange(0, hours * _HOUR + _STEP, _STEP)
    count = len(seconds)

    def lagged(values: Floats, lag: float) -> Floats:
        from_zero = pd.Series(np.append(0, values))
        smooth: Floats = (
            from_zero.ewm(alpha=-np.expm1(-_STEP / lag), adjust=False).mean().to_numpy()
        )
        return smooth[1:]

    def wandering(lag: float) -> Floats:
        """A random drift with a standard deviation near 1."""
        return lagged(rng.normal(size=count), lag) * float(np.sqrt(2 * lag / _STEP))

    def spells(every: float, shortest: float, longest: float) -> Floats:
        found = np.zeros(count)
        for first in np.flatnonzero(rng.random(count) < _STEP / every):
            found[first : first + int(rng.uniform(shortest, longest) / _STEP)] = rng.uniform(0.5, 1)
        return found

    on_shift = seconds % (24 * _HOUR) < 18 * _HOUR
    cutting = on_shift & (seconds % 3000 < 2400) & (spells(2400, 120, 900) == 0)
    load = cutting * (1 + 0.12 * wandering(300))
    position = np.abs(cutting.cumsum() * _STEP / 2400 % 2 - 1)
    ground = np.exp(0.16 * wandering(2 * _HOUR)) + 2.3 * lagged(spells(1.5 * _HOUR, 180, 600), 60)
    pressure = 1013 + 4 * lagged(wandering(24 * _HOUR), _HOUR)
    falling = (lagged(pressure - 1013, 2 * _HOUR) - (pressure - 1013)).clip(min=0)
    airflow = 2.4 * (1 + 0.02 * wandering(600) - 0.4 * lagged(spells(10 * _HOUR, 300, 900), 45))
    at_face = lagged(0.3 * load * ground * (0.7 + 0.6 * position), 60)
    carried = np.interp(seconds - 90, seconds, lagged(at_face, 45))
    bursts = 1.2 * lagged(spells(60 * _HOUR, 40, 120), 40)
    given_off = 0.27 + 0.04 * falling + carried + lagged(0.08 * load, 1800) + bursts
    methane = given_off * 2.4 / (2.4 + lagged(airflow - 2.4, 60)) + 0.02 * wandering(120)

    times = np.arange(0, hours * _HOUR, interval)

    def logged(values: Floats, noise: float, decimals: int) -> Floats:
        read: Floats = np.interp(times, seconds, values) + noise * rng.normal(size=len(times))
        return read.clip(min=0).round(decimals)

    calibrating = np.abs(times % (24 * _HOUR) - 20 * _HOUR) < 180
    return pd.DataFrame(
        {
            "Time": pd.Timestamp(start) + pd.to_timedelta(times, unit="s"),
            f"{SENSOR} (%)": logged(methane, 0.008, 2) * ~calibrating + 2.0 * calibrating,
            f"{SENSOR} status": np.where(calibrating, "calibration", "ok"),
            "CH4 face (%)": logged(0.12 + 0.9 * at_face + 0.02 * wandering(60), 0.01, 2),
            "Airflow (m/s)": logged(airflow, 0.03, 2),
            "Shearer current (A)": logged(180 * load, 2, 0),
            "Air pressure (hPa)": logged(pressure, 0.05, 1),
            SIMULATED_HEADER: SIMULATED,
        }
    )


def write_longwall(folder: Path, progress: Progress | None = None) -> ForecastModel:
    """The demo's files: a log, its model, and a later log."""
    log = folder / "longwall-log.csv"
    write_table(log, simulate_longwall())
    write_table(
        folder / "longwall-later.csv", simulate_longwall(24, seed=1, start="2026-03-05 06:00")
    )
    model = train_forecast(log, SENSOR, LIMITS, HORIZON, reading=ReadOptions(), progress=progress)
    model.save(folder / "longwall.model")
    return model
