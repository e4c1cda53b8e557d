"""The command that starts the web app."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from minerisk.cli.options import Decimal, Encoding, Publish


def serve(
    model: Annotated[
        list[Path] | None,
        typer.Option(
            help="A model to open, and to answer POST /api/grade with. With --watch, a model for "
            "the control room; repeat it for several."
        ),
    ] = None,
    watch: Annotated[
        str | None,
        typer.Option(
            metavar="LOG",
            help="Start the control room on a CSV log, mqtt://HOST:PORT/TOPIC, or - for standard "
            "input.",
        ),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The control room's limits: a preset, or none. Default: gas."
        ),
    ] = None,
    publish: Publish = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    register: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The mine's register. By default, one in your data folder."
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but this computer's needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="MINERISK_TOKEN", help="A secret asked of every client.")
    ] = None,
    lang: Annotated[
        str | None, typer.Option(help="en or zh. By default, the browser's language.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open", help="Open the app in a browser.")] = False,
) -> None:
    """Start the web app and the HTTP API."""
    from minerisk.cli.console import without_quick_edit
    from minerisk.messages import InputError, say
    from minerisk.web.launcher import open_browser
    from minerisk.web.server import Watch, run_server
    from minerisk.web.settings import Settings

    def ready(address: str) -> None:
        message = say("minerisk is at {address} (Ctrl-C stops it)", address=address)
        typer.echo(message.render(lang or "en"))
        if browser:
            open_browser(address)

    if not watch and (preset or publish or encoding or decimal or len(model or ()) > 1):
        raise InputError(
            "--preset, --publish, --encoding, --decimal and a second --model need --watch."
        )
    settings = Settings(lang=lang, token=token, register=register)
    room = Watch(watch, preset or "gas", publish, encoding, decimal) if watch else None
    with suppress(KeyboardInterrupt), without_quick_edit() if watch else nullcontext():
        run_server(settings, ready, model or (), host, port, room)
