"""How an uploaded file reads under its own options."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from minerisk.messages import InputError, Message
from minerisk.register.storage.documents import StoredTable
from minerisk.tables.table import Table
from minerisk.utils.text import shown
from minerisk.web.tables.choices import FORMS, ReadForm
from minerisk.web.workspace import Workspace

_PREVIEW_ROWS = 5


@dataclass
class FileView:
    stored: StoredTable
    choices: ReadForm
    sheets: list[str] = field(default_factory=list)
    """Empty for a text file."""
    headers: list[str] = field(default_factory=list)
    rows: int = 0
    first_rows: list[tuple[int, list[str]]] = field(default_factory=list)
    """Each row's number in the file, and its cells."""
    notes: list[Message] = field(default_factory=list)
    refusal: Message | None = None
    """Why the file cannot be read."""


def view_file(workspace: Workspace, table_id: int) -> FileView:
    stored = workspace.register.tables.get(table_id)
    view = FileView(stored, FORMS.get(stored.kind, ReadForm)(**stored.choices))
    try:
        view.sheets = workspace.sheets(table_id)
        table = workspace.table(table_id)
    except InputError as error:
        view.refusal = error.message
        return view
    view.first_rows = shown_rows(table, range(len(table))[:_PREVIEW_ROWS])
    view.headers, view.rows, view.notes = table.headers, len(table), table.layout_notes
    return view


def shown_rows(table: Table, positions: Sequence[int]) -> list[tuple[int, list[str]]]:
    cells = table.cells.iloc[list(positions)].astype(object).map(shown, digits=8, length=30)
    rows = cells.assign(**dict.fromkeys(table.hidden_columns, "…")).to_numpy().tolist()
    return list(zip(table.row_numbers[list(positions)].tolist(), rows, strict=True))
