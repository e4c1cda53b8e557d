"""From a forecast's alarms to the figures of its summary."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minerisk.forecasting.events import Events, EventScore, Record
from minerisk.forecasting.forecaster import Forecaster
from minerisk.forecasting.history import GOOD, Condition, Sampling
from minerisk.tables.schema.factors import Factor
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.forecasts.summaries import EventComparison
from minerisk.workflow.forecasts.traces import traces
from minerisk.workflow.forecasts.verdict import skill_of, verdict
from minerisk.workflow.logs.sensor_log import SensorLog


class Outcome(NamedTuple):
    """What a model said at one limit, for the rows of a record."""

    events: Events
    chances: Floats
    on: Bools
    on_as_saved: Bools
    """The alarm that a user gets, which may be the plain threshold's."""
    in_advance: EventScore | None = None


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
        "events": by_limit[0],
        "by_limit": by_limit,
        "skill": skill_of(by_limit[0], miss_rate),
        "verdict": [line for own in by_limit for line in verdict(own, sensor, miss_rate)],
        "traces": traces(log, rows, [(own.events, own.on_as_saved) for own in outcomes]),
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
