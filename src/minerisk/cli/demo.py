"""The whole job on built-in simulated tables."""

from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o
from minerisk.cli.serve import serve


def demo(
    folder: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="A new folder; numbered if it is in use."
        ),
    ] = Path("minerisk-demo"),
    lang: o.Lang = "en",
    browser: Annotated[
        bool, typer.Option("--open", help="Then open the simulated mine in the web app.")
    ] = False,
) -> None:
    """Train on simulated goafs and gas readings, grade new ones, and write a report."""
    from minerisk.cli.console import Console, progress_shown
    from minerisk.cli.printing import print_demo
    from minerisk.messages import catalogue, say
    from minerisk.register.simulated import write_simulated
    from minerisk.tables.export.writer import write_table
    from minerisk.workflow.forecasts.simulated import write_longwall
    from minerisk.workflow.simulated import demo_sites

    catalogue(lang)
    out, folder = Console(lang), _new_folder(folder)
    results: list[Any] = []
    for preset, title, paper in (
        ("goaf", say("Simulated goafs"), "pca-de-svm"),
        ("gas", say("Simulated gas readings"), "ga-lssvm"),
    ):
        past, new = folder / f"{preset}-sites.csv", folder / f"{preset}-new.csv"
        write_table(past, demo_sites(preset, lang=lang))
        write_table(new, demo_sites(preset, new=True, lang=lang))
        write_table(folder / f"{preset}-later.csv", demo_sites(preset, later=True, lang=lang))
        with progress_shown(lang, in_logs=False) as progress:
            model = minerisk.train(past, preset=preset, progress=progress)
            comparison = minerisk.compare(
                past, preset=preset, methods=["auto", paper], protocol=preset, progress=progress
            )
        model.name = str(folder / f"{preset}.model")
        model.save(model.name)
        graded = model.assess(new)
        graded.save(folder / f"{preset}-graded.xlsx", lang)
        if preset == "goaf":
            write_simulated(folder, model, lang)
        results += [model.training, graded]
        print_demo(out, title, graded, comparison)
    longwall = write_longwall(folder).training
    results.append(longwall)
    out.heading(say("Simulated longwall log"))
    out.lines(longwall.headline, longwall.task, longwall.verdict[0])
    minerisk.write_report(folder / "report.html", results, lang)
    out.lines(
        "",
        say("The simulated tables, their models and the graded sites are in {path}", path=folder),
        say("A simulated mine's worklist and map: {path}", path=folder / "worklist.html"),
        say("Open the report: {path}", path=(folder / "report.html").resolve()),
    )
    if browser:
        serve(register=folder / "mine.db", port=0, lang=lang, browser=True)


def _new_folder(wanted: Path) -> Path:
    """Never one that holds files, since they may be the user's own."""
    names = (wanted if n == 1 else Path(f"{wanted.resolve()}-{n}") for n in count(1))
    try:
        folder = next(f for f in names if not f.exists() or (f.is_dir() and not any(f.iterdir())))
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise minerisk.InputError(
            "Cannot make the folder {path}: {cause}.", path=wanted, cause=error.strerror or error
        ) from error
    return folder
