"""The Jinja environment that the report and the web app share."""

from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from minerisk.messages import Message, catalogue, say
from minerisk.report import excerpts, figures, palette
from minerisk.tables.units import split_unit

_HTML_LANGUAGES = {"zh": "zh-Hans"}


@cache
def environment(lang: str, *packages: str) -> Environment:
    """Templates of the report and of other ``packages``, which print messages in ``lang``."""
    catalogue(lang)  # Refuses an unknown language.

    def translated(value: object) -> object:
        return value.render(lang) if isinstance(value, Message) else value

    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "minerisk.report")]),
        autoescape=True,
        finalize=translated,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        say=say,
        lang=lang,
        html_lang=_HTML_LANGUAGES.get(lang, lang),
        excerpts=excerpts,
        figures=figures,
        palette=palette,
        split_unit=split_unit,
        zip=zip,
    )
    templates.filters.update(percent=percent, count=count, short=short, text=translated)
    return templates


def percent(share: float, digits: int = 0) -> str:
    """A share as a percentage, never rounded to "none" or "all" when it is neither."""
    step = 10**-digits
    shown = round(100 * share, digits)
    if shown == 0 and share > 1e-9:
        return f"<{step:g}%"
    if shown == 100 and share < 1 - 1e-9:
        return f">{100 - step:g}%"
    return f"{share:.{digits}%}"


def count(sites: float) -> str:
    """A number of sites, which is fractional when averaged over repeats."""
    return f"{sites:,.1f}".removesuffix(".0")


def short(value: object, length: int = 80) -> str:
    """A parameter or a user's cell, cut to fit in a table."""
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if len(text) <= length else text[: length - 1] + "…"
