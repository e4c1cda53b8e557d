"""The windowed program, which starts the app and opens the browser. It has no terminal."""

import webbrowser
from threading import Thread

from minerisk.web.server import run_server
from minerisk.web.settings import Settings


def open_browser(address: str) -> None:
    """Open a page without waiting, since some browsers return only when they are closed."""
    Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def main() -> None:
    run_server(Settings(windowed=True), open_browser)
