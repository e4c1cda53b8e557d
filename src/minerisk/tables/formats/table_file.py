"""A file's bytes, and their text for the formats that are text."""

import codecs
from dataclasses import dataclass, field
from functools import cached_property

from minerisk.messages import InputError
from minerisk.tables.formats.dialect import PADDING, PREFIX_BYTES, sniff_encoding
from minerisk.tables.table import ReadOptions


@dataclass
class TableFile:
    name: str
    data: bytes = field(repr=False)
    options: ReadOptions
    guessed_encoding: str | None = None
    """Set when the file is read as text that is not Unicode, unless the user named its encoding."""

    @cached_property
    def encoding(self) -> str:
        encoding = sniff_encoding(self.data, self.options.encoding, self.name)
        if not self.options.encoding and not encoding.startswith("utf"):
            self.guessed_encoding = encoding
        return encoding

    @cached_property
    def start(self) -> str:
        """The first part of the text."""
        return self.data[: 4 * PREFIX_BYTES].decode(self.encoding, "ignore").lstrip("\ufeff")

    def utf8(self) -> bytes:
        """The text as UTF-8, without a byte-order mark or padding."""
        try:
            is_plain = self.encoding == "utf-8-sig" and self.data.isascii()
            text = self.data if is_plain else self.data.decode(self.encoding).encode()
        except UnicodeError as error:
            raise InputError(
                "Line {line} of {name} is not {encoding} text. Name the file's encoding with "
                "--encoding, or save it as CSV UTF-8.",
                line=self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1,
                name=self.name,
                encoding=self.encoding.removesuffix("-sig"),
            ) from None
        return text.removeprefix(codecs.BOM_UTF8).rstrip(PADDING)
