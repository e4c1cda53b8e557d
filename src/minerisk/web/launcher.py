"""The windowed program, which starts the app and opens the browser. It has no terminal."""

import tempfile
import traceback
import webbrowser
from contextlib import closing
from html import escape
from pathlib import Path
from threading import Thread

from minerisk.messages import LANGUAGES, InputError, Message, say
from minerisk.web.settings import Settings


def open_browser(address: str) -> None:
    """Open a page without waiting, since some browsers return only when they are closed."""
    Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def main() -> None:
    try:
        _open_app()
    except InputError as error:
        _show(error.message)
        raise SystemExit(2) from error
    except Exception as error:
        message = say("minerisk could not run. Unpack or install it again. The details follow.")
        _show(message, traceback.format_exc())
        raise SystemExit(1) from error


def _open_app() -> None:
    """Open the app that is running, or else run it until the user quits."""
    # A library that is missing, or that an antivirus has removed, must be reported too.
    from minerisk.register.register import Register
    from minerisk.web.single_instance import SingleInstance, install_folder

    with closing(SingleInstance(Register.default().path)) as instance:
        if running := instance.acquire():
            webbrowser.open(running.link)
            # After an upgrade, the old version must not be taken for the new one.
            if running.folder != install_folder():
                raise InputError(
                    "Another copy of minerisk is running, from {folder}. To use this copy, click "
                    "Quit on that one's page, then start this one again.",
                    folder=running.folder,
                )
            return

        from minerisk.web.server import run_server

        def ready(link: str) -> None:
            instance.publish(link)
            open_browser(link)

        run_server(Settings(windowed=True), ready, leaving=instance.withdraw)


def _show(message: Message, details: str = "") -> None:
    """There is no terminal to say it in, and no browser has yet told its language."""
    lines = "".join(f"<p>{escape(message.render(lang))}</p>" for lang in LANGUAGES)
    text = f'<meta charset="utf-8"><h1>minerisk</h1>{lines}<pre>{escape(details)}</pre>'
    page = Path(tempfile.mkdtemp()) / "minerisk.html"
    page.write_bytes(text.encode(errors="backslashreplace"))
    webbrowser.open(page.as_uri())
