"""The watch command."""

import json
import sys
from collections.abc import Callable
from contextlib import closing
from functools import cache
from typing import Annotated, Any

import typer

from minerisk.cli.options import Decimal, Encoding, Lang, Publish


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

    out, for_people = Console(lang), _line_maker(lang)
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
            out.lines(*map(json.dumps if as_json else for_people, events))


def _line_maker(lang: str) -> Callable[[dict[str, Any]], str]:
    """How an event is shown to people. Sentences that recur are worded only once."""
    from minerisk.messages import say

    number = "\0"  # It stands for a line's number.

    @cache
    def about_line(grade: str | None) -> str:
        graded = say("Line {line}: action grade {grade}", line=number, grade=grade)
        return (say("Line {line}", line=number) if grade is None else graded).render(lang)

    @cache
    def about_alarm(grade: str | None, alarm: str | None) -> list[str]:
        parts = [say("ALARM at grade {grade}", grade=grade)] if grade else []
        parts += [say("ALARM, SENSOR FAULT")] * ("sensor fault" in (alarm or ""))
        return [part.render(lang) for part in parts]

    def line(event: dict[str, Any]) -> str:
        parts = [event["time"][11:19], *about_alarm(event["hazard_grade"], event["alarm"])]
        parts.append(", ".join(event["places_in_alarm"]))
        if event["alarm_change"] == "cleared":
            parts.append(say("Alarm cleared").render(lang))
        if event["event"] == "reading":
            graded = about_line(event["action_grade"]).replace(number, str(event["line"]))
            parts += [graded, event["text"]]
        elif event["place"]:
            parts.append(say("Nothing from {place}", place=event["place"]).render(lang))
        return " | ".join(filter(None, [*parts, event["flags"], event["cautions"]]))

    return line
