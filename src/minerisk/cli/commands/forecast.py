"""The forecast command, and how a forecast's test appears in the terminal."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o

if TYPE_CHECKING:
    from minerisk.cli.console import Console
    from minerisk.workflow.forecasts.summaries import ForecastSummary


@o.shared(o.read_options)
def forecast(
    logs: Annotated[
        list[str], typer.Argument(help="A sensor log, wide or long, in one or several files.")
    ],
    sensor: Annotated[str, typer.Option(metavar="NAME", help="The column or tag to forecast.")],
    limits: Annotated[
        str, typer.Option(metavar="A,B", help="The limits, in the sensor's unit, such as 1.0,1.5.")
    ],
    horizon: Annotated[
        str, typer.Option(metavar="TIME", help="How far ahead to warn, such as 90s or 3min.")
    ] = "3min",
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Columns or tags to leave out.")
    ] = None,
    calibration: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The log's own status words or codes for calibration."),
    ] = None,
    miss_rate: Annotated[
        float, typer.Option(metavar="R", help="The share of events that may come unwarned.")
    ] = 0.1,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same model.")] = 0,
    report: o.Report = None,
    figures: o.Figures = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Learn from a raw sensor log to warn before a limit is reached."""
    from glob import glob
    from pathlib import Path

    from minerisk.cli.console import Console, progress_shown
    from minerisk.cli.printing import show
    from minerisk.messages import catalogue, say

    catalogue(lang)
    # Windows' shells leave wildcards to the program.
    files = [
        file
        for log in logs
        for file in ([] if Path(log).exists() else sorted(glob(log))) or [log]  # noqa: PTH207
    ]
    with progress_shown(lang) as progress:
        model = minerisk.forecast(
            files,
            sensor,
            limits,
            horizon,
            ignore=ignore or (),
            calibration=calibration or (),
            miss_rate=miss_rate,
            seed=seed,
            output=output,
            report=report,
            figures=figures,
            lang=lang,
            force=force,
            progress=progress,
            **options,
        )
    show(model.training, as_json, lang, output, report, figures)
    if not output:
        Console(lang, sys.stderr).lines(
            say("The model was not saved. Add -o face.model to keep it.")
        )


def print_forecast(out: "Console", summary: "ForecastSummary") -> None:
    from minerisk.messages import say

    if summary.simulated:
        out.lines(say("This table is simulated. It says nothing about any real mine."))
    out.lines(
        say("Rows of {table}: {rows}", table=summary.provenance.table, rows=summary.rows),
        say("Inputs: {inputs}", inputs=", ".join(summary.features)),
        summary.task,
    )
    out.section(say("How the table was read"), summary.notes)
    out.heading(say("Events"))
    out.lines(summary.validation, summary.definitions, "")
    out.table(*summary.event_table())
    out.section(say("Cautions"), summary.cautions)
    out.section(say("Verdict"), [summary.headline, *summary.verdict])
