"""The commands that read a table of past sites. Each imports its work only when it runs."""

import sys
from functools import partial
from typing import Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o
from minerisk.workflow.presets.built_in import PRESET_NAMES


@o.shared(o.table_options, o.read_options)
def inspect(
    table: o.Table,
    report: o.Report = None,
    figures: o.Figures = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Show how a table is read, its audit, correlations and components."""
    from minerisk.api import check_report
    from minerisk.cli.printing import show

    check_report([table, options.get("preset")], report, lang, force, figures=figures)
    summary = minerisk.inspect(table, **options)
    if report:
        minerisk.write_report(report, summary, lang, force=force)
    if figures:
        minerisk.write_figures(figures, summary, lang, force=force)
    show(summary, as_json, lang, report, figures)


@o.shared(o.table_options, o.direction_options, o.fit_options, o.read_options)
def train(
    table: o.Table,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto, pca-de-svm, de-svm, ga-lssvm, grid-lssvm, lssvm, pca-naive-bayes, pca-bp "
            "or random-forest.",
        ),
    ] = "auto",
    miss_rate: Annotated[
        float,
        typer.Option(
            metavar="R", help="The share of hazardous sites that the action grade may under-grade."
        ),
    ] = 0.1,
    report: o.Report = None,
    figures: o.Figures = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Train a model on past sites, and test it on sites that it has not seen."""
    from minerisk.cli.console import Console
    from minerisk.cli.grade_order import run_asking_order
    from minerisk.cli.printing import show
    from minerisk.messages import say

    job = partial(
        minerisk.train, output=output, report=report, figures=figures, lang=lang, force=force
    )
    model = run_asking_order(job, table, lang, options | {"method": method, "miss_rate": miss_rate})
    show(model.training, as_json, lang, output, report, figures)
    if not output:
        Console(lang, sys.stderr).lines(
            say("The model was not saved. Add -o site.model to keep it.")
        )


@o.shared(o.table_options, o.direction_options, o.fit_options, o.read_options)
def compare(
    table: o.Table,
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
    report: o.Report = None,
    figures: o.Figures = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Compare every method on the same folds."""
    from minerisk.api import check_report
    from minerisk.cli.grade_order import run_asking_order
    from minerisk.cli.printing import show

    check_report([table, options.get("preset")], report, lang, force, figures=figures)
    options |= {"methods": methods, "protocol": protocol}
    summary = run_asking_order(minerisk.compare, table, lang, options)
    if report:
        minerisk.write_report(report, summary, lang, force=force)
    if figures:
        minerisk.write_figures(figures, summary, lang, force=force)
    show(summary, as_json, lang, report, figures)


def template(
    preset: Annotated[str, typer.Argument(help=f"{PRESET_NAMES} or a TOML file.")],
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A blank .xlsx, or .toml for a copy to edit."
        ),
    ],
    force: o.Force = False,
    lang: o.Lang = "en",
) -> None:
    """Write a preset's blank workbook, with drop-downs."""
    from minerisk.cli.console import Console
    from minerisk.workflow.presets.export import write_template

    write_template(preset, output, lang, force=force)
    Console(lang, sys.stderr).wrote(output)
