"""What the audit reports."""

from typing import Literal

from pydantic import BaseModel

from minerisk.messages import Message


class Finding(BaseModel):
    """One thing that the audit found, and what was done about it."""

    kind: str
    severity: Literal["note", "warning", "stop"]
    message: Message


def note(kind: str, message: Message) -> Finding:
    return Finding(kind=kind, severity="note", message=message)


def warning(kind: str, message: Message) -> Finding:
    return Finding(kind=kind, severity="warning", message=message)


def stop(kind: str, message: Message) -> Finding:
    """A finding that ends training until the user corrects it."""
    return Finding(kind=kind, severity="stop", message=message)
