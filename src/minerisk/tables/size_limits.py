"""How large a table may be. Each limit is far above real use."""

from minerisk.messages import InputError

MAX_FILE_BYTES = 400_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 60_000_000
MAX_WORKBOOK_CELLS = 15_000_000
MAX_GRADES = 20
MAX_CATEGORIES = 1_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            "{name} is larger than the limit of {limit} MB. Split it into several files.",
            name=name,
            limit=MAX_FILE_BYTES // 1_000_000,
        )


def check_shape(name: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            "{name} has more than the limit of {limit} columns.",
            name=name,
            limit=f"{MAX_COLUMNS:,}",
        )
    if rows > MAX_ROWS:
        raise InputError(
            "{name} has more than the limit of {limit} rows. Split it into several files.",
            name=name,
            limit=f"{MAX_ROWS:,}",
        )
    if rows * columns > max_cells:
        raise InputError(
            "{name} spans {rows} rows by {columns} columns, past the limit of {limit} cells.",
            name=name,
            rows=f"{rows:,}",
            columns=f"{columns:,}",
            limit=f"{max_cells:,}",
        )
