"""A blank workbook for the sites that a set of factors describes."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from minerisk.messages import Message, say, verbatim
from minerisk.tables.formats.sheet import GUIDE_SHEET, SITES_SHEET, sheet_title
from minerisk.tables.schema.factor_wording import possible_values, template_header
from minerisk.tables.schema.factors import Factor

SITE_HEADER = verbatim("Site", {"zh": "编号"})
_LAST_ROW = 1_048_575
_FIRST_LIST_COLUMN = 4


def blank_workbook(
    factors: Sequence[Factor],
    target: str,
    grades: Sequence[str],
    remarks: Sequence[Message],
    lang: str = "en",
) -> bytes:
    """A sheet of headers with drop-downs and range checks, and a sheet named Guide."""
    content, factors = BytesIO(), [factor.translated(lang) for factor in factors]
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sites, guide = (
            book.add_worksheet(sheet_title(s, lang)) for s in (SITES_SHEET, GUIDE_SHEET)
        )
        bold = book.add_format({"bold": True, "bottom": 1})
        headers = [*map(template_header, factors), target]
        choices = [*(list(factor.codes) or factor.categories for factor in factors), grades]
        first = 0 if _names_site(factors, target) else 1
        for column, header in enumerate([SITE_HEADER.render(lang)] * first + headers):
            sites.write_string(0, column, header, bold)
            sites.set_column(column, column, max(14, len(header) + 4))
        sites.freeze_panes(1, 0)
        for place, words in enumerate(choices):
            rule = _drop_down(guide, place, words) if words else _range_check(factors[place], lang)
            if rule:
                sites.data_validation(1, first + place, _LAST_ROW, first + place, rule)
        _write_guide(guide, bold, factors, [target, " < ".join(grades)], remarks, lang)
    return content.getvalue()


def _names_site(factors: Sequence[Factor], target: str) -> bool:
    names = [target, *(name for factor in factors for name in (factor.name, *factor.aliases))]
    return bool({"site", *SITE_HEADER.translations.values()} & set(map(str.casefold, names)))


def _drop_down(guide: Any, place: int, words: Sequence[str]) -> dict[str, object]:
    """The choices stand in hidden cells, since Excel limits a list in the rule to 255 letters."""
    column = _FIRST_LIST_COLUMN + place
    for row, word in enumerate(words):
        guide.write_string(row, column, word)
    guide.set_column(column, column, None, None, {"hidden": True})
    source = f"={quote_sheetname(guide.name)}!" + xl_range_abs(0, column, len(words) - 1, column)
    return {"validate": "list", "source": source, "error_type": "warning"}


def _range_check(factor: Factor, lang: str) -> dict[str, object]:
    """Only a warning, so that a reading such as >5 can still be typed."""
    if factor.lowest is None and factor.highest is None:
        return {}
    message = say("Possible values: {possible}.", possible=possible_values(factor))
    return {
        "validate": "decimal",
        "criteria": "between",
        "minimum": -1e300 if factor.lowest is None else factor.lowest,
        "maximum": 1e300 if factor.highest is None else factor.highest,
        "error_type": "warning",
        "error_message": message.render(lang)[:255],
    }


def _write_guide(
    guide: Any,
    bold: Any,
    factors: Sequence[Factor],
    grade_row: list[str],
    remarks: Sequence[Message],
    lang: str,
) -> None:
    advice = say(
        "Fill in one row for each site. Leave a cell empty if its value is unknown, and leave "
        "the grade empty for sites that are still to be graded."
    )
    rows: list[Sequence[str | Message]] = [
        (say("Column"), say("Possible values"), say("Other headers that are understood"))
    ]
    rows += [(template_header(f), possible_values(f), ", ".join(f.aliases)) for f in factors]
    rows += [grade_row, (), *((remark,) for remark in (advice, *remarks))]
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            text = cell if isinstance(cell, str) else cell.render(lang)
            guide.write_string(row, column, text, None if row else bold)
    for column, width in enumerate((32, 60, 80)):
        guide.set_column(column, column, width)
