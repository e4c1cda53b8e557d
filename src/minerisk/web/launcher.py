"""The windowed program, which starts the app and opens the browser. It has no terminal."""

import tempfile
import webbrowser
from html import escape
from pathlib import Path
from threading import Thread

from minerisk.messages import LANGUAGES, InputError
from minerisk.web.server import run_server
from minerisk.web.settings import Settings


def open_browser(address: str) -> None:
    """Open a page without waiting, since some browsers return only when they are closed."""
    Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def main() -> None:
    try:
        run_server(Settings(windowed=True), open_browser)
    except InputError as error:
        # There is no terminal to say it in, and no browser has yet told its language.
        lines = "".join(f"<p>{escape(error.message.render(lang))}</p>" for lang in LANGUAGES)
        page = Path(tempfile.mkdtemp()) / "minerisk.html"
        page.write_bytes(f'<meta charset="utf-8"><h1>minerisk</h1>{lines}'.encode())
        webbrowser.open(page.as_uri())
        raise SystemExit(2) from error
