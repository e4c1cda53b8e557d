"""The file formats. To add one, write a function that returns its ``Sheet``, and list it here."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, NoReturn

from minerisk.messages import InputError
from minerisk.tables.formats.arff import is_arff, read_arff
from minerisk.tables.formats.delimited import read_delimited
from minerisk.tables.formats.ods import OdsBook, is_ods
from minerisk.tables.formats.sheet import Sheet
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.formats.workbook import is_zip, read_workbook
from minerisk.tables.formats.xls import XlsBook, is_xls
from minerisk.tables.formats.xlsx import XlsxBook

_MARKUP = re.compile(r"\s*(<(!doctype|html|\?xml|table|meta)\b|%PDF|\[?\s*\{\s*\")", re.IGNORECASE)


class FileFormat(NamedTuple):
    matches: Callable[[TableFile], bool]
    """It looks at what the file holds, since a file's name is often wrong."""
    read: Callable[[TableFile], Sheet]


def _refuse_markup(file: TableFile) -> NoReturn:
    raise InputError(
        "{name} holds a web page, XML, JSON or PDF, not a table that minerisk reads. "
        "Open it in Excel and save it as xlsx.",
        name=file.name,
    )


# The first match reads the file. Binary formats come first, as looking at text decodes the file.
FORMATS = (
    FileFormat(is_xls, partial(read_workbook, XlsBook)),
    FileFormat(is_ods, partial(read_workbook, OdsBook)),
    FileFormat(is_zip, partial(read_workbook, XlsxBook)),
    FileFormat(is_arff, read_arff),
    FileFormat(lambda file: bool(_MARKUP.match(file.start)), _refuse_markup),
    FileFormat(lambda file: True, read_delimited),
)


def read_sheet(file: TableFile) -> Sheet:
    return next(found for found in FORMATS if found.matches(file)).read(file)
