"""A folder that holds every figure of a result as SVG, PDF and PNG, and its tables."""

import io
import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from minerisk.messages import InputError, say
from minerisk.report.figures.catalogue import FIGURE_NAMES, Study, draw_figures, summary_of
from minerisk.report.figures.tables import sheets
from minerisk.report.wording import rendered
from minerisk.tables.export.xlsx import write_sheets
from minerisk.tables.parsing.normalisation import listed
from minerisk.utils.files import atomic_write, check_output, make_folder
from minerisk.utils.own_output import is_own_output
from minerisk.workflow.model import SavedModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORKBOOK = "tables.xlsx"
_CAPTIONS = say("Figure captions")
_FORMATS: dict[str, dict[str, Any]] = {
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
    ".png": {},
}
"""For each format, the metadata that leaves the date out."""


def write_figures(
    folder: str | PathLike[str],
    result: Study | SavedModel,
    lang: str = "en",
    *,
    force: bool = False,
) -> list[Path]:
    """Write every figure of a result as SVG, PDF and PNG, and every table into tables.xlsx.

    Parameters
    ----------
    folder : path
        It is made if need be.
    result : model or summary
        What `inspect`, `train`, `compare` or `forecast` returned.
    lang : {"en", "zh"}, default="en"
        The language of the labels.
    force : bool, default=False
        Whether to replace files that minerisk did not write, or that have been edited since.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> summary = minerisk.inspect(minerisk.simulate_gas(), preset="gas")
    >>> len(minerisk.write_figures("figures", summary))
    13
    """
    summary, folder = summary_of(result, lang), Path(folder)
    check_folder(folder, force)
    figures = draw_figures(summary, lang)
    captions = {name: str(figure.get_label()) for name, figure in figures.items()}
    files = {folder / WORKBOOK: _workbook(summary, captions, lang)}
    for name, figure in figures.items():
        files |= {folder / f"{name}{suffix}": _picture(figure, suffix) for suffix in _FORMATS}
    make_folder(folder)
    for path, content in files.items():
        with atomic_write(path, kind="figure") as file:
            file.write(content)
    if earlier := sorted({path.stem for path in _figure_files(folder)} - figures.keys()):
        message = say(
            "{folder} also holds figures that are not from this run: {names}.",
            folder=folder,
            names=listed(earlier),
        )
        logging.getLogger("minerisk").warning("%s", message.render(lang))
    return list(files)


def check_folder(
    folder: str | PathLike[str],
    force: bool,
    inputs: Iterable[object] = (),
    outputs: Iterable[str | PathLike[str] | None] = (),
) -> None:
    """Refuse, before the work starts, a folder that cannot be written or would lose a file."""
    folder = Path(folder)
    for output in (Path(each).resolve() for each in outputs if each):
        is_ours = output.name.lower() == WORKBOOK or _names_figure(output)
        if output == folder.resolve() or (is_ours and output.parent == folder.resolve()):
            raise InputError(
                "The figures need the name {path}. Give the other output another.", path=output
            )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError("{path} is a file. Give a folder for the figures.", path=nearest)
    if nearest != folder:
        check_output(nearest / f"{folder.name}.new", lambda _: True)
        return
    check_output(folder / WORKBOOK, _is_own, force, inputs)
    for path in _figure_files(folder):
        check_output(path, _is_own, force)


def _figure_files(folder: Path) -> list[Path]:
    return sorted(filter(_names_figure, folder.iterdir()))


def _names_figure(path: Path) -> bool:
    return path.suffix.lower() in _FORMATS and bool(FIGURE_NAMES.fullmatch(path.stem.lower()))


def _picture(figure: "Figure", suffix: str) -> bytes:
    figure.savefig(file := io.BytesIO(), format=suffix[1:], metadata=_FORMATS[suffix])
    figure.set_layout_engine("none")  # The other formats keep this layout, which saves time.
    return file.getvalue()


def _is_own(path: Path) -> bool:
    return is_own_output(path, "figure")


def _workbook(summary: Study, captions: dict[str, str], lang: str) -> bytes:
    frames = {
        sheet.title.render(lang): sheet.frame(lang).reset_index(allow_duplicates=True)
        for sheet in sheets(summary)
    }
    headings = [say("File").render(lang), say("Caption").render(lang)]
    frames[_CAPTIONS.render(lang)] = pd.DataFrame(captions.items(), columns=headings)
    record = summary.provenance
    about = [
        (
            say("Caution"),
            say("Simulated data, not for real decisions") if summary.simulated else "",
        ),
        (say("Table"), record.table),
        (say("Table's SHA-256"), record.sha256),
        (say("Validation"), getattr(summary, "validation", "")),
        (say("Command"), record.command),
        (say("Versions"), ", ".join(map(" ".join, record.versions.items()))),
    ]
    lines = [(name.render(lang), rendered(text, lang)) for name, text in about if text]
    # Only in a column of objects does text such as the ID 12 stay text.
    write_sheets(
        file := io.BytesIO(), {n: f.astype(object) for n, f in frames.items()}, (), lines, lang
    )
    return file.getvalue()
