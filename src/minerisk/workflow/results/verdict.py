"""The figures of a validation, in plain words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minerisk.audit.findings import Finding
from minerisk.evaluation.results import FewGroups, Persistence, Rate, Scores
from minerisk.grading.conformal import Promise
from minerisk.grading.skill import FEWEST_ROWS
from minerisk.messages import Message, say

FEW_ROWS = 50
HIGH_MISSED = 0.2
"""A model that misses more than this share of hazardous sites must not be used to clear a site."""
_HIGH_MISSED_IN_A_GRADE = 0.25
"""The same for one grade, whose sites are fewer, if its whole interval lies above this share."""
_ACCURACY_MARGIN = 0.005


class Trust(NamedTuple):
    """How far to trust a model. The level is its skill, or what outweighs clear skill."""

    level: str
    sign: str
    headline: Message
    advice: Message
    sentence: Message
    """The same with its figures, as the last line of a verdict."""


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


def verdict(
    scores: Scores | None, findings: Sequence[Finding] = (), groups: FewGroups | None = None
) -> list[Message]:
    """How often the model is right, what it misses, what caution costs, and whether to trust it."""
    pooled = overall_figures(scores) if scores and (not groups or groups.pooled) else []
    return [*pooled, *group_figures(groups), trust(scores, findings, groups).sentence]


def plain_rule(baseline: Persistence) -> Message:
    if baseline.factor is None:
        return say("repeating the last known grade")
    return say("a plain threshold on the current reading of '{factor}'", factor=baseline.factor)


def overall_figures(scores: Scores) -> list[Message]:
    if baseline := scores.persistence:
        right = say(
            "The likely grade was right for {accuracy} of rows that the model had not seen. "
            "With no model, {rule} would be right for {plain}.",
            accuracy=ranged(scores.accuracy),
            rule=plain_rule(baseline),
            plain=percent(baseline.accuracy),
        )
    else:
        right = say(
            "The likely grade was right for {accuracy} of sites that the model had not seen. "
            "Always guessing {grade} would be right for {guess}.",
            accuracy=ranged(scores.accuracy),
            grade=scores.commonest_grade,
            guess=percent(scores.commonest_accuracy),
        )
    lines = [right]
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
    return lines


def group_figures(groups: FewGroups | None) -> Iterator[Message]:
    if groups is None:
        return
    yield say(
        "The groups of '{column}' ({count}) are too few, or too unequal, to show how the model "
        "would do in a new group. Each group's own score follows.",
        column=groups.column,
        count=groups.count,
    )
    for name, own in groups.scores.items():
        yield say(
            "{group} (sites: {rows}), graded by a model of {trained_on} other sites: {accuracy} "
            "right, {missed} of hazardous sites missed, {over} false alarms.",
            group=name,
            rows=own.accuracy.rows,
            trained_on=own.trained_on,
            accuracy=ranged(own.accuracy),
            missed=ranged(own.missed) if own.missed else "-",
            over=percent(own.over_graded.estimate) if own.over_graded else "-",
        )


def trust(
    scores: Scores | None, findings: Sequence[Finding] = (), groups: FewGroups | None = None
) -> Trust:
    """The one rule behind a report's banner and the last line of a verdict."""
    if groups and not groups.pooled:
        advice = say(
            "Do not rely on its grades. To test it on new sites of these same groups, train "
            "without --group."
        )
        return _trust(
            "unknown", "?", say("Too few groups to tell whether this model works"), advice
        )
    if scores is None or scores.skill == "unknown":
        return Trust(
            "unknown",
            "?",
            say("Too few sites to tell whether this model works"),
            say("Do not rely on it until it has been tested on more graded sites."),
            _too_few(scores),
        )
    if scores.skill == "none":
        return Trust(
            "none",
            "✕",
            say("This model has no skill: do not rely on it"),
            say("On sites that it had not seen, it was not reliably better than guessing."),
            say(
                "The model has no skill: its probabilities are not reliably better than guessing. "
                "Do not rely on its grades."
            ),
        )
    baseline = scores.persistence
    if baseline and baseline.skill != "clear":
        headline = say("This model is not clearly better than {rule}", rule=plain_rule(baseline))
        advice = say(
            "Do not use it to clear a site. For early warning from a sensor log, use "
            "`minerisk forecast`."
        )
        return _trust("weak", "!", headline, advice)
    gain = percent(max(0, 1 - scores.rps / scores.guess_rps))
    inspect_only = say("Use it to decide what to inspect first, never to clear a site.")
    if scores.skill == "weak":
        sentence = say(
            "The model's skill is weak: its probabilities have only {gain} less error than "
            "guessing. Use it to decide what to inspect first, not to clear a site.",
            gain=gain,
        )
        headline = say("This model is only a little better than guessing")
        return Trust("weak", "!", headline, inspect_only, sentence)
    if misses := next(_high_misses(scores), None):
        return _trust("misses", "!", misses, inspect_only)
    if column := next((f.message for f in findings if f.kind == "deciding column"), None):
        advice = say(
            "{finding} The figures hold only if it is measured before the grade is known. If it "
            "is not, name it in --ignore and train again.",
            finding=column,
        )
        return _trust("one-column", "!", say("This model's skill rests on one column"), advice)
    advice = say("Act on each site's action grade, and have an engineer review every flagged site.")
    if baseline:
        headline = say("This model does clearly better than {rule}", rule=plain_rule(baseline))
        return _trust("clear", "✓", headline, advice)
    return Trust(
        "clear",
        "✓",
        say("This model does clearly better than guessing"),
        advice,
        say(
            "The model has clear skill: its probabilities have {gain} less error than guessing. "
            "Act on the action grade, and review every flagged site.",
            gain=gain,
        ),
    )


def readiness(findings: Sequence[Finding], rows: int) -> tuple[Trust, list[Message]]:
    """Whether a table can be trained on as it stands, and the reasons."""
    if stops := [each.message for each in findings if each.severity == "stop"]:
        advice = say("Settle these points, then inspect the table again.")
        return _trust("none", "✕", say("This table is not ready for training"), advice), stops
    warnings = [each.message for each in findings if each.severity == "warning"]
    if warnings := [*_few_rows(rows), *warnings]:
        advice = say("They may make a model worse, or its figures less sure.")
        headline = say("This table is ready for training, but read these warnings")
        return _trust("weak", "!", headline, advice), warnings
    advice = say("The audit found no fault. Only training can show whether a model of it works.")
    return _trust("clear", "✓", say("This table is ready for training"), advice), []


def _few_rows(rows: int) -> Iterator[Message]:
    if rows < FEW_ROWS:
        yield say(
            "{rows} rows prove little: go by the intervals, not the estimates, and add past sites.",
            rows=rows,
        )


def _trust(level: str, sign: str, headline: Message, advice: Message) -> Trust:
    sentence = say("{headline}. {advice}", headline=headline, advice=advice)
    return Trust(level, sign, headline, advice, sentence)


def _high_misses(scores: Scores) -> Iterator[Message]:
    if (missed := scores.action.missed) and missed.estimate > HIGH_MISSED:
        yield say("This model misses {share} of hazardous sites", share=percent(missed.estimate))
    for grade, missed in reversed(scores.action.missed_by_grade.items()):
        if missed and missed.low > _HIGH_MISSED_IN_A_GRADE:
            yield say(
                "This model misses {share} of the sites of grade {grade}",
                share=percent(missed.estimate),
                grade=grade,
            )


def _too_few(scores: Scores | None) -> Message:
    if scores is None:
        return say(
            "There are too few rows or groups to test this model. Do not rely on its grades."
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
    scores: Scores | None,
    groups: FewGroups | None,
    promises: Sequence[Promise],
    counts: dict[str, int],
    miss_rate: float,
) -> Iterator[Message]:
    """What the figures cannot show."""
    yield from _few_rows(sum(counts.values()))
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
    if scores and (not groups or groups.pooled):
        yield from _observed_cautions(scores, promises)
    yield say(
        "The miss rate holds for sites like the past ones. Drift over time, or a different mine, "
        "can break it: test it on later outcomes with `minerisk check`."
    )


def _observed_cautions(scores: Scores, promises: Sequence[Promise]) -> Iterator[Message]:
    for promise in promises:
        # These misses are an average over the folds' models, so the average rate applies.
        seen = scores.action.missed_by_grade[promise.grade]
        if seen and promise.rows and seen.low > promise.rate:
            yield say(
                "The promise does not hold for grade {grade}: {missed} of its sites were missed, "
                "against {rate} promised.",
                grade=promise.grade,
                missed=ranged(seen),
                rate=percent(promise.rate),
            )
    if scores.accuracy.estimate < scores.commonest_accuracy + _ACCURACY_MARGIN:
        yield say(
            "The likely grade is no more accurate than always guessing {grade}.",
            grade=scores.commonest_grade,
        )
