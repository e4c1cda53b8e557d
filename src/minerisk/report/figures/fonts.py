"""Finding installed fonts for the characters of a figure."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_LATIN = ("Arial", "Liberation Sans", "DejaVu Sans")
_PREFERRED = (
    *("DejaVu Sans", "Microsoft YaHei", "SimHei", "PingFang SC", "Heiti SC", "Arial Unicode MS"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Noto Sans CJK SC", "Noto Sans CJK JP"),
)


class Fonts(NamedTuple):
    families: list[str]
    missing: str
    """The characters that no installed font has."""
    are_truetype: bool


def fonts_for(text: str) -> Fonts:
    """The font that journals ask for, then others for whatever characters it lacks."""
    found = _search(text)
    return _search(text) if found.missing and _add_new_fonts() else found


def _search(text: str) -> Fonts:
    # A font named Last Resort draws a box for any character.
    installed = {f.name for f in font_manager.fontManager.ttflist if "Last Resort" not in f.name}
    families = [next(name for name in _LATIN if name in installed)]
    missing = _lacking(families[0], set(text) - {"\n"})
    for name in (*(name for name in _PREFERRED if name in installed), *sorted(installed)):
        if missing and (left := _lacking(name, missing)) != missing:
            families.append(name)
            missing = left
    # Only a font of TrueType outlines has the long form of the table "maxp".
    tables = (_font(name).get_sfnt_table("maxp") for name in families)
    are_truetype = all(table and table["version"][0] == 1 for table in tables)
    return Fonts(families, "".join(sorted(missing)), are_truetype)


def _lacking(family: str, characters: set[str]) -> set[str]:
    try:
        font = _font(family)
    except (OSError, RuntimeError, ValueError):  # The font was removed, or is damaged.
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}


def _font(family: str) -> FT2Font:
    wanted = font_manager.FontProperties(family=[family])
    return font_manager.get_font(font_manager.findfont(wanted, fallback_to_default=False))


@cache
def _add_new_fonts() -> bool:
    """Matplotlib lists the fonts once, and never sees one that is installed later."""
    known = {font.fname for font in font_manager.fontManager.ttflist}
    for path in (new := set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError):
            font_manager.fontManager.addfont(path)
    return bool(new)
