"""The command that starts the web app."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def serve(
    model: Annotated[
        Path | None, typer.Option(help="A model to open, and to answer POST /api/grade with.")
    ] = None,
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
    from minerisk.messages import say
    from minerisk.web.launcher import open_browser
    from minerisk.web.server import run_server
    from minerisk.web.settings import Settings

    def ready(address: str) -> None:
        message = say("minerisk is at {address} (Ctrl-C stops it)", address=address)
        typer.echo(message.render(lang or "en"))
        if browser:
            open_browser(address)

    with suppress(KeyboardInterrupt):
        run_server(Settings(lang=lang, token=token, register=register), ready, model, host, port)
