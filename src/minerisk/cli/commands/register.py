"""The commands of ``minerisk register``. Each imports its work only when it runs."""

from typing import Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o

app = typer.Typer(
    help="Keep a mine's surveys, worklist, decisions and outcomes in one file.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

File = Annotated[str, typer.Argument(metavar="REGISTER", help="The register, such as mine.db.")]
Site = Annotated[str, typer.Argument(help="The site's ID.")]
Id = Annotated[
    list[str] | None,
    o.option("The column that names each site. Repeat it if two columns do.", "COL", "--id"),
]
Date = Annotated[
    str | None, o.option("A date such as 2026-12-01, or a column of dates.", "DATE", "--date")
]
Level = Annotated[str | None, o.option("The column that gives each site's level.", "COL")]
Consequence = Annotated[
    str | None, o.option("The column that says how much a site's failure would cost.", "COL")
]
StoredName = Annotated[str | None, o.option("A model's name in the register.", "NAME")]


def _filters(
    search: Annotated[str | None, o.option("Part of an ID, or of a decision.", "TEXT")] = None,
    level: Annotated[
        str | None, o.option("Only the sites on this level.", "LEVEL", "--level")
    ] = None,
    only: Annotated[
        str | None,
        o.option(
            "Only these sites: flagged, open, undecided, overdue, overridden, left-out, worse, "
            "better or new.",
            "KIND",
        ),
    ] = None,
) -> None:
    """Which sites to list."""


@app.command()
@o.shared(o.read_options)
def add(
    register: File,
    table: o.Table,
    model: Annotated[
        str | None, o.option("A model file or name. By default, the one in use.", "FILE")
    ] = None,
    id_columns: Id = None,
    date: Date = None,
    level: Level = None,
    consequence: Consequence = None,
    similar_ids: Annotated[
        str | None, o.option("same or different: whether 12 is the known site 0012.", "WORD")
    ] = None,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Grade a survey and store it. The register is created if need be."""
    from minerisk.cli.register_printing import show

    options |= {"level": level, "consequence": consequence, "similar_ids": similar_ids}
    show(
        _open(register, lang).add(table, model, id=id_columns, date=date, **options), as_json, lang
    )


@app.command()
@o.shared(_filters)
def worklist(
    register: File,
    grade: Annotated[str | None, o.option("Only the sites with this action grade.", "G")] = None,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Print only N.")] = None,
    offset: Annotated[int, typer.Option(min=0, metavar="N", help="Skip N when printing.")] = 0,
    treatments: Annotated[
        bool, typer.Option(help="Print treatments. Without them, a long list is much faster.")
    ] = True,
    output: Annotated[
        str | None,
        o.option("A .xlsx, .csv, .html, .geojson or .dxf file to write.", "FILE", "--output", "-o"),
    ] = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **filters: Any,
) -> None:
    """List the sites, worst first."""
    from minerisk.cli.register_printing import show

    mine = _open(register, lang)
    if output:
        mine.export(output, grade=grade, lang=lang, force=force, **filters)
        _wrote(output, lang)
    if as_json or not output:
        filters |= {"offset": offset, "limit": limit, "treatments": treatments}
        show(mine.worklist(grade=grade, lang=lang, **filters), as_json, lang)


@app.command()
@o.shared(_filters)
def changes(
    register: File,
    output: Annotated[
        str | None, o.option("A .xlsx or .csv file to write.", "FILE", "--output", "-o")
    ] = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
    **filters: Any,
) -> None:
    """Compare each site's last survey with the one before."""
    from minerisk.cli.register_printing import show

    mine = _open(register, lang)
    if output:
        mine.export(output, "changes", lang=lang, force=force, **filters)
        _wrote(output, lang)
    if as_json or not output:
        show(mine.changes(**filters), as_json, lang)


@app.command()
def history(register: File, site: Site, as_json: o.Json = False, lang: o.Lang = "en") -> None:
    """Show a site's surveys, decisions and outcomes."""
    from minerisk.cli.register_printing import show

    show(_open(register, lang).history(site, lang), as_json, lang)


@app.command()
def decide(
    register: File,
    site: Site,
    by: Annotated[str, o.option("Who decided.", "NAME")],
    note: Annotated[str, o.option("What was decided, and why.", "TEXT")],
    grade: Annotated[str | None, o.option("A grade that overrides the model's.", "G")] = None,
    due: Annotated[str | None, o.option("When the work is due, as 2026-12-01.", "DATE")] = None,
    done: Annotated[bool, typer.Option("--done", help="Close the open decision.")] = False,
    lang: o.Lang = "en",
) -> None:
    """Add a decision about a site."""
    from minerisk.cli.register_printing import show

    mine = _open(register, lang)
    mine.decide(site, by, note, grade=grade, due=due, done=done)
    show(mine.history(site, lang), False, lang)


@app.command()
def outcome(
    register: File,
    site: Site,
    grade: Annotated[str, o.option("The grade that the site turned out to have.", "G")],
    date: Annotated[str | None, o.option("When; by default today.", "DATE", "--date")] = None,
    by: Annotated[str, o.option("Who saw it.", "NAME")] = "",
    note: Annotated[str, o.option("What happened.", "TEXT")] = "",
    lang: o.Lang = "en",
) -> None:
    """Record what a site turned out to be."""
    from minerisk.cli.register_printing import show

    mine = _open(register, lang)
    mine.outcome(site, grade, date=date, by=by, note=note)
    show(mine.history(site, lang), False, lang)


@app.command()
@o.shared(o.read_options)
def outcomes(
    register: File,
    table: o.Table,
    target: o.Target = None,
    id_columns: Id = None,
    date: Date = None,
    by: Annotated[str, o.option("Who saw them.", "NAME")] = "",
    lang: o.Lang = "en",
    **options: Any,
) -> None:
    """Record a table of what sites turned out to be."""
    from minerisk.cli.console import Console
    from minerisk.messages import say

    mine = _open(register, lang)
    count = mine.add_outcomes(table, target, id=id_columns, date=date, by=by, **options)
    Console(lang).lines(say("New outcomes: {count}.", count=count))


@app.command()
def check(
    register: File, model: StoredName = None, as_json: o.Json = False, lang: o.Lang = "en"
) -> None:
    """Score the grades that were given against the outcomes recorded since."""
    from minerisk.cli.register_printing import show

    show(_open(register, lang).check(model), as_json, lang)


@app.command()
def retrain(
    register: File,
    table: Annotated[
        str | None, typer.Argument(help="The past sites, unless the register holds them.")
    ] = None,
    model: StoredName = None,
    name: Annotated[str | None, o.option("What to call the new model.", "NAME", "--name")] = None,
    output: Annotated[
        str | None, o.option("Also save the model here.", "FILE", "--output", "-o")
    ] = None,
    force: o.Force = False,
    lang: o.Lang = "en",
) -> None:
    """Train again on the past sites and the outcomes. No grade changes until you adopt it."""
    from minerisk.cli import printing, register_printing
    from minerisk.cli.console import progress_shown
    from minerisk.utils.files import check_output
    from minerisk.workflow.persistence.codec import is_model_file

    mine = _open(register, lang)
    if output:
        check_output(output, is_model_file, force, [register, table])
    with progress_shown(lang) as progress:
        stored = mine.retrain(table, model, name=name, progress=progress)
    trained = mine.models.open(stored.id)
    if output:
        trained.save(output, force=force)
    printing.show(trained.training, False, lang, output)
    register_printing.print_kept(stored, lang)


@app.command()
def adopt(
    register: File,
    model: Annotated[str, typer.Argument(help="A model file, or a name in the register.")],
    yes: Annotated[bool, typer.Option("--yes", help="Adopt it. Otherwise, only show.")] = False,
    as_json: o.Json = False,
    lang: o.Lang = "en",
) -> None:
    """Show what another model would change, and with --yes adopt it."""
    from minerisk.cli.register_printing import show

    mine = _open(register, lang)
    show(mine.adopt(model) if yes else mine.preview(model), as_json, lang)


@app.command()
def show(register: File, as_json: o.Json = False, lang: o.Lang = "en") -> None:
    """List the register's surveys, models and settings."""
    from minerisk.cli.register_printing import print_contents

    print_contents(_open(register, lang), as_json, lang)


@app.command()
def withdraw(
    register: File,
    survey: Annotated[int, typer.Argument(help="Its number in `minerisk register show`.")],
    lang: o.Lang = "en",
) -> None:
    """Stop counting a survey that was added by mistake."""
    _open(register, lang).withdraw(survey)
    show(register, lang=lang)


@app.command("set")
def configure(
    register: File,
    mine: Annotated[str | None, o.option("The mine's name.", "NAME")] = None,
    level: Level = None,
    consequence: Consequence = None,
    x: Annotated[str | None, o.option("The column of X coordinates.", "COL", "--x")] = None,
    y: Annotated[str | None, o.option("The column of Y coordinates.", "COL", "--y")] = None,
    swap_xy: Annotated[bool | None, typer.Option(help="Whether X points north.")] = None,
    change: Annotated[
        list[str] | None, o.option("A factor that a treatment may change.", "COL[=LOW:HIGH]")
    ] = None,
    lang: o.Lang = "en",
) -> None:
    """Change the mine's settings, for past surveys too."""
    opened = _open(register, lang)
    opened.configure(
        mine=mine, level=level, consequence=consequence, x=x, y=y, swap_xy=swap_xy, change=change
    )
    show(register, lang=lang)


@app.command()
def plan(
    register: File,
    drawing: Annotated[str | None, typer.Argument(help="The mine's plan, as a DXF file.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the plan.")] = False,
    lang: o.Lang = "en",
) -> None:
    """Keep the mine's plan, to show under the sites."""
    from minerisk.cli.console import Console
    from minerisk.messages import say

    if bool(drawing) == remove:
        raise minerisk.InputError("Give a DXF file, or --remove.")
    mine = _open(register, lang)
    if kept := mine.set_plan(drawing):
        told = say(
            "Lines: {lines}. Labels: {labels}.", lines=len(kept.lines), labels=len(kept.labels)
        )
        Console(lang).lines(told, *kept.notes, *mine.map().notes)


@app.command()
def backup(
    register: File,
    copy: Annotated[str | None, typer.Argument(help="By default, its name with the time.")] = None,
    output: Annotated[str | None, o.option("The same as COPY.", "FILE", "--output", "-o")] = None,
    force: o.Force = False,
    lang: o.Lang = "en",
) -> None:
    """Check the register and copy it, even while it is in use."""
    from datetime import datetime

    mine = _open(register, lang)
    timed = mine.path.with_stem(f"{mine.path.stem}-{datetime.now():%Y-%m-%d-%H%M%S}")
    mine.backup(path := copy or output or timed, force)
    _wrote(path, lang)


@app.command()
def export(
    register: File,
    output: Annotated[str, o.option("The .xlsx file to write.", "FILE", "--output", "-o")],
    force: o.Force = False,
    lang: o.Lang = "en",
) -> None:
    """Write every survey, grade, decision, outcome and alarm to a workbook."""
    _open(register, lang).export(output, "all", lang=lang, force=force)
    _wrote(output, lang)


def _open(path: str, lang: str) -> "minerisk.Register":
    """An unknown language is refused first, since it would fail only after a write."""
    from minerisk.messages import catalogue

    catalogue(lang)
    return minerisk.Register(path)


def _wrote(path: object, lang: str) -> None:
    import sys

    from minerisk.cli.console import Console

    Console(lang, sys.stderr).wrote(path)
