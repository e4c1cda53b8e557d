"""One self-contained HTML file for whatever a job found."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from minerisk.messages import InputError
from minerisk.report.excerpts import most_dangerous
from minerisk.report.templating import environment
from minerisk.utils.files import atomic_write
from minerisk.utils.own_output import is_own_output
from minerisk.workflow.forecasts.replay import Replay
from minerisk.workflow.forecasts.summaries import REPLAY_KEY, ForecastSummary
from minerisk.workflow.graded import Graded
from minerisk.workflow.results.summaries import CompareSummary, TableSummary, TrainSummary

Result: TypeAlias = TableSummary | ForecastSummary | Graded | Replay | pd.DataFrame
REPORT = "report"
"""The kind of output that a report is recorded as."""
_TEMPLATES: dict[type, str] = {
    TrainSummary: "train",
    CompareSummary: "compare",
    TableSummary: "inspect",
    ForecastSummary: "forecast",
}


def render_report(result: Result | Sequence[Result], lang: str = "en") -> str:
    """The report of one result, or of several in turn."""
    results = result if isinstance(result, list | tuple) and result else [result]
    chapters = [_chapter(each, lang) for each in results]
    return environment(lang).get_template("report/document.html").render(chapters=chapters)


def write_report(
    path: str | PathLike[str],
    result: Result | Sequence[Result],
    lang: str = "en",
    *,
    force: bool = False,
) -> None:
    """Write a report: one HTML file, which opens without a network.

    Parameters
    ----------
    path : path
        The file to write. An earlier report stays whole until the new one is complete.
    result : summary, DataFrame, or a list of them
        What `inspect` or `compare` returned, ``model.training``, or the table that
        ``model.grade`` returned. That table may have been sorted or filtered.
    lang : {"en", "zh"}, default="en"
        The report's language. A table's flags and reasons stay in the one it was graded in.
    force : bool, default=False
        Whether to replace a file that is not an unchanged minerisk report.

    Examples
    --------
    >>> model = minerisk.load("minerisk-demo/goaf.model")
    >>> graded = model.grade("minerisk-demo/goaf-new.csv")
    >>> minerisk.write_report("goafs.html", [model.training, graded])
    """
    with atomic_write(path, None if force else is_report, REPORT) as file:
        file.write(render_report(result, lang).encode())


def is_report(path: Path) -> bool:
    return is_own_output(path, REPORT)


def _chapter(result: object, lang: str) -> tuple[str, object]:
    """The name of a result's template, and what that template shows."""
    if isinstance(result, Replay):
        result = result.summary
    elif isinstance(result, pd.DataFrame) and REPLAY_KEY in result.attrs:
        result = ForecastSummary.model_validate_json(result.attrs[REPLAY_KEY])
    if isinstance(result, Graded | pd.DataFrame):
        return "grade", most_dangerous(result, lang)
    if type(result) not in _TEMPLATES:
        raise InputError(
            "There is no report of a {kind}. Give model.training, or what model.grade, inspect or "
            "compare returned.",
            kind=type(result).__name__,
        )
    return _TEMPLATES[type(result)], result
