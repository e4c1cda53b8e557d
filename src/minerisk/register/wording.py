"""The words for the register's keys, for the terminal and the pages."""

from minerisk.messages import Message, say

DIRECTIONS: dict[str | None, Message] = {
    "worse": say("got worse"),
    "better": say("got better"),
    "new": say("new"),
    "rescaled": say("other grades"),
}
CAUSES: dict[str | None, Message] = {
    "ground": say("the ground"),
    "missing": say("a value that one survey lacks"),
    "model": say("the model"),
    "both": say("the ground and the model"),
    "unknown": say("the ground or the model"),
}
OVERRIDES: dict[str | None, Message] = {
    "in force": say("in force"),
    "lapsed": say("lapsed"),
    "ended": say("ended"),
}
STATUSES: dict[str | None, Message] = {
    "corrected": say("corrected since"),
    "regraded": say("graded again since"),
    "withdrawn": say("withdrawn"),
}
SELECTIONS = {
    "worse": say("Got worse"),
    "better": say("Got better"),
    "new": say("New sites"),
    "flagged": say("Flagged for review"),
    "undecided": say("No decision yet"),
    "open": say("With an open decision"),
    "overdue": say("Overdue"),
    "overridden": say("Grade overridden"),
    "left-out": say("Left out of later surveys"),
}
"""The values of the filter ``only``."""


def filter_words(
    lang: str,
    search: str | None = None,
    grade: str | None = None,
    level: str | None = None,
    only: str | None = None,
) -> str:
    """Which sites a printed page shows; "" if it shows all."""
    parts = (
        search and say("Search: {text}", text=search),
        grade not in (None, "") and say("Grade {grade}", grade=grade),
        level not in (None, "") and say("Level {level}", level=level),
        SELECTIONS.get(only or ""),
    )
    return ", ".join(part.render(lang) for part in parts if isinstance(part, Message))
