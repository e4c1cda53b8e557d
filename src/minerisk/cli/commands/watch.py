"""The watch command."""

import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from minerisk.cli.options import Decimal, Encoding, Lang, Publish

if TYPE_CHECKING:
    from minerisk.cli.console import Console


def watch(
    model: Annotated[
        str | None, typer.Argument(help="A model file. Leave it out with --preset.")
    ] = None,
    log: Annotated[
        str | None,
        typer.Argument(help="A CSV log, mqtt://HOST:PORT/TOPIC, or - for standard input."),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="With no model: check this preset's limits, and the sensors' health.",
            metavar="NAME",
        ),
    ] = None,
    publish: Publish = None,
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
        int | None,
        typer.Option(
            help="Better readings in a row that lower an alarm. Default: 10, or more for a "
            "forecast of a fast log.",
            metavar="N",
        ),
    ] = None,
    silence: Annotated[
        float | None,
        typer.Option(
            help="This long without a reading is a fault. Default: 120, or more for a slow log.",
            metavar="SECONDS",
        ),
    ] = None,
    place: Annotated[
        str | None,
        typer.Option(help="The column that names each reading's place.", metavar="COLUMN"),
    ] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    lang: Lang = "en",
) -> None:
    """Follow a growing sensor log, grade each reading, and raise alarms."""
    from minerisk.cli.console import Console, without_quick_edit
    from minerisk.workflow import watching

    out = Console(lang)
    if preset and log is None:
        model, log = None, model
    batches = watching.watch(
        model,
        log or "-",
        preset=preset,
        publish=publish,
        once=once,
        alarm_at=alarm_at,
        clear_after=clear_after,
        silence=silence,
        place=place,
        encoding=encoding,
        decimal=decimal,
        lang=lang,
        tell=Console(lang, sys.stderr).lines,
    )
    with closing(batches), without_quick_edit():
        for events in batches:
            out.lines(*(json.dumps(e) if as_json else _for_people(e, out) for e in events))


def _for_people(event: dict[str, Any], out: "Console") -> str:
    from minerisk.messages import say

    parts = [event["time"][11:19]]
    if event["hazard_grade"]:
        parts.append(say("ALARM at grade {grade}", grade=event["hazard_grade"]))
    if "sensor fault" in (event["alarm"] or ""):
        parts.append(say("ALARM, SENSOR FAULT"))
    parts.append(", ".join(event["places_in_alarm"]))
    if event["alarm_change"] == "cleared":
        parts.append(say("Alarm cleared"))
    if event["event"] == "reading":
        line, grade = event["line"], event["action_grade"]
        graded = say("Line {line}: action grade {grade}", line=line, grade=grade)
        parts += [say("Line {line}", line=line) if grade is None else graded, event["text"]]
    elif event["place"]:
        parts.append(say("Nothing from {place}", place=event["place"]))
    return " | ".join(map(out.text, filter(None, [*parts, event["flags"], event["cautions"]])))
