"""The whole job on built-in simulated tables."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import minerisk
from minerisk.cli import options as o
from minerisk.cli.commands.serve import serve

if TYPE_CHECKING:
    from minerisk.messages import Progress
    from minerisk.workflow.graded import Graded
    from minerisk.workflow.results.summaries import CompareSummary

_PAPERS = {"goaf": "pca-de-svm", "gas": "ga-lssvm"}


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
    from minerisk.messages import catalogue, say
    from minerisk.tables.export.writer import write_table
    from minerisk.utils.parallel import pool_on_all_cores, wait_for
    from minerisk.utils.processes import worker_process
    from minerisk.workflow.simulated import demo_sites

    catalogue(lang)
    out, folder = Console(lang), _new_folder(folder)
    titles = {"goaf": say("Simulated goafs"), "gas": say("Simulated gas readings")}
    for preset in titles:
        write_table(folder / f"{preset}-sites.csv", demo_sites(preset, lang=lang))
        write_table(folder / f"{preset}-new.csv", demo_sites(preset, new=True, lang=lang))
        write_table(folder / f"{preset}-later.csv", demo_sites(preset, later=True, lang=lang))
    # The first run compiles each paper's solver. The SVM's takes as long as all the rest.
    with worker_process() as process:
        comparisons = {"goaf": process.submit(_compare, folder, "goaf")}

        from minerisk.cli.printing import print_demo
        from minerisk.workflow.forecasts.simulated import write_longwall

        with progress_shown(lang, in_logs=False) as progress, pool_on_all_cores() as threads:
            graded = {preset: _train_and_grade(folder, preset, lang, progress) for preset in titles}
            comparisons["gas"] = threads.submit(_compare, folder, "gas")
            mine = process.submit(_write_mine, folder, lang)
            longwall = write_longwall(folder, progress).training
            results: list[Any] = [r for own in graded.values() for r in (own.model.training, own)]
            minerisk.write_report(folder / "report.html", [*results, longwall], lang)
            list(wait_for([mine, *comparisons.values()]))
    for preset, title in titles.items():
        print_demo(out, title, graded[preset], comparisons[preset].result())
    out.heading(say("Simulated longwall log"))
    out.lines(longwall.headline, longwall.task, longwall.verdict[0])
    out.lines(
        "",
        say("The simulated tables, their models and the graded sites are in {path}", path=folder),
        say("A simulated mine's worklist and map: {path}", path=folder / "worklist.html"),
        say("Open the report: {path}", path=(folder / "report.html").resolve()),
    )
    if browser:
        serve(register=folder / "mine.db", port=0, lang=lang, browser=True)


def _train_and_grade(folder: Path, preset: str, lang: str, progress: "Progress | None") -> "Graded":
    model = minerisk.train(folder / f"{preset}-sites.csv", preset=preset, progress=progress)
    model.name = str(folder / f"{preset}.model")
    model.save(model.name)
    graded = model.assess(folder / f"{preset}-new.csv")
    graded.save(folder / f"{preset}-graded.xlsx", lang)
    return graded


def _write_mine(folder: Path, lang: str) -> None:
    from minerisk.register.simulated import write_simulated
    from minerisk.workflow.persistence.load import load_site_model

    write_simulated(folder, load_site_model(folder / "goaf.model"), lang)


def _compare(folder: Path, preset: str) -> "CompareSummary":
    # With the paper's method first, the training has time to compile what both need.
    past, methods = folder / f"{preset}-sites.csv", [_PAPERS[preset], "auto"]
    return minerisk.compare(past, preset=preset, methods=methods, protocol=preset)


def _new_folder(wanted: Path) -> Path:
    """Never one that holds files, since they may be the user's own."""
    from minerisk.utils.files import make_folder, read_errors_explained

    names = (wanted if n == 1 else Path(f"{wanted.resolve()}-{n}") for n in count(1))
    with read_errors_explained(wanted):
        folder = next(f for f in names if not f.exists() or (f.is_dir() and not any(f.iterdir())))
    make_folder(folder)
    return folder
