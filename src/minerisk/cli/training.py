"""The commands that read a table of past sites. Each imports its work only when it runs."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from minerisk.cli import options as o


def inspect(
    context: typer.Context,
    table: o.Table,
    target: o.Target = None,
    grades: o.Grades = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    group: o.Group = None,
    time_ordered: o.TimeOrdered = False,
    preset: o.Preset = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    report: o.Report = None,
    as_json: o.Json = False,
    lang: o.Lang = "en",
) -> None:
    """Show how a table is read, its audit, correlations and components."""
    from minerisk.api import check_outputs
    from minerisk.cli.printing import print_inspection
    from minerisk.workflow import inspection

    check_outputs([table, preset], None, report, lang)
    _present(context, inspection.inspect(table, **o.table_options(context)), print_inspection)


def train(
    context: typer.Context,
    table: o.Table,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ] = None,
    target: o.Target = None,
    grades: o.Grades = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    group: o.Group = None,
    time_ordered: o.TimeOrdered = False,
    preset: o.Preset = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto, pca-de-svm, de-svm, ga-lssvm, grid-lssvm, lssvm, pca-naive-bayes, pca-bp "
            "or random-forest.",
        ),
    ] = "auto",
    kernel: o.Kernel = None,
    multiclass: o.Multiclass = None,
    miss_rate: Annotated[
        float,
        typer.Option(
            metavar="R", help="The share of hazardous sites that the action grade may under-grade."
        ),
    ] = 0.1,
    seed: o.Seed = 0,
    scheduler: o.Scheduler = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    report: o.Report = None,
    as_json: o.Json = False,
    lang: o.Lang = "en",
) -> None:
    """Train a model on past sites, and test it on sites that it has not seen."""
    from minerisk import api
    from minerisk.cli.console import Console, progress_shown
    from minerisk.cli.printing import print_training
    from minerisk.messages import say

    with progress_shown(lang) as progress:
        model = api.train(
            table,
            output=output,
            report=report,
            lang=lang,
            method=method,
            miss_rate=miss_rate,
            progress=progress,
            **o.fit_options(context),
        )
    o.show(context, model.training, print_training)
    if not output:
        Console(lang, sys.stderr).lines(
            say("The model was not saved. Add -o site.model to keep it.")
        )


def compare(
    context: typer.Context,
    table: o.Table,
    target: o.Target = None,
    grades: o.Grades = None,
    ignore: o.Ignore = None,
    keep: o.Keep = None,
    group: o.Group = None,
    time_ordered: o.TimeOrdered = False,
    preset: o.Preset = None,
    methods: Annotated[
        str | None, typer.Option(metavar="A,B", help="The methods to compare; by default, all.")
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A paper's own splits, scored on the raw vote: goaf (80/40, once) or gas "
            "(125/75, four times).",
        ),
    ] = None,
    kernel: o.Kernel = None,
    multiclass: o.Multiclass = None,
    seed: o.Seed = 0,
    scheduler: o.Scheduler = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    report: o.Report = None,
    as_json: o.Json = False,
    lang: o.Lang = "en",
) -> None:
    """Compare every method on the same folds."""
    from minerisk.api import check_outputs
    from minerisk.cli.console import progress_shown
    from minerisk.cli.printing import print_comparison
    from minerisk.workflow import comparison

    check_outputs([table, preset], None, report, lang)
    with progress_shown(lang) as progress:
        summary = comparison.compare(
            table, methods=methods, protocol=protocol, progress=progress, **o.fit_options(context)
        )
    _present(context, summary, print_comparison)


def template(
    preset: Annotated[str, typer.Argument(help="goaf, gas or a TOML file.")],
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A blank .xlsx, or .toml for a copy to edit."
        ),
    ],
    lang: o.Lang = "en",
) -> None:
    """Write a preset's blank workbook, with drop-downs."""
    from minerisk.cli.console import Console
    from minerisk.workflow.presets.export import write_template

    write_template(preset, output, lang)
    Console(lang, sys.stderr).wrote(output)


def _present(context: typer.Context, summary: Any, printer: Callable[[Any, Any], None]) -> None:
    if report := context.params["report"]:
        from minerisk.report.pages import write_report

        write_report(report, summary, context.params["lang"])
    o.show(context, summary, printer)
