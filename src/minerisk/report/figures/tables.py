"""The numbers behind a result's figures, and the papers' tables, as DataFrames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from minerisk.evaluation.results import Rate, Scores
from minerisk.messages import Message, say
from minerisk.report.column_labels import KINDS, ROLES
from minerisk.report.figures.catalogue import Study, summary_of
from minerisk.report.figures.kinds import Text
from minerisk.report.wording import rendered
from minerisk.workflow.forecasts.summaries import ForecastSummary
from minerisk.workflow.model import SavedModel
from minerisk.workflow.results.summaries import (
    CompareSummary,
    CorrelationSummary,
    TableSummary,
    TrainSummary,
    Tuning,
)

Columns = Iterable[tuple[Text, Any]]
"""Each column's heading and values."""


class Sheet(NamedTuple):
    name: str
    title: Message
    """Short enough to name a sheet."""
    columns: Columns
    keys: int = 1
    """How many of the first columns form the index."""

    def frame(self, lang: str) -> pd.DataFrame:
        words = partial(rendered, lang=lang)
        headings, columns = zip(*self.columns, strict=True)
        cells = (list(map(words, own)) if isinstance(own, list | tuple) else own for own in columns)
        frame = pd.DataFrame(dict(enumerate(cells))).set_index(list(range(self.keys)))
        names = list(map(words, headings))
        return frame.set_axis(names[self.keys :], axis="columns").rename_axis(names[: self.keys])


def make_tables(result: Study | SavedModel, lang: str = "en") -> dict[str, pd.DataFrame]:
    """Give every table of a result. Shares are fractions of 1.

    Parameters
    ----------
    result : model or summary
        What `inspect`, `train`, `compare` or `forecast` returned. A model that was loaded from a
        file lacks the two tables that have a line for each site.
    lang : {"en", "zh"}, default="en"
        The language of the headings.

    Returns
    -------
    dict of DataFrame
        By name. The names are the same in every language.

    Examples
    --------
    >>> tables = minerisk.make_tables(minerisk.inspect(minerisk.simulate_gas(), preset="gas"))
    >>> tables["correlations"].shape
    (4, 4)
    """
    return {sheet.name: sheet.frame(lang) for sheet in sheets(summary_of(result, lang))}


def sheets(summary: Study) -> Iterator[Sheet]:
    if isinstance(summary, ForecastSummary):
        yield from _of_forecast(summary)
        return
    headings = [say("Column"), say("Read as"), say("Unit"), say("Empty cells"), say("Use")]
    rows = [(c.name, KINDS[c.kind], c.unit, c.empty, ROLES[c.role]) for c in summary.columns]
    yield Sheet("columns", say("Columns"), _by_rows(headings, rows))
    if summary.structure:
        yield from _of_structure(summary, summary.structure)
    if isinstance(summary, TrainSummary):
        yield from _of_training(summary)
    if isinstance(summary, CompareSummary):
        yield from _of_comparison(summary)
    if summary.details.tests:
        yield Sheet("test-samples", say("Test samples"), _test_samples(summary), keys=2)


def _by_rows(headings: Sequence[Text], rows: Iterable[Sequence[Any]]) -> Columns:
    return zip(headings, zip(*rows, strict=True), strict=True)


def _of_structure(summary: TableSummary, found: CorrelationSummary) -> Iterator[Sheet]:
    factors = (say("Factor"), found.factors)
    square = _by_rows(found.factors, found.correlations)
    yield Sheet("correlations", say("Correlations"), [factors, *square])
    square = _by_rows(found.factors, found.p_values)
    yield Sheet("p-values", say("Correlation p-values"), [factors, *square])
    components = [f"Y{k + 1}" for k in range(len(found.eigenvalues))]
    columns = [
        (say("Component"), components),
        (say("Eigenvalue"), found.eigenvalues),
        (say("Share of variance"), np.diff(found.cumulative_variance, prepend=0)),
        (say("Cumulative variance"), found.cumulative_variance),
        (say("Formula"), found.formulas + [None] * (len(components) - len(found.formulas))),
    ]
    yield Sheet("eigenvalues", say("Eigenvalues"), columns)
    kept = components[: len(found.loadings[0])]
    yield Sheet("loadings", say("Loadings"), [factors, *_by_rows(kept, found.loadings)])
    if (scores := summary.details.component_scores) is not None:
        site_columns = [*_sites(summary, slice(None)), *zip(kept, scores.T, strict=True)]
        if summary.grade_counts:
            site_columns.append((say("Grade"), _grades(summary, summary.details.grades)))
        yield Sheet("component-scores", say("Component scores"), site_columns)


def _sites(summary: TableSummary, positions: Any) -> Columns:
    names = summary.details.names.iloc[positions]
    yield say("Row"), names.index.to_numpy()
    yield from ((header, cells.to_numpy()) for header, cells in names.items())


def _grades(summary: TableSummary, places: Any) -> Any:
    return np.array(list(summary.grade_counts), dtype=object)[places]


def _test_samples(summary: TableSummary) -> Columns:
    """Every method was tested on the same rows, in the same order."""
    tests = summary.details.tests
    first = next(iter(tests.values()))
    yield say("Split"), first["split"].to_numpy()
    yield from _sites(summary, first["position"])
    yield say("True grade"), _grades(summary, summary.details.grades[first["position"]])
    if isinstance(summary, TrainSummary):
        yield say("Likely grade"), _grades(summary, first["likely"])
        yield say("Action grade"), _grades(summary, first["action"])
    else:
        yield from ((method, _grades(summary, own["likely"])) for method, own in tests.items())


def _of_training(summary: TrainSummary) -> Iterator[Sheet]:
    if own := summary.pooled_scores:
        yield from _of_scores(summary, own)
    if summary.importance:
        headings = [say("Factor"), say("Rise in RPS when shuffled")]
        yield Sheet("importance", say("Importance"), _by_rows(headings, summary.importance.items()))
    rules = [
        (rule.name, name, *(_estimate(share) for _, share in scores))
        for rule in summary.rules
        for name, scores in rule.table
    ]
    if rules:
        headings = [say("The rule"), say("Graded by"), say("Accuracy")]
        headings += [say("Missed hazards"), say("False alarms")]
        yield Sheet("rules", say("Rules"), _by_rows(headings, rules), keys=2)
    yield from _of_searches({summary.method: summary.tuning})


def _of_scores(summary: TrainSummary, scores: Scores) -> Iterator[Sheet]:
    rates = [
        (say("Accuracy of the likely grade"), scores.accuracy),
        (say("Missed by the likely grade"), scores.likely.missed),
        (say("Missed by the action grade"), scores.action.missed),
        (say("False alarms of the likely grade"), scores.likely.over_graded),
        (say("False alarms of the action grade"), scores.action.over_graded),
        *((say("Recall of grade {grade}", grade=g), own) for g, own in scores.recall.items()),
    ]
    rows: list[tuple[Any, ...]] = [(name, r.estimate, r.low, r.high) for name, r in rates if r]
    rows += [(say("Kappa"), scores.kappa, None, None), ("RPS", scores.rps, None, None)]
    headings = [say("Measure"), say("Estimate"), *_INTERVAL]
    yield Sheet("scores", say("Scores"), _by_rows(headings, rows))
    kinds = [(say("Likely grade"), scores.likely), (say("Action grade"), scores.action)]
    yield _confusion(summary, say("Grade given"), [(name, own.confusion) for name, own in kinds])
    if scores.trade_off:
        curve = _by_rows([say("Missed hazards"), say("False alarms")], scores.trade_off)
        yield Sheet("trade-off", say("What caution costs"), curve)
    if bins := [(each.stated, each.observed, each.count) for each in scores.calibration]:
        headings = [say("Probability stated"), say("How often it came true"), say("Cases")]
        yield Sheet("calibration", say("Probability calibration"), _by_rows(headings, bins))


_INTERVAL = (say("95% interval, low"), say("95% interval, high"))


def _estimate(rate: Rate | None) -> float:
    return rate.estimate if rate else np.nan


def _confusion(
    summary: TableSummary, heading: Message, matrices: Iterable[tuple[Text, list[list[float]]]]
) -> Sheet:
    grades = list(summary.grade_counts)
    rows = [(name, g, *row) for name, own in matrices for g, row in zip(grades, own, strict=True)]
    columns = _by_rows([heading, say("True grade"), *grades], rows)
    return Sheet("confusion", say("Confusion matrices"), columns, keys=2)


def _of_comparison(summary: CompareSummary) -> Iterator[Sheet]:
    methods = summary.methods.items()
    headings: list[Text] = [say("Method"), say("Accuracy"), *_INTERVAL]
    headings += [say("Missed by the likely grade"), say("Missed by the action grade")]
    headings += [say("False alarms of the action grade"), say("Kappa"), "RPS"]
    headings += [say("p-value against the best"), say("Seconds a fit")]
    rows: list[tuple[Any, ...]] = [
        (
            *(name, own.accuracy.estimate, own.accuracy.low, own.accuracy.high),
            *map(_estimate, (own.missed, own.action_missed, own.action_over_graded)),
            *(own.kappa, own.rps, own.p_value, own.seconds),
        )
        for name, own in methods
    ]
    yield Sheet("accuracies", say("Accuracies"), _by_rows(headings, rows))
    headings = [say("Split"), say("Method"), say("Penalty C (the gas paper's γ)")]
    headings += [say("Kernel width σ"), say("Seconds a fit"), say("Converged at generation")]
    rows = [
        (
            *(number, name, *map(split.paper_parameters.get, ("gamma", "sigma"))),
            *(split.seconds, split.converged_generation, split.accuracy),
        )
        for name, own in methods
        for number, split in enumerate(own.splits, start=1)
    ]
    if rows:
        columns = _by_rows([*headings, say("Accuracy")], sorted(rows, key=lambda row: row[0]))
        yield Sheet("comparison", say("Comparison by split"), columns, keys=2)
    yield _confusion(summary, say("Method"), [(name, own.confusion) for name, own in methods])
    yield from _of_searches({name: own.tuning for name, own in methods})


def _of_searches(methods: Mapping[str, Tuning | None]) -> Iterator[Sheet]:
    if not (tunings := {name: own for name, own in methods.items() if own}):
        return
    rows: list[tuple[Any, ...]] = [
        (name, *setting) for name, own in tunings.items() for setting in own.parameters.items()
    ]
    headings = [say("Method"), say("Parameter"), say("Value")]
    yield Sheet("parameters", say("Parameters chosen"), _by_rows(headings, rows), keys=2)
    rows = [
        (name, generation, best, own.mean_history[generation] if own.mean_history else np.nan)
        for name, own in tunings.items()
        for generation, best in enumerate(own.history)
    ]
    headings = [say("Method"), say("Generation"), say("Best fitness"), say("Mean fitness")]
    yield Sheet("search", say("Search convergence"), _by_rows(headings, rows), keys=2)


def _of_forecast(summary: ForecastSummary) -> Iterator[Sheet]:
    headings = [say("Limit"), say("Rule"), say("Number of events"), say("Events warned of")]
    headings += [say("Median lead (s)"), say("False alarms a shift"), say("Quiet time in alarm")]
    rows: list[tuple[Any, ...]] = [
        (
            *(limit, rule, score.count, score.warned, score.median_lead_seconds),
            *(score.false_alarms_per_shift, score.quiet_time_in_alarm, auc),
        )
        for limit, rule, score, auc in summary.event_scores()
    ]
    yield Sheet("events", say("Events"), _by_rows([*headings, say("AUC")], rows), keys=2)
    if traces := list(enumerate(summary.traces, start=1)):
        rows = [(number, own.time, own.limit, own.lead_seconds) for number, own in traces]
        headings = [say("Event"), say("Time"), say("Limit"), say("Lead (s)")]
        yield Sheet("each-event", say("Each event"), _by_rows(headings, rows))
        rows = [(n, *at) for n, own in traces for at in zip(own.seconds, own.readings, strict=True)]
        columns = _by_rows([say("Event"), say("Seconds from the event"), summary.sensor], rows)
        yield Sheet("traces", say("Readings around events"), columns, keys=2)
