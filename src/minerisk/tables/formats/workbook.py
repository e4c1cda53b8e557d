"""What all workbooks share: opening the archive, and choosing the sheet."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol
from zipfile import BadZipFile, ZipFile

from minerisk.messages import InputError, say
from minerisk.tables.formats.sheet import ABOUT_SHEET, GUIDE_SHEET, Sheet, english_title
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.parsing.cells import cell_value
from minerisk.tables.parsing.normalisation import header_key, quoted
from minerisk.tables.size_limits import MAX_UNPACKED_BYTES
from minerisk.utils.files import check_unpacked

_OWN_SHEETS = (ABOUT_SHEET, GUIDE_SHEET)


class _Book(Protocol):
    visible: dict[str, bool]
    """Every sheet's title, in order, and whether it is shown."""

    def sheet(self, title: str) -> Sheet: ...


def is_zip(file: TableFile) -> bool:
    return file.data.startswith(b"PK\x03\x04")


def open_zip(file: TableFile) -> ZipFile:
    with _damage_explained(file.name):
        archive = ZipFile(io.BytesIO(file.data))
    check_unpacked(archive, file.name, MAX_UNPACKED_BYTES)
    return archive


def opened(open_book: Callable[[TableFile], _Book], file: TableFile) -> _Book:
    with _damage_explained(file.name):
        # This also catches a part larger than it claims, which calamine would unpack in full.
        if is_zip(file) and (damaged := open_zip(file).testzip()):
            raise BadZipFile(damaged)
        return open_book(file)


def read_workbook(open_book: Callable[[TableFile], _Book], file: TableFile) -> Sheet:
    """The chosen sheet, or else the only visible one that holds a table."""
    name, chosen = file.name, file.options.sheet
    with _damage_explained(name):
        book = opened(open_book, file)
        if chosen is not None:
            return book.sheet(_title(book, chosen, name))
        shown = [title for title, visible in book.visible.items() if visible]
        sheets = {
            title: book.sheet(title) for title in shown if english_title(title) not in _OWN_SHEETS
        }
        if not any(map(_content_rank, sheets.values())):
            sheets = {title: book.sheet(title) for title in shown}
    ranks = {title: _content_rank(sheet) for title, sheet in sheets.items()}
    best = [title for title in sheets if ranks[title] == max(ranks.values()) > 0]
    if len(best) > 1:
        raise InputError(
            "{name} has several sheets with data: {sheets}. Choose one with --sheet.",
            name=name,
            sheets=quoted(best),
        )
    if not best:
        return Sheet([])
    sheet = sheets[best[0]]
    if passed := [t for t, seen in book.visible.items() if t != best[0] and ranks.get(t, not seen)]:
        sheet.notes.append(
            say(
                "Sheet '{sheet}' was read. Sheets that are hidden or hold no table were passed "
                "over: {others}. Choose another with --sheet.",
                sheet=best[0],
                others=quoted(passed),
            )
        )
    return sheet


@contextmanager
def _damage_explained(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    # The readers raise all manner of errors on a damaged file, and a Rust panic is no Exception.
    except BaseException as error:
        raise InputError(
            "{name} cannot be opened as an xlsx, xls or ods workbook. It may be damaged, protected "
            "by a password, or another kind of file. Open it in Excel and save it as xlsx.",
            name=name,
        ) from error


def _title(book: _Book, chosen: str | int, name: str) -> str:
    titles: dict[str | int, str] = {}
    for number, title in enumerate(book.visible, start=1):
        titles |= {number: title, str(number): title}
    titles |= {header_key(title): title for title in book.visible}
    titles |= {title: title for title in book.visible}
    if found := titles.get(chosen) or titles.get(header_key(str(chosen))):
        return found
    raise InputError(
        "{name} has no sheet '{sheet}'. Its sheets are: {sheets}.",
        name=name,
        sheet=chosen,
        sheets=quoted(book.visible),
    )


def _content_rank(sheet: Sheet) -> int:
    """0 for an empty sheet, 1 for one line or one column of words, and 2 for a table."""
    filled = [column.dropna() for column in sheet.columns if column.notna().any()]
    if not filled:
        return 0
    if len({row for column in filled for row in column.index[:2]}) < 2:
        return 1
    has_number = any(not isinstance(cell_value(cell), str) for cell in filled[0])
    return 2 if len(filled) > 1 or has_number else 1
