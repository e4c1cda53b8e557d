"""Training with the files that it writes, for Python and the command line alike."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import minerisk
from minerisk.messages import InputError, Progress, catalogue
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Source
from minerisk.utils.files import atomic_write, check_output
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.logs.sensor_log import Logs
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.codec import is_model_file

Destination = str | PathLike[str] | None


def train(
    source: Source,
    target: str | None = None,
    *,
    grades: Sequence[object] | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = None,
    time_ordered: bool = False,
    preset: str | PathLike[str] | None = None,
    rising: Sequence[str] = (),
    falling: Sequence[str] = (),
    free: Sequence[str] = (),
    method: str = "auto",
    kernel: str | None = None,
    multiclass: str | None = None,
    miss_rate: float = 0.1,
    seed: int = 0,
    scheduler: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    output: Destination = None,
    report: Destination = None,
    figures: Destination = None,
    lang: str = "en",
    force: bool = False,
    progress: Progress | None = None,
) -> Model:
    """Train a model on past sites, and test the whole procedure on sites that it has not seen.

    Parameters
    ----------
    source : path or DataFrame
        The past sites, one a row.
    target : str, optional
        The column that holds the grades. A preset names its own.
    grades : list or str, optional
        The grades, from safest to most dangerous; for numbers, also "ascending" or "descending".
        Needed unless a preset or an ordered ``Categorical`` gives the order.
    ignore, keep : list of str
        Columns that are not inputs; columns that are, whatever the audit says.
    group : str, optional
        Rows that are alike in this column share a fold.
    time_ordered : bool, default=False
        Whether the rows form a sequence, earliest first.
    preset : str or path, optional
        As in `load_preset`. It gives the target, grades, columns, legal limits and rules.
    rising, falling, free : list of str
        Columns along which danger never falls; never rises; or may do either. They override the
        preset. Other columns get a direction if the table shows one clearly.
    method : str, default="auto"
        The default model, or one of the papers' methods, such as "pca-de-svm" or "ga-lssvm".
    kernel, multiclass : str, optional
        The kernel and multiclass scheme of an SVM or LS-SVM method.
    miss_rate : float, default=0.1
        The share of each hazardous grade's sites that the action grade may under-grade.
    seed : int, default=0
        The same seed gives the same model.
    scheduler : str, optional
        The address of a dask scheduler that runs the folds.
    sheet, encoding, decimal : str, optional
        As in `read_table`.
    output, report : path, optional
        Where to save the model, and its HTML report.
    figures : path, optional
        A folder for every figure and table, as in `write_figures`.
    lang : {"en", "zh"}, default="en"
        The language of the report and the figures.
    force : bool, default=False
        Whether to replace files that are not minerisk's own output of the same kind.
    progress : callable, optional
        Called with a message and the share of the work that is done.

    Returns
    -------
    Model
        Its ``training`` holds the validation's figures.

    Examples
    --------
    >>> sites = minerisk.simulate_gas(rows=80)
    >>> model = minerisk.train(sites, preset="gas", output="gas.model")
    >>> model.grades
    ['0', '1', '2', '3', '4']
    """
    check_report([source, preset], report, lang, force, output, figures)
    if output:
        check_output(output, is_model_file, force, [source, preset])
    options = TableOptions.among(locals())
    table = open_table(source, options.reading)
    # Imported only now, so that a table past a limit is refused without waiting for scikit-learn.
    from minerisk.workflow import training

    model = training.train(
        table,
        method=method,
        kernel=kernel,
        multiclass=multiclass,
        miss_rate=miss_rate,
        seed=seed,
        scheduler=scheduler,
        progress=progress,
        **vars(options),
    )
    save_with_report(model.training, partial(model.save, force=force), output, report, lang)
    if figures:
        minerisk.write_figures(figures, model, lang, force=force)
    return model


def forecast(
    log: Logs,
    sensor: str,
    limits: str | float | Sequence[float],
    horizon: str | timedelta = "3min",
    *,
    ignore: Sequence[str] = (),
    calibration: Sequence[str] = (),
    miss_rate: float = 0.1,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    output: Destination = None,
    report: Destination = None,
    figures: Destination = None,
    lang: str = "en",
    force: bool = False,
    progress: Progress | None = None,
) -> ForecastModel:
    """Learn from a raw sensor log to warn before a limit is reached, and test it by events.

    Parameters
    ----------
    log : path, DataFrame, or a list of them
        A log with times: wide, with a column for each sensor, or long, with tags and values.
    sensor : str
        The column or tag to forecast. The recent past of every sensor is used.
    limits : list of float
        The limits, in the sensor's unit. A grade is the number of them that are reached.
    horizon : str or timedelta, default="3min"
        How far ahead to warn, such as "90s", "3min" or "1h".
    ignore : list of str
        Columns or tags to leave out.
    calibration : list of str
        The log's own status words or codes for calibration. The usual words are known.
    miss_rate : float, default=0.1
        The share of events that may come without a warning.
    seed : int, default=0
        The same seed gives the same model.
    sheet, encoding, decimal : str, optional
        As in `read_table`.
    output, report, figures, lang, force, progress
        As in `train`.

    Returns
    -------
    ForecastModel
        Its ``training`` holds the figures of the test, beside those of a plain threshold.

    Examples
    --------
    >>> log = minerisk.simulate_longwall(hours=12)
    >>> model = minerisk.forecast(log, sensor="CH4 return", limits=[1.0, 1.5], horizon="3min")
    >>> model.grades
    ['0', '1', '2']
    """
    from minerisk.workflow.forecasts.training import train_forecast

    sources = log if isinstance(log, list | tuple) else [log]
    check_report(sources, report, lang, force, output, figures)
    if output:
        check_output(output, is_model_file, force, sources)
    model = train_forecast(
        log,
        sensor,
        limits,
        horizon,
        ignore=ignore,
        calibration=calibration,
        miss_rate=miss_rate,
        seed=seed,
        reading=ReadOptions(sheet, encoding, decimal),
        progress=progress,
    )
    save_with_report(model.training, partial(model.save, force=force), output, report, lang)
    if figures:
        minerisk.write_figures(figures, model, lang, force=force)
    return model


def check_report(
    inputs: Sequence[object],
    report: Destination,
    lang: str,
    force: bool,
    output: Destination = None,
    figures: Destination = None,
) -> None:
    """Refuse at the start a report or figures that cannot be written or would destroy a file."""
    catalogue(lang)
    if figures:
        from minerisk.report.figures.folder import check_folder

        check_folder(figures, force, inputs, outputs=[output, report])
    if not report:
        return
    from minerisk.report.pages import is_report

    if output and Path(output).resolve() == Path(report).resolve():
        raise InputError("The output and the report cannot both be {path}.", path=output)
    if Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError("End the report's name in .html: {path}", path=report)
    check_output(report, is_report, force, inputs)


def save_with_report(
    result: Any, save: Callable[[Any], None], output: Destination, report: Destination, lang: str
) -> None:
    """Write the output and the result's report, or neither."""
    with ExitStack() as pending:
        if report:
            from minerisk.report.pages import REPORT, render_report

            page = render_report(result, lang).encode()
            file = pending.enter_context(atomic_write(report, kind=REPORT))
            file.write(page)
            file.flush()
        if output:
            save(output)
