"""The windowed program, which starts the app and opens the browser. It has no terminal."""

import tempfile
import traceback
import webbrowser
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
        # A library that is missing, or that an antivirus has removed, must be reported too.
        from minerisk.web.server import run_server

        run_server(Settings(windowed=True), open_browser)
    except InputError as error:
        _show(error.message)
        raise SystemExit(2) from error
    except Exception as error:
        message = say("minerisk could not run. Unpack or install it again. The details follow.")
        _show(message, traceback.format_exc())
        raise SystemExit(1) from error


def _show(message: Message, details: str = "") -> None:
    """There is no terminal to say it in, and no browser has yet told its language."""
    lines = "".join(f"<p>{escape(message.render(lang))}</p>" for lang in LANGUAGES)
    text = f'<meta charset="utf-8"><h1>minerisk</h1>{lines}<pre>{escape(details)}</pre>'
    page = Path(tempfile.mkdtemp()) / "minerisk.html"
    page.write_bytes(text.encode(errors="backslashreplace"))
    webbrowser.open(page.as_uri())
