"""Asking for the grades' order, which is never assumed."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from minerisk.cli.console import Console, progress_shown
from minerisk.messages import Message, say
from minerisk.workflow.inputs.target import UnknownGradeOrder

_Result = TypeVar("_Result")


def run_asking_order(
    job: Callable[..., _Result], table: str, lang: str, options: dict[str, Any]
) -> _Result:
    """Run a job on a table, with its progress shown. On a terminal, ask for a missing order."""
    try:
        with progress_shown(lang) as progress:
            return job(table, progress=progress, **options)
    except UnknownGradeOrder as unknown:
        # The table is read again after the answer, which standard input or a pipe cannot be.
        can_ask = table != "-" and Path(table).is_file() and sys.stdin and sys.stdin.isatty()
        if not (can_ask and (order := _ask([unknown.message, _question(unknown)], lang))):
            raise
    return run_asking_order(job, table, lang, options | {"grades": order})


def _question(unknown: UnknownGradeOrder) -> Message:
    if not unknown.numeric:
        return say("Type them from safest to most dangerous, with commas between them:")
    return say(
        "Type ascending if {lowest} is the safest, or descending if {highest} is the safest:",
        lowest=unknown.labels[0],
        highest=unknown.labels[-1],
    )


def _ask(question: list[Message], lang: str) -> str:
    """The answer, or "" if the input ends. Enter alone only brings the question again."""
    while True:
        Console(lang, sys.stderr).lines(*question)
        if not sys.stderr.isatty():  # In a log alone, the question would look like a hang.
            terminal = Path("CONOUT$" if os.name == "nt" else "/dev/tty")
            with suppress(OSError), terminal.open("w", encoding="utf-8") as screen:
                Console(lang, screen).lines(*question)
        line: str = sys.stdin.readline()
        if not line.isspace():
            return line.strip()
