"""From a forecast's alarms to its figures, its verdict and the traces of its events."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr

from minerisk.forecasting.durations import duration
from minerisk.forecasting.events import FEW_EVENTS, Events, EventScore, Record
from minerisk.forecasting.forecaster import Forecaster
from minerisk.forecasting.history import GOOD, Condition, Sampling
from minerisk.messages import Message, say
from minerisk.tables.schema.factors import Factor
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.forecasts.summaries import EventComparison, Trace, with_unit
from minerisk.workflow.logs.sensor_log import SensorLog
from minerisk.workflow.results.verdict import percent

MOST_TRACES = 150
_TRACE_POINTS = 120


class Outcome(NamedTuple):
    """What a model said at one limit, for the rows of a record."""

    events: Events
    chances: Floats
    on: Bools
    on_as_saved: Bools
    """The alarm that a user gets, which may be the plain threshold's."""
    in_advance: EventScore | None = None


def amount(value: float, factor: Factor) -> str:
    return with_unit(value, factor.unit)


def record_of(
    log: SensorLog, condition: Ints, horizon: float, sampling: Sampling
) -> tuple[Record, Ints, Bools]:
    """The good readings, their rows in the log, and which have the history for a forecast."""
    good = (log.status[:, 0] == GOOD) & (condition <= Condition.STARTING) & ~log.untimed
    rows = np.flatnonzero(good)
    record = Record(log.times[rows], log.values[rows, 0], horizon, sampling)
    return record, rows, condition[rows] == Condition.WORKING


def summary_fields(
    forecaster: Forecaster,
    factors: Sequence[Factor],
    log: SensorLog,
    rows: Ints,
    outcomes: Sequence[Outcome],
    miss_rate: float,
) -> dict[str, Any]:
    """The fields of a ``ForecastSummary`` that training and checking share."""
    sensor = factors[0]
    by_limit = [_compared(forecaster, k, outcome) for k, outcome in enumerate(outcomes)]
    first = by_limit[0]
    if first.model.count < FEW_EVENTS:
        skill = "unknown" if first.rule == "model" or not first.model.count else "none"
    elif first.rule == "threshold" or not first.model.beats(first.threshold):
        skill = "none"
    else:
        skill = "misses" if _misses_too_many(first, miss_rate) else "clear"
    return {
        "rows": len(log),
        "sensor": sensor.name,
        "unit": sensor.unit,
        "limits": forecaster.limits.tolist(),
        "horizon_seconds": forecaster.horizon,
        "interval_seconds": forecaster.sampling.interval,
        "hold_seconds": outcomes[0].events.record.hold,
        "notice_seconds": outcomes[0].events.record.notice,
        "period": tuple(np.quantile(log.stamps, [0.0001, 0.9999]).tolist()),
        "features": [factor.name for factor in factors],
        "miss_rate": miss_rate,
        "events": first,
        "by_limit": by_limit,
        "skill": skill,
        "verdict": [line for own in by_limit for line in _verdict(own, sensor, miss_rate)],
        "traces": _traces(log, rows, outcomes),
    }


def _compared(forecaster: Forecaster, k: int, outcome: Outcome) -> EventComparison:
    events, uses_model = outcome.events, forecaster.uses_model[k]
    own = events.score(outcome.on)
    level, plain = events.plain_threshold(own.warned)
    return EventComparison(
        limit=events.limit,
        model=own,
        threshold=plain,
        in_advance=outcome.in_advance,
        threshold_level=float(f"{level:.7g}"),
        auc=events.auc(outcome.chances),
        reading_auc=events.auc(events.record.readings),
        rule="model" if uses_model else "threshold",
        warns_at=float(f"{(forecaster.cuts if uses_model else forecaster.levels)[k]:.7g}"),
    )


def _fewest_warned(own: EventComparison) -> int:
    return min(own.model.warned, (own.in_advance or own.model).warned)


def _misses_too_many(own: EventComparison, miss_rate: float) -> bool:
    """Whether chance would give so many misses less than one time in twenty."""
    return bool(bdtr(_fewest_warned(own), own.model.count, 1 - miss_rate) < 0.05)


def _verdict(own: EventComparison, sensor: Factor, miss_rate: float) -> Iterator[Message]:
    limit, model, plain = amount(own.limit, sensor), own.model, own.threshold
    if not model.count:
        yield say(
            "Warnings of {limit} are untested: the tested rows hold no event at this limit. They "
            "are still given, from how far the sensor rose at lower readings.",
            limit=limit,
        )
    else:
        yield say(
            "At {limit}, the model warned of {warned} of {count} events (median lead: {lead}). It "
            "was in alarm for {quiet} of the quiet time, with {alarms} false alarms a shift. A "
            "plain threshold at {level} warns of {plain_warned}, with {plain_quiet} and "
            "{plain_alarms}.",
            limit=limit,
            warned=model.warned,
            count=model.count,
            lead=duration(model.median_lead_seconds) if model.median_lead_seconds else "-",
            quiet=f"{model.quiet_time_in_alarm:.1%}",
            alarms=f"{model.false_alarms_per_shift:.1f}",
            level=amount(own.threshold_level, sensor),
            plain_warned=plain.warned,
            plain_quiet=f"{plain.quiet_time_in_alarm:.1%}",
            plain_alarms=f"{plain.false_alarms_per_shift:.1f}",
        )
    if own.in_advance and model.count and own.rule == "model":
        yield say(
            "Both were set on these same events. Set only from earlier ones, the model warned of "
            "{warned} of {count}, and was in alarm for {quiet} of the quiet time.",
            warned=own.in_advance.warned,
            count=model.count,
            quiet=f"{own.in_advance.quiet_time_in_alarm:.1%}",
        )
    if own.rule == "threshold":
        yield say(
            "In training, the model did not beat the plain threshold, so the threshold is used: "
            "{limit} is warned of when the reading is {level} or more.",
            limit=limit,
            level=amount(own.warns_at, sensor),
        )
    if _misses_too_many(own, miss_rate):
        yield say(
            "The miss rate of {rate} does not hold at {limit}: {missed} of {count} events came "
            "without a warning in time. Do not take the lack of a warning as safe.",
            rate=percent(miss_rate),
            limit=limit,
            missed=model.count - _fewest_warned(own),
            count=model.count,
        )
    elif 0 < model.count < 1 / miss_rate - 1:
        yield say(
            "The events at {limit} ({count}) are too few to show a miss rate of {rate}.",
            limit=limit,
            count=model.count,
            rate=percent(miss_rate),
        )


def _traces(log: SensorLog, rows: Ints, outcomes: Sequence[Outcome]) -> list[Trace]:
    """Every event in time order. Of too many, the missed ones and the higher limits are kept."""
    found = []
    for k, (events, _, _, on, _) in enumerate(outcomes):
        leads = events.leads(on)
        found += [(lead, k, start, on) for lead, start in zip(leads, events.starts, strict=True)]
    kept = sorted(found, key=lambda each: (not np.isnan(each[0]), -each[1]))[:MOST_TRACES]
    return [
        _trace(outcomes[k].events, start, lead, on, _clock_time(log, rows[start]))
        for lead, k, start, on in sorted(kept, key=lambda each: (each[2], each[1]))
    ]


def _trace(events: Events, start: int, lead: float, on: Bools, time: str) -> Trace:
    record = events.record
    span, moment = max(4 * record.hold, 3 * record.horizon), record.times[start]
    first, end = np.searchsorted(record.times, [moment - span, moment + span / 2])
    seconds, readings = record.times[first:end] - moment, record.readings[first:end]
    # Each point is the highest of those that it stands for, so that no peak is lost.
    parts = np.array_split(np.arange(len(seconds)), min(_TRACE_POINTS, len(seconds)))
    points = [part[readings[part].argmax()] for part in parts]
    edges = np.flatnonzero(np.diff(on[first:end], prepend=False, append=False))
    return Trace(
        limit=events.limit,
        time=time,
        lead_seconds=None if np.isnan(lead) else lead,
        seconds=seconds[points].round(3).tolist(),
        readings=[float(f"{reading:.6g}") for reading in readings[points]],
        alarms=seconds[edges.clip(max=len(seconds) - 1)].round(3).reshape(-1, 2).tolist(),
    )


def _clock_time(log: SensorLog, row: int) -> str:
    seconds = round(log.stamps[row])
    if "elapsed" in log.time.parts:
        return str(timedelta(seconds=seconds))
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return str(moment if log.time.dated else moment.time())
