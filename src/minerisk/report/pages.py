"""One self-contained HTML file for whatever a job found."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from minerisk.report.templating import environment
from minerisk.utils.files import atomic_write
from minerisk.workflow.results.summaries import CompareSummary, TableSummary, TrainSummary

if TYPE_CHECKING:
    from minerisk.workflow.graded import Graded

Result: TypeAlias = "TableSummary | Graded"


def render_report(result: "Result | Sequence[Result]", lang: str = "en") -> str:
    """The report of one result, or of several in turn."""
    results = result if isinstance(result, Sequence) else [result]
    chapters = [(_job(each), each) for each in results]
    return environment(lang).get_template("report/document.html").render(chapters=chapters)


def write_report(
    path: str | PathLike[str], result: "Result | Sequence[Result]", lang: str = "en"
) -> None:
    """Save the report. An earlier file at ``path`` stays whole until the new one is complete."""
    page = render_report(result, lang)
    with atomic_write(path) as file:
        file.write(page.encode())


def _job(result: Result) -> str:
    """The job that gave a result, which is also the name of its template."""
    if isinstance(result, TrainSummary):
        return "train"
    if isinstance(result, CompareSummary):
        return "compare"
    return "inspect" if isinstance(result, TableSummary) else "grade"
