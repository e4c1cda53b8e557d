"""Opening a workbook by what it holds, whatever its name, and choosing its sheet."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from zipfile import BadZipFile, ZipFile

from minerisk.messages import InputError, say
from minerisk.tables.formats.sheet import ABOUT_SHEET, GUIDE_SHEET, Sheet
from minerisk.tables.parsing.cells import cell_value
from minerisk.tables.parsing.normalisation import header_key
from minerisk.tables.size_limits import MAX_UNPACKED_BYTES
from minerisk.utils.files import check_unpacked

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OWN_SHEETS = (ABOUT_SHEET, GUIDE_SHEET)


class _Book(Protocol):
    visible: dict[str, bool]
    """Every sheet's title, in order, and whether it is shown."""

    def sheet(self, title: str) -> Sheet: ...


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _COMPOUND))


def read_workbook(data: bytes, name: str, chosen: str | int | None) -> Sheet:
    """The chosen sheet, or else the only visible one that holds a table."""
    with _readable(name):
        book = _open(data, name)
        if chosen is not None:
            return book.sheet(_title(book, chosen, name))
        shown = [title for title, visible in book.visible.items() if visible]
        sheets = {title: book.sheet(title) for title in shown if title not in _OWN_SHEETS}
        if not any(map(_weight, sheets.values())):
            sheets = {title: book.sheet(title) for title in shown}
    weights = {title: _weight(sheet) for title, sheet in sheets.items()}
    best = [title for title in sheets if weights[title] == max(weights.values()) > 0]
    if len(best) > 1:
        raise InputError(
            "{name} has several sheets with data: {sheets}. Choose one with --sheet.",
            name=name,
            sheets=", ".join(f"'{title}'" for title in best),
        )
    if not best:
        return Sheet([])
    sheet = sheets[best[0]]
    passed = [t for t, visible in book.visible.items() if weights.get(t, not visible)]
    if passed := [title for title in passed if title != best[0]]:
        sheet.notes.append(
            say(
                "Sheet '{sheet}' was read. Sheets that are hidden or hold no table were passed "
                "over: {others}. Choose another with --sheet.",
                sheet=best[0],
                others=", ".join(f"'{title}'" for title in passed),
            )
        )
    return sheet


@contextmanager
def _readable(name: str) -> Iterator[None]:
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


def _open(data: bytes, name: str) -> _Book:
    if data.startswith(_COMPOUND):
        from minerisk.tables.formats.xls import XlsBook

        return XlsBook(data, name)
    archive = ZipFile(io.BytesIO(data))
    check_unpacked(archive, name, MAX_UNPACKED_BYTES)
    # This also catches a part that is larger than it claims, which calamine would unpack in full.
    if damaged := archive.testzip():
        raise BadZipFile(damaged)
    if "content.xml" in archive.namelist():
        from minerisk.tables.formats.ods import OdsBook

        return OdsBook(archive, name)
    from minerisk.tables.formats.xlsx import XlsxBook

    return XlsxBook(data, archive, name)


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
        sheets=", ".join(f"'{title}'" for title in book.visible),
    )


def _weight(sheet: Sheet) -> int:
    """0 for an empty sheet, 1 for one line or one column of words, and 2 for a table."""
    filled = [column.dropna() for column in sheet.columns if column.notna().any()]
    if not filled:
        return 0
    if len({row for column in filled for row in column.index[:2]}) < 2:
        return 1
    has_number = any(not isinstance(cell_value(cell), str) for cell in filled[0])
    return 2 if len(filled) > 1 or has_number else 1
