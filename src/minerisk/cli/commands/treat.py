"""The command that says what would make each site safer. It imports its work only when it runs."""

from typing import Annotated, Any

import typer

from minerisk.cli import options as o
from minerisk.cli.commands.grading import grade_file


@o.shared(o.read_options)
def treat(
    model: o.ModelFile,
    table: o.Table,
    change: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL[=LOW:HIGH]",
            help="A factor that can be changed, and within what, in the table's unit. Repeat it "
            "for each factor. By default, the preset's treatments.",
        ),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(metavar="GRADE", help="The action grade to reach; by default, one lower."),
    ] = None,
    cost: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL=COST",
            help="The cost of changing a factor by one unit. With one for each factor, the plan "
            "is the cheapest and not the smallest.",
        ),
    ] = None,
    output: o.GradedOutput = None,
    report: o.Report = None,
    force: o.Force = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Find the least change that lowers each site's action grade."""
    from minerisk.workflow.treatment.planning import plan_treatments

    grade_file(
        "treat",
        lambda loaded, sites: plan_treatments(loaded.assess(sites), change, to, cost),
        *(model, table, options, output, report, force, lang),
    )
