"""The commands that use a saved model. Each imports its work only when it runs."""

import sys
from functools import partial
from typing import Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o


@o.shared(o.read_options)
def grade(
    model: o.ModelFile,
    table: o.Table,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .xlsx file to write."),
    ] = None,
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
    """Grade new sites."""
    from minerisk.api import check_report, save_with_report
    from minerisk.cli.console import Console
    from minerisk.cli.printing import print_graded, print_tally
    from minerisk.messages import say
    from minerisk.tables.export.writer import check_table_output
    from minerisk.tables.reader import open_table
    from minerisk.tables.table import ReadOptions
    from minerisk.utils.files import check_output
    from minerisk.workflow.graded import is_earlier_grading

    check_report([model, table], report, lang, force, output)
    loaded = minerisk.load(model)
    if output:
        is_own = partial(is_earlier_grading, loaded.training.provenance)
        check_output(output, is_own, force, [model, table])
    sites = open_table(table, ReadOptions(**options))
    if output:
        check_table_output(output, len(sites))
    graded = loaded.assess(sites, reasons=reasons, similar=similar)
    graded.options = options | {"similar": similar or None}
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
