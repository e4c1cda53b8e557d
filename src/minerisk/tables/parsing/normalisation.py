"""When two spellings mean the same header, category or grade."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice

from minerisk.utils.text import number_text, shown

# Control characters other than tabs and line breaks, zero-width marks and lone surrogates.
INVISIBLE = dict.fromkeys(
    [*range(9), *range(14, 32), *range(0x7F, 0xA0), *range(0x200B, 0x2010), *range(0xD800, 0xE000)]
) | dict.fromkeys([0xAD, 0x2060, 0xFEFF, *range(0x202A, 0x202F)])
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]{0,15}|,00?)?")
_TYPESET = str.maketrans("−–—‐‘’′“”", "----'''\"\"")
_HEADER_MARKS = str.maketrans("[]【】", "()()", "_ ") | _TYPESET
_UNKNOWN = re.compile(
    r"[-–—―−*?/\\.…]*|#?n/a|n\.?a|nan|null|<na>|unknown|missing|未知|不详|缺失|未测|无数据"
    r'|["〃]|同上|ditto'
)
_YES_AND_NO = (
    ("yes", "y", "true", "1", "是", "有", "√", "✓"),
    ("no", "n", "false", "0", "否", "无"),
)


def tidy(text: str) -> str:
    """The text without invisible characters, line breaks or spare spaces."""
    return " ".join(unicodedata.normalize("NFC", text.translate(INVISIBLE)).split())


def label_text(text: str) -> str:
    """How a category or grade is shown: tidied, and with "2.0" as "2"."""
    text = tidy(text)
    return number_text(float(text.replace(",", "."))) if _PLAIN_NUMBER.fullmatch(text) else text


def label_key(text: str) -> str:
    """Equal for labels that differ only in case, spacing, width, last zeros or a full stop."""
    plain = unicodedata.normalize("NFKC", text).translate(_TYPESET)
    return label_text(plain).casefold().replace(" ", "").rstrip(".。")


@lru_cache(maxsize=4096)
def header_key(text: str) -> str:
    """Equal for headers that differ only in case, spacing, underscores, width or brackets."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold().translate(_HEADER_MARKS)


def means_unknown(key: str) -> bool:
    """Whether a label's key is one of the marks that people type for "not known"."""
    return _UNKNOWN.fullmatch(key) is not None


def spellings_of(categories: list[str]) -> dict[str, str]:
    """Each category for itself and, in a column of yes and no, for the other ways to say it."""
    known = {category: category for category in categories}
    meant = [[c for c in categories if label_key(c) in words] for words in _YES_AND_NO]
    if sum(map(len, meant)) == len(categories) and all(len(found) < 2 for found in meant):
        for words, found in zip(_YES_AND_NO, meant, strict=True):
            known |= {word: category for word in words for category in found}
    return known


def likeness(first: str, second: str) -> float:
    """From 0 to 1, how alike two names are. One that starts the other is at least 0.7 alike."""
    short, long = sorted((header_key(first), header_key(second)), key=len)
    starts = len(short) > 2 and long.startswith(short)
    return max(SequenceMatcher(None, short, long).ratio(), 0.7 * starts)


def listed(items: Iterable[object], *, shown: int = 5) -> str:
    """The first few items, for a message. The rest are never read."""
    first = [str(item) for item in islice(items, shown + 1)]
    return ", ".join(first[:shown]) + (", …" if len(first) > shown else "")


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


def shortened(text: str, length: int = 40) -> str:
    """A cell's text on one line, for a message."""
    return shown(tidy(text[: 4 * length]), length=length)
