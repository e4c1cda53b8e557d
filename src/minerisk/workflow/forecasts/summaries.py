"""What testing a forecast found, as plain data."""

from typing import Any, Literal

from pydantic import BaseModel

from minerisk.forecasting.durations import duration
from minerisk.forecasting.events import EventScore
from minerisk.messages import Message, say
from minerisk.tables.schema.factors import Factor
from minerisk.utils.text import shown
from minerisk.workflow.results.summaries import Provenance, Summary

REPLAY_KEY = "replay"
"""Where the ``attrs`` of a replayed DataFrame hold its summary, as JSON."""


def with_unit(value: float, unit: str | None) -> str:
    return " ".join(filter(None, [shown(float(value), 5), unit])).replace(" %", "%")


def amount(value: float, factor: Factor) -> str:
    return with_unit(value, factor.unit)


class EventComparison(BaseModel):
    """The events at one limit: the model, beside the plain threshold that warns of as many."""

    limit: float
    model: EventScore
    threshold: EventScore
    in_advance: EventScore | None
    """In training, the chance at which the model warns is set on the tested events, as the
    threshold is. This is the model's score when that too comes only from earlier rows."""
    threshold_level: float
    """The reading at which that plain threshold warns. It was set with hindsight."""
    auc: float | None
    """Over the rows still below the limit. None if they all had the same outcome."""
    reading_auc: float | None
    """The same for the current reading alone."""
    rule: Literal["model", "threshold"]
    """Which of the two gives the saved model's warnings."""
    warns_at: float
    """The chance or the reading at which that rule warns."""


class Trace(BaseModel):
    """The sensor around one event. Seconds count from the event."""

    limit: float
    time: str
    lead_seconds: float | None
    """None if the event was not warned of in time."""
    seconds: list[float]
    readings: list[float]
    alarms: list[tuple[float, float]]
    """When the alarm came on and went off."""

    @property
    def outcome(self) -> Message:
        if self.lead_seconds is None:
            return say("Missed: no warning in time")
        return say("Warned {lead} before", lead=duration(self.lead_seconds))


class ForecastSummary(Summary):
    """A forecast's test on rows that it did not learn from: in training, or on a later log."""

    rows: int
    sensor: str
    unit: str | None
    limits: list[float]
    horizon_seconds: float
    interval_seconds: float
    hold_seconds: float
    """How long an alarm stays on."""
    notice_seconds: float
    """An event is warned of if the alarm is on this long before it."""
    period: tuple[float, float]
    """The log's first and last time, in seconds since 1970, without any stray rows."""
    features: list[str]
    miss_rate: float
    simulated: bool
    validation: Message
    events: EventComparison
    """At the first limit."""
    by_limit: list[EventComparison]
    skill: Literal["clear", "misses", "none", "unknown"]
    """At the first limit: better than the plain threshold; missing many events; no better; or
    without enough events to tell."""
    verdict: list[Message]
    cautions: list[Message]
    notes: list[Message]
    traces: list[Trace]
    provenance: Provenance

    @property
    def task(self) -> Message:
        return say(
            "The forecast says whether {sensor} will reach {limits} within {horizon}.",
            sensor=self.sensor,
            limits=" / ".join(map(self.amount, self.limits)),
            horizon=duration(self.horizon_seconds),
        )

    @property
    def headline(self) -> Message:
        return {
            "clear": say("The forecast does better than a plain threshold"),
            "misses": say("The forecast beats a plain threshold, but misses too many events"),
            "none": say("The forecast does no better than a plain threshold"),
            "unknown": say("Too few events to tell whether this forecast works"),
        }[self.skill]

    @property
    def definitions(self) -> Message:
        return say(
            "An event is a reading at the limit after {apart} below it. It is warned of if the "
            "alarm is on {notice} before. An alarm stays on for {hold}. A shift is 8 hours.",
            apart=duration(2 * self.hold_seconds),
            notice=duration(self.notice_seconds),
            hold=duration(self.hold_seconds),
        )

    def amount(self, value: float) -> str:
        return with_unit(value, self.unit)

    def event_table(self) -> tuple[list[Message], list[list[Message | str]]]:
        """The headings, and a row for each rule at each limit."""
        headings = [say("Limit"), say("Rule"), say("Events warned of"), say("Median lead")]
        headings += [say("False alarms a shift"), say("Quiet time in alarm"), say("AUC")]
        return headings, [
            [
                self.amount(limit),
                rule,
                f"{score.warned} / {score.count}",
                duration(score.median_lead_seconds) if score.median_lead_seconds else "-",
                f"{score.false_alarms_per_shift:.1f}",
                f"{score.quiet_time_in_alarm:.1%}",
                "-" if auc is None else f"{auc:.3f}",
            ]
            for limit, rule, score, auc in self.event_scores()
        ]

    def event_scores(self) -> list[tuple[float, Message, EventScore, float | None]]:
        """The limit, name, score and AUC of each rule at each limit."""
        return [
            (own.limit, rule, score, auc)
            for own in self.by_limit
            for rule, score, auc in (
                (say("Model"), own.model, own.auc),
                (say("Model, set in advance"), own.in_advance, own.auc),
                (
                    say("Threshold at {level}", level=self.amount(own.threshold_level)),
                    own.threshold,
                    own.reading_auc,
                ),
            )
            if score
        ]

    def plain(self, lang: str = "en") -> dict[str, Any]:
        """The traces' points are only for the report."""
        points = {"traces": {"__all__": {"seconds", "readings", "alarms"}}}
        return self.model_dump(mode="json", context={"lang": lang}, exclude=points)
