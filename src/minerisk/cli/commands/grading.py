"""The commands that use a saved model. Each imports its work only when it runs."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o

if TYPE_CHECKING:
    from minerisk.tables.table import Table
    from minerisk.workflow.forecasts.model import ForecastModel
    from minerisk.workflow.forecasts.replay import Replay
    from minerisk.workflow.graded import Graded
    from minerisk.workflow.model import Model


@o.shared(o.read_options)
def grade(
    model: o.ModelFile,
    table: o.Table,
    output: o.GradedOutput = None,
    reasons: Annotated[
        bool, typer.Option(help="Give each grade's reasons. Without them, grading is much faster.")
    ] = True,
    similar: Annotated[
        int, typer.Option(min=0, max=20, metavar="N", help="Add the N most similar past cases.")
    ] = 0,
    report: o.Report = None,
    force: o.Force = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Grade new sites, or replay a log through a forecast."""

    def work(loaded: "Model | ForecastModel", sites: "Table") -> "Graded | Replay":
        graded = loaded.assess(sites, reasons=reasons, similar=similar)
        graded.options = {"similar": similar or None}
        return graded

    grade_file("grade", work, model, table, options, output, report, force, lang)


def grade_file(
    command: str,
    work: "Callable[[Any, Table], Graded | Replay]",
    model: str,
    table: str,
    reading: dict[str, Any],
    output: str | None,
    report: str | None,
    force: bool,
    lang: str,
) -> None:
    """Check the outputs, do a command's work on a table, and write or print the result."""
    from minerisk.api import check_report, save_with_report
    from minerisk.cli.console import Console
    from minerisk.cli.printing import print_graded, print_tally
    from minerisk.messages import say
    from minerisk.tables.export.writer import check_table_output
    from minerisk.tables.reader import open_table
    from minerisk.tables.table import ReadOptions
    from minerisk.utils.files import check_output
    from minerisk.workflow.graded import is_earlier_grading
    from minerisk.workflow.persistence.load import load, load_site_model

    check_report([model, table], report, lang, force, output)
    loaded = load(model) if command == "grade" else load_site_model(model)
    if output:
        is_own = partial(is_earlier_grading, loaded.training.provenance, command)
        check_output(output, is_own, force, [model, table])
    sites = open_table(table, ReadOptions(**reading))
    if output:
        check_table_output(output, len(sites))
    graded = work(loaded, sites)
    graded.options = reading | graded.options
    # The earlier output was checked above, which takes as long as reading it.
    save_with_report(graded, partial(graded.save, lang=lang, force=True), output, report, lang)
    errors = Console(lang, sys.stderr)
    errors.lines(*graded.notes)
    if not output:
        print_graded(Console(lang), graded)
    print_tally(errors, graded)
    errors.wrote(output, report)
    errors.section(say("Cautions"), graded.cautions)


@o.shared(o.read_options)
def check(
    model: o.ModelFile,
    table: o.Table,
    target: o.Target = None,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Score a saved model against later, known outcomes."""
    from minerisk.cli.printing import show

    show(minerisk.check(minerisk.load(model), table, target=target, **options), as_json, lang)
