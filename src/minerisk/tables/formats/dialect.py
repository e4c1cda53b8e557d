"""The encoding and delimiter of a text file."""

import codecs
import io
import re
from dataclasses import dataclass
from itertools import islice

from minerisk.messages import InputError

PREFIX_BYTES = 65_536
_BLOCK_BYTES = 1_000_000
_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([,;\t| ])"?[\r\n]')
_QUOTED = re.compile(r'(?<![^,;\t|\n])"(?:[^"]|"")*+"')
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
# What spreadsheets save. Among all encodings, a few Chinese words are often taken for another.
_LIKELY = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp1250", "cp1251", "cp1252", "cp1254", "cp932"),
)


@dataclass(frozen=True)
class Dialect:
    """Cells are quoted as spreadsheets quote them, which is the ``csv`` module's default."""

    encoding: str
    delimiter: str


def sniff(prefix: bytes, encoding: str | None = None, name: str = "") -> Dialect:
    """The dialect of a file, from its first bytes. They may end in the middle of a line."""
    encoding = sniff_encoding(prefix, encoding, name)
    return Dialect(encoding, sniff_delimiter(prefix[:PREFIX_BYTES].decode(encoding, "ignore")))


def sniff_encoding(data: bytes, chosen: str | None, name: str) -> str:
    """Python's name for the encoding, which drops any byte-order mark."""
    if chosen:
        try:
            b"x".decode(chosen, "ignore")
        except (LookupError, ValueError):
            raise InputError(
                "There is no encoding '{encoding}'. Try utf-8, gbk, big5 or cp1252.",
                encoding=chosen,
            ) from None
        encoding = codecs.lookup(chosen).name
    elif b"\0" in data[:PREFIX_BYTES]:
        encoding = _detect(data[:PREFIX_BYTES], name)
    elif data.isascii() or not (first := _BEYOND_ASCII.search(data)):
        encoding = "utf-8"
    else:
        # A table's many digits would drown the few words that tell its encoding.
        start = max(0, first.start() - 200)
        cells = re.split(rb"[,;\t\r\n]", data[start : start + PREFIX_BYTES])
        encoding = _detect(b" ".join(dict.fromkeys(c for c in cells if not c.isascii())), name)
    return {"utf-8": "utf-8-sig", "gbk": "gb18030", "gb2312": "gb18030"}.get(encoding, encoding)


def _detect(sample: bytes, name: str) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_LIKELY, compat_names=False)["encoding"]
    if found is None:
        raise InputError(
            "{name} is not a table that minerisk reads. Save it as CSV, TSV, xlsx, xls, ods or "
            "ARFF.",
            name=name,
        )
    return codecs.lookup(found).name


def sniff_delimiter(text: str) -> str:
    if declared := _DECLARED.match(text.lstrip("\ufeff")):
        return declared[1]
    lines = list(islice(filter(None, re.split(r"[\r\n]+", text[:PREFIX_BYTES])), 60))
    sample = "\n".join(lines)
    unquoted = set(_QUOTED.sub("", sample).split("\n"))
    present = [mark for mark in _DELIMITERS if any(mark in line for line in unquoted)]
    # Unlike commas and semicolons, these are not part of numbers or sentences.
    for mark in "\t|":
        if sum(mark in line for line in unquoted) >= max(2, len(unquoted) / 2):
            return mark
    if len(present) < 2:
        return present[0] if present else ","
    from clevercsv import Detector

    found = Detector().detect(sample, delimiters=present, method="consistency")
    return str(found.delimiter) if found and found.delimiter else max(present, key=sample.count)


def as_utf8(data: bytes, encoding: str, name: str) -> bytes:
    """The text as UTF-8, without a byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)()
    recoded = io.BytesIO()
    for start in range(0, len(data), _BLOCK_BYTES):
        end = start + _BLOCK_BYTES
        try:
            text = decoder.decode(data[start:end], final=end >= len(data))
            if encoding != "utf-8-sig":
                recoded.write(text.encode())
        except UnicodeError as error:
            raise InputError(
                "Line {line} of {name} is not {encoding} text. Name the file's encoding with "
                "--encoding, or save it as CSV UTF-8.",
                line=data.count(b"\n", 0, start + getattr(error, "start", 0)) + 1,
                name=name,
                encoding=encoding.removesuffix("-sig"),
            ) from None
    utf8 = data if encoding == "utf-8-sig" else recoded.getvalue()
    # DOS programs end a file with Ctrl-Z, and a logger that loses power pads it with NULs.
    return utf8.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a\0")
