"""Training with the files that it writes, for Python and the command line alike."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from minerisk.messages import InputError, catalogue
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Source
from minerisk.utils.files import atomic_write, check_output
from minerisk.workflow.model import Model

Destination = str | PathLike[str] | None


def train(
    source: Source,
    target: str | None = None,
    *,
    output: Destination = None,
    report: Destination = None,
    lang: str = "en",
    **options: Any,
) -> Model:
    """Train and validate a model on a file or DataFrame of past sites.

    The options are the command line's, as keywords: ``grades``, ``ignore``, ``keep``, ``group``,
    ``time_ordered``, ``preset``, ``sheet``, ``encoding``, ``decimal``, ``method``, ``kernel``,
    ``multiclass``, ``miss_rate``, ``seed`` and ``scheduler``. ``output`` saves the model, and
    ``report`` its report in the language ``lang``.
    """
    check_outputs([source, options.get("preset")], output, report, lang)
    reading = ReadOptions(*map(options.get, ("sheet", "encoding", "decimal")))
    table = open_table(source, reading)
    # Imported only now, so that a table past a limit is refused without waiting for scikit-learn.
    from minerisk.workflow import training

    model = training.train(table, target, **options)
    save_with_report(model.training, model.save, output, report, lang)
    return model


def check_outputs(
    inputs: Iterable[object], output: Destination, report: Destination, lang: str
) -> None:
    """Refuse, before the work starts, files that cannot be written or would destroy another."""
    catalogue(lang)
    for path in filter(None, (output, report)):
        check_output(path, inputs)
    if output and report and Path(output).resolve() == Path(report).resolve():
        raise InputError("The output and the report cannot both be {path}.", path=output)
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError("End the report's name in .html: {path}", path=report)


def save_with_report(
    result: Any, save: Callable[[Any], None], output: Destination, report: Destination, lang: str
) -> None:
    """Write the output and the result's report, or neither."""
    with ExitStack() as pending:
        if report:
            from minerisk.report.pages import render_report

            page = render_report(result, lang).encode()
            file = pending.enter_context(atomic_write(report))
            file.write(page)
            file.flush()
        if output:
            save(output)
