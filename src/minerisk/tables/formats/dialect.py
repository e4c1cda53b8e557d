"""The encoding and delimiter of a text file."""

import codecs
import locale
import re
from itertools import islice

from minerisk.messages import InputError

PREFIX_BYTES = 65_536
_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([,;\t| ])"?[\r\n]')
# A quoted cell may hold any delimiter, and clevercsv would try other marks as quotes.
_NO_EVIDENCE = re.compile(r"""(?<![^,;\t|\r\n])"(?:[^"]|"")*+"(?![^,;\t|\r\n])|['~]""")
# A table has few words among many digits. With more candidates, chardet often mistakes these.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "cp1252"),
)
_SUPERSETS = {"ascii": "utf-8-sig", "utf-8": "utf-8-sig", "gbk": "gb18030", "gb2312": "gb18030"}
# DOS programs end a file with Ctrl-Z, and a logger that loses power pads it with NULs.
PADDING = b"\x1a\0"


def sniff_encoding(data: bytes, chosen: str | None, name: str) -> str:
    """Python's name for the chosen or detected encoding, which drops any byte-order mark."""
    encoding = chosen or _detect(data.rstrip(PADDING), name)
    try:
        b"x".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(
            "There is no encoding '{encoding}'. Try utf-8, gbk, big5 or cp1252.", encoding=encoding
        ) from None
    encoding = codecs.lookup(encoding).name
    return _SUPERSETS.get(encoding, encoding)


def _detect(data: bytes, name: str) -> str:
    import chardet

    # Excel on Windows saves CSV in the computer's own code page.
    own = locale.getencoding()
    candidates = (*_ENCODINGS, own) if own.startswith("cp") else _ENCODINGS
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=candidates, compat_names=False
    )
    if found["encoding"] is None and not data.isascii():
        raise InputError(
            "{name} is not a table that minerisk reads. Save it as CSV, TSV, xlsx, xls, ods or "
            "ARFF.",
            name=name,
        )
    return found["encoding"] or "utf-8"


def sniff_delimiter(text: str) -> str:
    """The delimiter that Excel's first line "sep=;" declares, or else the one that fits best."""
    if declared := _DECLARED.match(text.lstrip("\ufeff")):
        return declared[1]
    text = _NO_EVIDENCE.sub("x", text[:PREFIX_BYTES].lstrip("\ufeff"))
    sample = "\n".join(islice(filter(None, re.split(r"[\r\n\0]+", text)), 60))
    if len(present := set(sample) & set(_DELIMITERS)) < 2:
        return min(present, default=",")  # There is nothing to choose, and clevercsv loads slowly.
    from clevercsv import Detector

    found = Detector().detect(sample, delimiters=_DELIMITERS, method="consistency")
    return str(found.delimiter) if found and found.delimiter else ","
