"""The Jinja environment that the report and the web app share."""

import re
from functools import cache
from pathlib import PureWindowsPath

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from minerisk.grading import output_columns
from minerisk.messages import Message, catalogue, say
from minerisk.report import column_labels, excerpts, figures, palette
from minerisk.utils.text import shown
from minerisk.workflow.presets.preset import TITLES
from minerisk.workflow.results.verdict import percent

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
        column_labels=column_labels,
        built_in_presets=TITLES,
        columns=output_columns,
        excerpts=excerpts,
        figures=figures,
        palette=palette,
        zip=zip,
    )
    filters = {"percent": percent, "tenths": "{:.1%}".format, "text": translated}
    templates.filters |= filters | {f.__name__: f for f in (commands, count, file_name, short)}
    return templates


def commands(sentence: str) -> Markup:
    """A sentence in which a `minerisk command` is set as code."""
    return Markup(re.sub(r"`(minerisk \w+)`", r"<code>\1</code>", str(escape(sentence))))


def count(sites: float) -> str:
    """A number of sites, which is fractional when averaged over repeats."""
    return f"{sites:,.1f}".removesuffix(".0")


def file_name(path: str) -> str:
    """A path's last part, whichever system wrote it."""
    return PureWindowsPath(path).name


def short(value: object, length: int = 80) -> str:
    """A parameter or a user's cell, cut to fit in a table."""
    return shown(value, 4, length)
