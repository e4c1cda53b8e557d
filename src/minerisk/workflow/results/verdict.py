"""The figures of a validation, in plain words."""

from collections.abc import Iterator, Sequence

from minerisk.evaluation.results import Rate, Scores
from minerisk.grading.conformal import Promise
from minerisk.grading.skill import FEWEST_ROWS
from minerisk.messages import Message, say

FEW_ROWS = 50
_ACCURACY_MARGIN = 0.005


def percent(share: float) -> str:
    """Whole percentages, unless they would round something to nothing or to everything."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.02 else f"{share:.0%}"


def ranged(rate: Rate) -> Message:
    return say(
        "{share} (95% interval {low} to {high})",
        share=percent(rate.estimate),
        low=percent(rate.low),
        high=percent(rate.high),
    )


def verdict(scores: Scores | None) -> list[Message]:
    """How often the model is right, what it misses, what caution costs, and whether to trust it."""
    if scores is None:
        return [
            say("There are too few rows or groups to test this model. Do not rely on its grades.")
        ]
    lines = [
        say(
            "The likely grade was right for {accuracy} of sites that the model had not seen. "
            "Always guessing {grade} would be right for {guess}.",
            accuracy=ranged(scores.accuracy),
            grade=scores.commonest_grade,
            guess=percent(scores.commonest_accuracy),
        )
    ]
    if scores.action.missed and scores.likely.missed:
        lines.append(
            say(
                "The action grade missed (graded too low) {missed} of hazardous sites. The likely "
                "grade alone would miss {likely}.",
                missed=ranged(scores.action.missed),
                likely=percent(scores.likely.missed.estimate),
            )
        )
    if over := scores.action.over_graded:
        lines.append(
            say(
                "Caution costs false alarms: the action grade was too high for {over} of the sites "
                "below the highest grade, about {count} of {rows}.",
                over=ranged(over),
                count=f"{round(over.estimate * over.rows):,}",
                rows=f"{over.rows:,}",
            )
        )
    return [*lines, _trust(scores)]


def _trust(scores: Scores) -> Message:
    gain = percent(max(0, 1 - scores.rps / scores.guess_rps) if scores.guess_rps else 0)
    if scores.skill == "none":
        return say(
            "The model has no skill: its probabilities are not reliably better than guessing. "
            "Do not rely on its grades."
        )
    if scores.skill == "weak":
        return say(
            "The model's skill is weak: its probabilities have only {gain} less error than "
            "guessing. Use it to decide what to inspect first, not to clear a site.",
            gain=gain,
        )
    if scores.skill == "clear":
        return say(
            "The model has clear skill: its probabilities have {gain} less error than guessing. "
            "Act on the action grade, and review every flagged site.",
            gain=gain,
        )
    if scores.accuracy.rows < FEWEST_ROWS:
        return say(
            "With only {rows} rows tested, there are too few to tell whether the model has skill. "
            "Do not rely on its grades.",
            rows=scores.accuracy.rows,
        )
    return say(
        "There are too few independent rows to tell whether the model has skill. Do not rely on "
        "its grades."
    )


def cautions(
    scores: Scores | None, promises: Sequence[Promise], counts: dict[str, int], miss_rate: float
) -> Iterator[Message]:
    """What the figures cannot show."""
    if (rows := sum(counts.values())) < FEW_ROWS:
        yield say(
            "{rows} rows prove little: go by the intervals, not the estimates, and add past sites.",
            rows=rows,
        )
    for promise in promises:
        if not promise.rows:
            yield say(
                "Grade {grade} cannot be validated (past sites: {rows}), so no miss rate is "
                "promised for it.",
                grade=promise.grade,
                rows=counts[promise.grade],
            )
        elif promise.rate > miss_rate and promise.groups != promise.rows:
            yield say(
                "The sites of grade {grade} form too few independent groups ({groups}) to promise "
                "a miss rate of {asked}. In new groups, up to {rate} may be missed on average.",
                grade=promise.grade,
                groups=promise.groups,
                asked=percent(miss_rate),
                rate=percent(promise.rate),
            )
        elif promise.rate > miss_rate:
            yield say(
                "Grade {grade} has too few sites ({rows}) to promise a miss rate of {asked}. Its "
                "most cautious threshold is used, which misses {rate} on average.",
                grade=promise.grade,
                rows=promise.rows,
                asked=percent(miss_rate),
                rate=percent(promise.rate),
            )
    if scores:
        yield from _observed_cautions(scores, promises)
    yield say(
        "The miss rate holds for sites like the past ones. Drift over time, or a different mine, "
        "can break it: test it on later outcomes with `minerisk check`."
    )


def _observed_cautions(scores: Scores, promises: Sequence[Promise]) -> Iterator[Message]:
    yield from broken_promises(scores, promises)
    if scores.accuracy.estimate < scores.commonest_accuracy + _ACCURACY_MARGIN:
        yield say(
            "The likely grade is no more accurate than always guessing {grade}.",
            grade=scores.commonest_grade,
        )


def promises_held(scores: Scores, promises: Sequence[Promise]) -> dict[str, bool | None]:
    """A promise is broken when the whole interval of its grade's missed share lies above it."""
    missed = scores.action.missed_by_grade
    return {
        promise.grade: seen.low <= promise.rate
        if (seen := missed[promise.grade]) and promise.rows
        else None
        for promise in promises
    }


def broken_promises(scores: Scores, promises: Sequence[Promise]) -> list[Message]:
    held = promises_held(scores, promises)
    return [
        say(
            "The promise does not hold for grade {grade}: {missed} of its sites were missed, "
            "against {rate} promised.",
            grade=promise.grade,
            missed=ranged(seen),
            rate=percent(promise.rate),
        )
        for promise in promises
        if (seen := scores.action.missed_by_grade[promise.grade]) and held[promise.grade] is False
    ]
