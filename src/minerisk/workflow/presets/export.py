"""Giving users a preset to fill in or to edit."""

import hashlib
from functools import partial
from os import PathLike
from pathlib import Path

from minerisk.messages import InputError, Message, say
from minerisk.tables.export.blank_workbook import blank_workbook
from minerisk.utils.files import atomic_write, check_output
from minerisk.utils.own_output import is_own_output
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.presets.preset import (
    MAX_PRESET_BYTES,
    Preset,
    load_preset,
    preset_text,
)

# The SHA-256 of the built-in presets' texts in earlier releases.
_EARLIER_PRESETS = {
    "e5d0a91478acee123514a03a2a08b4517a61eb20bf7ce92305631cfd059bde9c",
    "284e610a332e654f3d96247a615272a34a6a3070c51d1217898c2025612cdea0",
}


def write_template(
    preset: str | PathLike[str], path: str | PathLike[str], lang: str = "en", *, force: bool = False
) -> None:
    """Write a preset's blank workbook (.xlsx), or a copy of the preset itself (.toml).

    Only ``force`` replaces a template that has been filled in, or a copy that has been edited.
    """
    loaded, suffix = load_preset(preset), Path(path).suffix.lower()
    if suffix not in (".xlsx", ".toml"):
        raise InputError(
            "Name the template .xlsx for a blank workbook or .toml for the preset itself, "
            "not {path}.",
            path=path,
        )
    check_output(path, partial(_is_unedited, preset), force, [preset])
    content = preset_text(preset).encode() if suffix == ".toml" else template_bytes(loaded, lang)
    with atomic_write(path, kind="template" if suffix == ".xlsx" else None) as file:
        file.write(content)


def template_bytes(preset: Preset, lang: str) -> bytes:
    """The preset's blank workbook."""
    labels = [grade.label for grade in preset.grades]
    target = preset.words(preset.target).render(lang)
    return blank_workbook(preset.factors, target, labels, _guide(preset), lang)


def _is_unedited(preset: str | PathLike[str], path: Path) -> bool:
    if is_own_output(path, "template"):
        return True
    with path.open("rb") as file:
        content = file.read(MAX_PRESET_BYTES + 1)
    copies = [preset_text(each).encode() for each in (preset, *BUILT_IN)]
    return content in copies or hashlib.sha256(content).hexdigest() in _EARLIER_PRESETS


def _guide(preset: Preset) -> list[Message]:
    lines = [
        say("{grade}: {name}", grade=grade.label, name=preset.words(grade.name))
        for grade in preset.grades
        if grade.name
    ]
    lines += [
        say(
            "{column} may be left empty: it is then computed as {formula}.",
            column=factor.name,
            formula=factor.formula,
        )
        for factor in preset.factors
        if factor.formula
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
