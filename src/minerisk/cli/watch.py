"""The watch command."""

import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from minerisk.cli.options import Decimal, Encoding, Lang, ModelFile

if TYPE_CHECKING:
    from minerisk.cli.console import Console


def watch(
    model: ModelFile,
    log: Annotated[str, typer.Argument(help="A CSV log, or - for standard input.")] = "-",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    once: Annotated[
        bool, typer.Option("--once", help="Stop at the end of the file, for a replay.")
    ] = False,
    alarm_at: Annotated[
        str | None,
        typer.Option(
            help="The lowest action grade that alarms. Default: the second safest.", metavar="GRADE"
        ),
    ] = None,
    clear_after: Annotated[
        int, typer.Option(help="Better readings in a row that lower an alarm.", metavar="N")
    ] = 10,
    silence: Annotated[
        float, typer.Option(help="This long without a reading is a fault.", metavar="SECONDS")
    ] = 120,
    encoding: Encoding = None,
    decimal: Decimal = None,
    lang: Lang = "en",
) -> None:
    """Follow a growing sensor log, grade each reading, and raise alarms."""
    from minerisk.cli.console import Console
    from minerisk.workflow import watching
    from minerisk.workflow.persistence.load import load

    out = Console(lang)
    batches = watching.watch(
        load(model),
        log,
        once=once,
        alarm_at=alarm_at,
        clear_after=clear_after,
        silence=silence,
        encoding=encoding,
        decimal=decimal,
        lang=lang,
        tell=Console(lang, sys.stderr).lines,
    )
    with closing(batches):
        for events in batches:
            out.lines(*(json.dumps(e) if as_json else _for_people(e, out) for e in events))


def _for_people(event: dict[str, Any], out: "Console") -> str:
    from minerisk.messages import say

    parts = [event["time"][11:19]]
    if event["hazard_grade"]:
        parts.append(say("ALARM at grade {grade}", grade=event["hazard_grade"]))
    if "sensor fault" in (event["alarm"] or ""):
        parts.append(say("ALARM, SENSOR FAULT"))
    if event["alarm_change"] == "cleared":
        parts.append(say("Alarm cleared"))
    if event["event"] == "reading":
        line, grade = event["line"], event["action_grade"]
        parts += [say("Line {line}: action grade {grade}", line=line, grade=grade), event["text"]]
    return " | ".join(map(out.text, filter(None, [*parts, event["flags"]])))
