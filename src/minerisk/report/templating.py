"""The Jinja environment that the report and the web app share."""

import re
from functools import cache, partial
from pathlib import PureWindowsPath

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from minerisk.grading import output_columns
from minerisk.messages import catalogue, say
from minerisk.report import column_labels, excerpts, palette
from minerisk.report.figures import events, rules, scores, structure
from minerisk.report.figures.style import inline_svg
from minerisk.report.wording import count, rendered, short
from minerisk.workflow.presets.preset import TITLES
from minerisk.workflow.results.verdict import percent

_HTML_LANGUAGES = {"zh": "zh-Hans"}


@cache
def environment(lang: str, *packages: str) -> Environment:
    """Templates of the report and of other ``packages``, which print messages in ``lang``."""
    catalogue(lang)  # Refuses an unknown language.

    translated = partial(rendered, lang=lang)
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
        figures={"events": events, "rules": rules, "scores": scores, "structure": structure},
        palette=palette,
        zip=zip,
    )
    filters = {"percent": percent, "tenths": "{:.1%}".format, "text": translated}
    templates.filters |= filters | {
        f.__name__: f for f in (commands, count, file_name, inline_svg, short)
    }
    return templates


def commands(sentence: str) -> Markup:
    """A sentence in which a `minerisk command` is set as code."""
    return Markup(re.sub(r"`(minerisk \w+)`", r"<code>\1</code>", str(escape(sentence))))


def file_name(path: str) -> str:
    """A path's last part, whichever system wrote it."""
    return PureWindowsPath(path).name
