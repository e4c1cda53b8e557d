"""What a forecast's figures amount to: its skill, and the sentences of its verdict."""

from collections.abc import Iterator
from typing import Literal

from scipy.special import bdtr

from minerisk.forecasting.durations import duration
from minerisk.forecasting.events import FEW_EVENTS
from minerisk.messages import Message, say
from minerisk.tables.schema.factors import Factor
from minerisk.workflow.forecasts.summaries import EventComparison, amount
from minerisk.workflow.results.verdict import percent


def skill_of(
    own: EventComparison, miss_rate: float
) -> Literal["unknown", "none", "misses", "clear"]:
    if own.model.count < FEW_EVENTS:
        return "unknown" if own.rule == "model" or not own.model.count else "none"
    if own.rule == "threshold" or not own.model.beats(own.threshold):
        return "none"
    return "misses" if _misses_too_many(own, miss_rate) else "clear"


def _fewest_warned(own: EventComparison) -> int:
    return min(own.model.warned, (own.in_advance or own.model).warned)


def _misses_too_many(own: EventComparison, miss_rate: float) -> bool:
    """Whether chance would give so many misses less than one time in twenty."""
    return bool(bdtr(_fewest_warned(own), own.model.count, 1 - miss_rate) < 0.05)


def verdict(own: EventComparison, sensor: Factor, miss_rate: float) -> Iterator[Message]:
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
