"""From a raw sensor log to a tested forecast."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from math import isfinite

import numpy as np

from minerisk.forecasting.durations import duration, read_duration
from minerisk.forecasting.forecaster import Forecaster, at_limit
from minerisk.forecasting.history import ABSENT, GOOD, Condition, Past, Sampling
from minerisk.messages import InputError, Message, Progress, say
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.parsing.units import bare_key
from minerisk.tables.schema.factors import Factor
from minerisk.tables.size_limits import MAX_GRADES
from minerisk.tables.table import ReadOptions
from minerisk.utils.array_types import Floats, Ints
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.forecasts.scoring import Outcome, record_of, summary_fields
from minerisk.workflow.forecasts.stream import batches_of, new_history
from minerisk.workflow.forecasts.summaries import ForecastSummary, amount
from minerisk.workflow.logs.columns import SensorColumns
from minerisk.workflow.logs.sensor_log import Logs, SensorLog, read_log
from minerisk.workflow.results.provenance import provenance
from minerisk.workflow.results.verdict import percent
from minerisk.workflow.watching.clock import SILENCE
from minerisk.workflow.watching.stuck import Sensor

FEWEST_TICKS, FEWEST_HORIZONS = 240, 20
_TICKS_IN_HORIZON = 12
_MOST_TICKS, _MOST_TICK_CELLS = 400_000, 12_000_000
_SHORTEST_STUCK = 900


def train_forecast(
    logs: Logs,
    sensor: str,
    limits: str | float | Sequence[float],
    horizon: str | timedelta,
    *,
    ignore: str | Sequence[str] = (),
    calibration: str | Sequence[str] = (),
    miss_rate: float = 0.1,
    seed: int = 0,
    reading: ReadOptions,
    progress: Progress | None = None,
) -> ForecastModel:
    """The options are those of ``minerisk.forecast``."""
    levels, seconds = _read_limits(limits), read_duration(horizon)
    if not 0 < miss_rate <= 0.5 or not 0 <= seed < 2**32:
        raise InputError("--miss-rate must be above 0 and at most 0.5, and --seed 0 or more.")
    tell = progress or (lambda doing, done: None)
    tell(say("Reading the log"), 0)
    ignored, words = _names(ignore), _names(calibration)
    columns = SensorColumns(str(sensor), calibration=words, ignore=ignored)
    log = read_log(logs, columns, reading)
    factors = columns.factors
    if unknown := [name for name in ignored if bare_key(name) not in columns.names_seen]:
        raise InputError("{table} has no column '{column}'.", table=log.name, column=unknown[0])
    samples = [_sample(log, j) for j in range(len(factors))]
    if len(np.unique(samples[0])) < 2:
        raise InputError(
            "'{sensor}' has no two different readings in {table}, so there is nothing to learn.",
            sensor=factors[0].name,
            table=log.name,
        )
    sampling = _sampling(log, seconds, levels)
    _, kinds, highs = map(list, zip(*(Sensor.of("", sample) for sample in samples), strict=True))
    history = new_history(sampling, kinds, np.array(highs))
    parts = [history.read(*batch[:3]) for batch in batches_of(log)]
    # A month's log is large, so each copy is dropped as soon as the next is made.
    log.values, log.status = log.values[:, :1].copy(), log.status[:, :1].copy()
    past = Past.joined(parts)
    del parts
    record, rows, ready = record_of(log, past.condition, seconds, sampling)
    condition, known = past.condition, past.take(rows)
    del past

    # Imported only now, so that a bad log is refused without waiting for scikit-learn.
    from minerisk.forecasting.validation import BLOCKS, learnable_rows, validate

    usable = len(learnable_rows(known, record, ready)) * sampling.tick
    if usable < (needed := max(FEWEST_TICKS * sampling.tick, FEWEST_HORIZONS * seconds)):
        raise InputError(
            "{table} is too short for a horizon of {horizon}: it holds {usable} of unbroken "
            "readings, and at least {needed} are needed. Give a longer log, or a shorter horizon.",
            table=log.name,
            horizon=duration(seconds),
            usable=duration(usable),
            needed=duration(needed),
        )
    doing = say("Testing the forecast on later rows")
    rise, rules = validate(
        known, record, ready, levels, miss_rate, int(seed), lambda done: tell(doing, done)
    )
    flat = max(10 * history.longest_flat_ticks, _SHORTEST_STUCK / sampling.tick, 30)
    sampling.most_flat_ticks = int(flat)
    cuts, plain_levels, uses_model = (np.array([rule[k] for rule in rules]) for k in range(3))
    usual = np.array([np.quantile(s, np.linspace(0, 1, 21), method="nearest") for s in samples])
    forecaster = Forecaster(
        limits=levels,
        horizon=seconds,
        sampling=sampling,
        rise=rise,
        cuts=cuts,
        levels=plain_levels,
        uses_model=uses_model,
        sensor_kinds=kinds,
        sensor_highs=np.array(highs),
        usual_values=usual,
        calibration=words,
        ignore=ignored,
        tag=columns.tag,
    )
    options = {"sensor": sensor, "limits": levels.tolist(), "horizon": f"{seconds:g}s"}
    options |= {"ignore": ignored, "calibration": words, "miss_rate": miss_rate, "seed": int(seed)}
    outcomes = [Outcome(r.events, r.chances, r.on, r.on_as_saved, r.in_advance) for r in rules]
    summary = ForecastSummary(
        **summary_fields(forecaster, factors, log, rows, outcomes, miss_rate),
        simulated=log.simulated,
        validation=say(
            "Tested on the last two thirds of the log, in {blocks} blocks. Each block was "
            "forecast by a model of earlier rows only, with a gap of more than the horizon.",
            blocks=BLOCKS - 2,
        ),
        cautions=list(_cautions(record.readings, condition, levels, factors[0])),
        notes=[*log.notes, *_unused(columns)],
        provenance=provenance("forecast", log.files, log.sha256, options | vars(reading)),
    )
    return ForecastModel(forecaster, factors, training=summary)


def _names(given: str | Sequence[str]) -> list[str]:
    parts = [given] if isinstance(given, str) else given
    return [name.strip() for part in parts for name in str(part).split(",") if name.strip()]


def _read_limits(given: str | float | Sequence[float]) -> Floats:
    parts = given.replace("，", ",").split(",") if isinstance(given, str) else np.ravel(given)
    try:
        limits = [float(str(part).strip().removesuffix("%")) for part in parts]
    except ValueError:
        limits = []
    # "1,0,1,5" is two limits with decimal commas, and must not be sorted into other ones.
    in_order = sorted(set(limits)) in (limits, limits[::-1])
    if not (0 < len(limits) < MAX_GRADES and in_order and all(map(isfinite, limits))):
        raise InputError(
            "--limits takes different numbers in order, with decimal points, such as 1.0,1.5, not "
            "'{given}'.",
            given=given,
        )
    return np.array(sorted(limits))


def _sample(log: SensorLog, sensor: int) -> Floats:
    values = log.values[:, sensor][log.status[:, sensor] == GOOD].astype(float)
    if not len(values):
        return np.array([np.nan])
    return np.append(values[:: 1 + len(values) // 20_000], [values.min(), values.max()])


def _sampling(log: SensorLog, horizon: float, limits: Floats) -> Sampling:
    steps = np.diff(log.times[log.status[:, 0] != ABSENT])
    if not (steps := steps[steps > 0]).any():
        raise InputError("{table} has no usable time: all its rows have one time.", table=log.name)
    interval = float(f"{np.median(steps):.2g}")
    if horizon < 0.9 * interval:
        raise InputError(
            "The horizon of {horizon} is shorter than the {interval} between the times in {table}. "
            "Give a longer horizon, or a log with the time of day of each reading.",
            horizon=duration(horizon),
            interval=duration(interval),
            table=log.name,
        )
    count = log.values.shape[1]
    gaps = np.array([_longest_gap(log, j) for j in range(count)])
    # A very long or wide log gets longer ticks, which bounds the time and memory of training.
    least = steps.clip(max=gaps[0]).sum() / min(_MOST_TICKS, _MOST_TICK_CELLS / count)
    tick = interval * max(1, horizon / _TICKS_IN_HORIZON // interval, -(-least // interval))
    lowest = -abs(limits[0]) / 4
    readings = log.values[:, 0][log.status[:, 0] == GOOD]
    is_signed = (readings < lowest).mean() > 0.02
    is_sparse = (log.status[:, 0] == ABSENT).mean() > 0.2
    return Sampling(interval, tick, gaps, -1e30 if is_signed else lowest, bool(is_sparse), 0)


def _longest_gap(log: SensorLog, sensor: int) -> float:
    """A sensor may miss one reading. One that is logged only when it changes may wait longer."""
    steps = np.diff(log.times[log.status[:, sensor] != ABSENT])
    if not (steps := steps[steps > 0]).any():
        return SILENCE
    usual, long = np.quantile(steps, [0.5, 0.99 if sensor else 0.95])
    return float(max(SILENCE, 2.5 * usual, 2 * long))


def _unused(columns: SensorColumns) -> Iterator[Message]:
    if names := list(columns.unused):
        yield say(
            "These columns are not sensors, and were not used: {columns}.",
            columns=listed(names, shown=30),
        )


def _cautions(
    readings: Floats, condition: Ints, limits: Floats, sensor: Factor
) -> Iterator[Message]:
    if (share := at_limit(readings, limits[0]).mean()) > 0.5:
        yield say(
            "{share} of the readings are at or above {limit}. Check that the limits are in the "
            "sensor's unit.",
            share=percent(share),
            limit=amount(limits[0], sensor),
        )
    if 0 < 10 * readings.max() < limits[0]:
        yield say(
            "The highest reading, {highest}, is far below {limit}. Check that the limits are in "
            "the sensor's unit.",
            highest=amount(readings.max(), sensor),
            limit=amount(limits[0], sensor),
        )
    if count := (condition >= Condition.MISSING).sum():
        yield say(
            "Rows with a sensor fault ({count}) were not learned from or scored.", count=count
        )
    yield say(
        "A sudden outburst gives no sign in earlier readings, and cannot be forecast. As the face "
        "moves on, test the model on later logs with `minerisk check`."
    )
