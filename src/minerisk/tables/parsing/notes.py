"""What the user is told about cells that were not read just as they stand."""

from collections.abc import Callable, Iterator
from typing import Literal

from minerisk.messages import Message, say
from minerisk.tables.parsing.cells import CellStatus
from minerisk.tables.parsing.column_types import Labels, Numbers
from minerisk.utils.array_types import Ints

Quote = Callable[[Ints], Message]
"""Names a column's cells at some positions: how many, their addresses and what they hold."""


def cell_note(status: CellStatus | Literal["placeholder", "impossible"], cells: Message) -> Message:
    match status:
        case "unknown":
            return say("Marks for an unknown value were read as empty. {cells}", cells=cells)
        case "above":
            return say("Values given as 'more than' were read as that bound. {cells}", cells=cells)
        case "below":
            return say("Values given as 'less than' were read as that bound. {cells}", cells=cells)
        case "approximate":
            return say("Approximate values were read as the number given. {cells}", cells=cells)
        case "footnoted":
            return say("Footnote marks after numbers were passed over. {cells}", cells=cells)
        case "range":
            return say(
                "Ranges were read as their middle, and are graded at their worse end. {cells}",
                cells=cells,
            )
        case "ambiguous":
            return say(
                "The mark in some numbers could be a decimal mark or a thousands separator. "
                "{cells} Settle it with --decimal point or --decimal comma, or remove the "
                "thousands separators.",
                cells=cells,
            )
        case "placeholder":
            return say(
                "Numbers that look like codes for 'not measured' were read as empty. {cells}",
                cells=cells,
            )
        case "impossible":
            return say("Impossible values were read as empty. {cells}", cells=cells)
        case _:
            return say("Cells that are not numbers were read as empty. {cells}", cells=cells)


def number_notes(numbers: Numbers, unit: str | None, quote: Quote) -> Iterator[Message]:
    for status, rows in numbers.statuses.items():
        yield cell_note(status, quote(rows))
    for own, rows in numbers.units.items():
        yield say(
            "Numbers written with the unit {unit} were read in that unit. {cells}",
            unit=own,
            cells=quote(rows),
        )
    if numbers.units and len(refused := numbers.in_unit(unit, unit)[1]):
        yield say(
            "Numbers whose unit does not convert to {unit} were read as empty. {cells}",
            unit=unit,
            cells=quote(refused),
        )


def label_notes(labels: Labels, quote: Quote) -> Iterator[Message]:
    if len(labels.unknown):
        yield cell_note("unknown", quote(labels.unknown))
    if len(labels.respelled):
        cells = quote(labels.respelled)
        yield say("Other spellings of a label were read as that label. {cells}", cells=cells)
