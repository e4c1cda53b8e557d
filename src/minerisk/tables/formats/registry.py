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
from minerisk.tables.formats.workbook import is_zip, opened, read_workbook
from minerisk.tables.formats.xls import XlsBook, is_xls
from minerisk.tables.formats.xlsx import XlsxBook
from minerisk.tables.table import ReadOptions, Upload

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


_WORKBOOKS = ((is_xls, XlsBook), (is_ods, OdsBook), (is_zip, XlsxBook))
# The first match reads the file. Binary formats come first, as looking at text decodes the file.
FORMATS = (
    *(FileFormat(matches, partial(read_workbook, book)) for matches, book in _WORKBOOKS),
    FileFormat(is_arff, read_arff),
    FileFormat(lambda file: bool(_MARKUP.match(file.start)), _refuse_markup),
    FileFormat(lambda file: True, read_delimited),
)


def read_sheet(file: TableFile) -> Sheet:
    return next(found for found in FORMATS if found.matches(file)).read(file)


def sheet_titles(upload: Upload) -> list[str]:
    """The titles of a workbook's sheets, in order. A text file has none."""
    file = TableFile(upload.name, upload.data, ReadOptions())
    book = next((book for matches, book in _WORKBOOKS if matches(file)), None)
    return list(opened(book, file).visible) if book else []
