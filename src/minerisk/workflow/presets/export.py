"""Giving users a preset to fill in or to edit."""

from os import PathLike
from pathlib import Path

from minerisk.messages import InputError, Message, say
from minerisk.tables.export.blank_workbook import blank_workbook
from minerisk.utils.files import atomic_write, check_output
from minerisk.workflow.presets.preset import Preset, load_preset, preset_text


def write_template(
    preset: str | PathLike[str], path: str | PathLike[str], lang: str = "en"
) -> None:
    """Write a preset's blank workbook (.xlsx), or a copy of the preset itself (.toml).

    An existing file is never replaced, since it may be a template that has been filled in.
    """
    loaded, suffix = load_preset(preset), Path(path).suffix.lower()
    if suffix not in (".xlsx", ".toml"):
        raise InputError(
            "Name the template .xlsx for a blank workbook or .toml for the preset itself, "
            "not {path}.",
            path=path,
        )
    check_output(path)
    if Path(path).exists() and Path(path).stat().st_size:
        raise InputError(
            "{path} already exists and may hold your work. Delete it or give another name.",
            path=path,
        )
    if suffix == ".toml":
        content = preset_text(preset).encode()
    else:
        labels = [grade.label for grade in loaded.grades]
        content = blank_workbook(loaded.factors, loaded.target, labels, _guide(loaded), lang)
    with atomic_write(path) as file:
        file.write(content)


def _guide(preset: Preset) -> list[Message]:
    lines = [
        say("{grade}: {name}", grade=grade.label, name=preset.words(grade.name))
        for grade in preset.grades
        if grade.name
    ]
    return lines + [
        say(
            "Legal limit, raising the action grade to at least {grade}: {name} ({source}, {date})",
            grade=limit.grade,
            name=limit.words(),
            source=limit.source,
            date=limit.date,
        )
        for limit in preset.limits
    ]
