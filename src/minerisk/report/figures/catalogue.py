"""Which figures a result has."""

import logging
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from minerisk.messages import InputError, Message, catalogue, say
from minerisk.report import palette
from minerisk.report.figures import scores, structure
from minerisk.report.figures.events import event_trace
from minerisk.report.figures.kinds import Plot
from minerisk.report.figures.rules import rule_chart
from minerisk.workflow.forecasts.summaries import ForecastSummary
from minerisk.workflow.model import SavedModel
from minerisk.workflow.results.summaries import CompareSummary, TableSummary, TrainSummary, Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Study: TypeAlias = TableSummary | ForecastSummary
FIGURE_NAMES = re.compile(
    "correlations|scree|loadings|component-scores|accuracies|importance|trade-off|calibration"
    r"|search|(search|confusion|predicted|rule|event)-.+"
)


class Entry(NamedTuple):
    name: str
    """The file's name, without its suffix."""
    caption: Message
    plot: Plot


def draw_figures(result: Study | SavedModel, lang: str = "en") -> dict[str, "Figure"]:
    """Draw every figure of a result, at the width of a journal's column.

    Parameters
    ----------
    result : model or summary
        What `inspect`, `train`, `compare` or `forecast` returned.
    lang : {"en", "zh"}, default="en"
        The language of the labels.

    Returns
    -------
    dict of matplotlib.figure.Figure
        By the names of their files in `write_figures`. Each one's ``get_label()`` is its caption.

    Examples
    --------
    >>> figures = minerisk.draw_figures(minerisk.inspect(minerisk.simulate_gas(), preset="gas"))
    >>> list(figures)
    ['correlations', 'scree', 'loadings', 'component-scores']
    >>> figures["scree"].savefig("scree.pdf")
    """
    from minerisk.report.figures.journal import journal_figure

    summary = summary_of(result, lang)
    figures = {}
    for name, caption, plot in entries(summary):
        figures[name] = journal_figure(plot, lang, summary.simulated)
        figures[name].set_label(caption.render(lang))
    if missing := {each for figure in figures.values() for each in figure.missing_characters}:
        message = say(
            "No installed font has the characters {characters}, so they are boxes in PDF and PNG "
            "figures. Install a font that has them, such as Noto Sans CJK SC for Chinese, and run "
            "this again. SVG figures hold the right text.",
            characters="".join(sorted(missing)[:12]) + "…" * (len(missing) > 12),
        )
        logging.getLogger("minerisk").warning("%s", message.render(lang))
    return dict(figures)


def summary_of(result: object, lang: str) -> Study:
    catalogue(lang)  # Refuses an unknown language.
    summary = getattr(result, "training", result)
    if not isinstance(summary, Study):
        raise InputError(
            "A {kind} has no figures. Give what inspect, train, compare or forecast returned.",
            kind=type(result).__name__,
        )
    return summary


def entries(summary: Study) -> Iterator[Entry]:
    if isinstance(summary, ForecastSummary):
        for number, trace in enumerate(summary.traces, start=1):
            at = {"time": trace.time, "limit": summary.amount(trace.limit)}
            caption = say("Event of {time} at {limit}. {outcome}", outcome=trace.outcome, **at)
            yield Entry(f"event-{number:03}", caption, event_trace(trace, summary.sensor))
        return
    yield from _of_table(summary)
    if isinstance(summary, TrainSummary):
        yield from _of_training(summary)
    if isinstance(summary, CompareSummary):
        yield from _of_comparison(summary)


def _of_table(summary: TableSummary) -> Iterator[Entry]:
    if not (found := summary.structure):
        return
    caption = say("Pearson correlations of the factors. Two-tailed p: * under 0.05, ** under 0.01")
    yield Entry("correlations", caption, structure.correlations(found))
    yield Entry("scree", say("Scree plot"), structure.scree(found))
    yield Entry("loadings", say("Loadings"), structure.loadings(found))
    plot = structure.component_scores(found, palette.colours(summary.grade_counts, summary.ordered))
    yield Entry("component-scores", say("Sites in component space"), plot)


def _of_training(summary: TrainSummary) -> Iterator[Entry]:
    grades = list(summary.grade_counts)
    if own := summary.pooled_scores:
        plot = scores.confusion(own.likely.confusion, grades, say("Likely grade"))
        yield Entry("confusion-likely", say("Likely grade against the truth"), plot)
        plot = scores.confusion(own.action.confusion, grades, say("Action grade"))
        yield Entry("confusion-action", say("Action grade against the truth"), plot)
        if own.trade_off:
            yield Entry("trade-off", say("What caution costs"), scores.trade_off(own))
        if own.calibration:
            caption = say("Can the probabilities be believed?")
            yield Entry("calibration", caption, scores.calibration(own))
    if summary.importance:
        yield Entry(
            "importance", say("Which factors matter"), scores.importance(summary.importance)
        )
    yield from _of_method(summary, summary.method, summary.method, summary.tuning)
    for number, rule in enumerate((rule for rule in summary.rules if rule.sites), start=1):
        chart = rule_chart(rule, rule.sites, palette.colours(grades))
        caption = say("The sites on the chart '{name}'", name=rule.name)
        yield Entry(f"rule-{number}", caption, chart)


def _of_comparison(summary: CompareSummary) -> Iterator[Entry]:
    yield Entry("accuracies", say("Accuracy of the likely grade"), scores.accuracies(summary))
    tunings = scores.searched({name: own.tuning for name, own in summary.methods.items()})
    if len(tunings) > 1:
        yield Entry("search", say("Search convergence"), scores.search_progress(tunings))
    for (name, own), stem in zip(summary.methods.items(), _stems(summary.methods), strict=True):
        plot = scores.confusion(own.confusion, list(summary.grade_counts), say("Likely grade"))
        yield Entry(f"confusion-{stem}", say("Confusion matrix of {method}", method=name), plot)
        yield from _of_method(summary, name, stem, own.tuning)


def _of_method(
    summary: TableSummary, method: str, stem: str, tuning: Tuning | None
) -> Iterator[Entry]:
    if tunings := scores.searched({method: tuning}):
        caption = say("Fitness by generation of {method}", method=method)
        yield Entry(f"search-{stem}", caption, scores.search_progress(tunings))
    if (tests := summary.details.tests.get(method)) is not None:
        # The splits before the first that tests a row again: one test set, or one round of folds.
        first = tests[tests["split"] < tests["split"].where(tests["position"].duplicated()).min()]
        first = first if len(first) else tests
        truth, likely = summary.details.grades[first["position"]], first["likely"].to_numpy()
        chart = scores.predicted_and_actual(truth, likely, list(summary.grade_counts))
        caption = say("Likely and true grade of each test sample, by {method}", method=method)
        yield Entry(f"predicted-{stem}", caption, chart)


def _stems(methods: Iterable[str]) -> list[str]:
    """A distinct name for each method that every file system accepts."""
    stems: list[str] = []
    for method in methods:
        stem = re.sub(r"\W+", "-", method.casefold())[:50].strip("-")
        while not stem or stem in stems:
            stem += str(len(stems) + 1)
        stems.append(stem)
    return stems
