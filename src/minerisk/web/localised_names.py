"""A preset's names in the reader's language, taken from the aliases that it lists."""

import re
from collections.abc import Sequence

from minerisk.tables.schema.factors import Factor

_SCRIPTS = {"zh": re.compile("[一-鿿]")}


def in_language(synonyms: Sequence[str], lang: str) -> str:
    """The first synonym in the language's own script, or else the first of all."""
    script = _SCRIPTS.get(lang)
    return next((word for word in synonyms if script and script.search(word)), synonyms[0])


def factor_name(factor: Factor, lang: str) -> str:
    return in_language([factor.name, *factor.aliases], lang)
