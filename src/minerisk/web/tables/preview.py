"""How an uploaded file reads under its own options."""

from dataclasses import dataclass, field

from minerisk.messages import InputError, Message
from minerisk.register.storage.documents import StoredTable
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
    cells = table.cells[:_PREVIEW_ROWS].astype(object).map(shown, digits=8, length=30)
    rows = cells.assign(**dict.fromkeys(table.hidden_columns, "…")).to_numpy().tolist()
    view.first_rows = list(zip(table.row_numbers[:_PREVIEW_ROWS].tolist(), rows, strict=True))
    view.headers, view.rows, view.notes = table.headers, len(table), table.layout_notes
    return view
