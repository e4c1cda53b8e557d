"""How the server was started, and what it will accept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

MAX_UPLOAD_BYTES = 100_000_000
MAX_JSON_BYTES = 5_000_000
MAX_API_ROWS = 10_000
MIN_TOKEN_LENGTH = 16

Text = Annotated[str, Field(max_length=32_767)]
"""What fits in a spreadsheet's cell. Checking the length also refuses broken Unicode."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    lang: str | None = None
    """None follows the browser's language."""
    token: str | None = None
    """Asked of every client. Without one, only this computer's own names are answered, the API
    is open to them, and the pages need a token that is made at each start."""
    register: Path | None = None
    """None is the one in the user's data folder."""
    windowed: bool = False
    """There is no terminal to press Ctrl-C in, so the pages offer to quit."""
