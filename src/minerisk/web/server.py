"""Listening for requests until told to stop."""

import socket
from collections.abc import Callable
from pathlib import Path
from threading import Thread

import uvicorn

from minerisk.messages import InputError, catalogue
from minerisk.utils.files import clean_exit_on_signals
from minerisk.web.app import create_app
from minerisk.web.security import is_loopback
from minerisk.web.settings import MIN_TOKEN_LENGTH, Settings
from minerisk.web.workspace import OpenModel, Workspace
from minerisk.workflow.persistence.load import load

_MOST_CONNECTIONS = 200
_IDLE_MINUTES = 30


def run_server(
    settings: Settings,
    ready: Callable[[str], object],
    model: Path | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
) -> None:
    """Serve the app. ``ready`` is given its address. Port 0 stands for any free port."""
    _check(settings, host)
    workspace = Workspace(OpenModel(model.name, load(model), saved=True) if model else None)
    config = uvicorn.Config(
        create_app(settings, workspace),
        log_config=None,  # Uvicorn's own needs a standard output, which pythonw lacks.
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=3,
        ws="none",
    )
    server = uvicorn.Server(config)
    with clean_exit_on_signals(), _listen(host, port) as listener:
        if settings.windowed:
            Thread(target=_stop_when_left, args=(server, workspace), daemon=True).start()
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        try:
            server.run([listener])
        finally:
            workspace.trainer.cancel()


def wait_until_left(workspace: Workspace, minute: float = 60) -> None:
    """Return on Quit, or once no page has been open for a while and nothing would be lost.

    Minutes are counted, not read off a clock, so that a laptop's sleep is not idleness.
    """
    idle = 0
    while idle < _IDLE_MINUTES and not workspace.quit.wait(minute):
        idle = 0 if workspace.visited.is_set() or workspace.holds_unsaved_work() else idle + 1
        workspace.visited.clear()


def _stop_when_left(server: uvicorn.Server, workspace: Workspace) -> None:
    wait_until_left(workspace)
    server.should_exit = True


def _check(settings: Settings, host: str) -> None:
    catalogue(settings.lang or "en")
    if settings.token is None and not is_loopback(host):
        raise InputError(
            "Listening on {host} opens the app to other computers, so it needs a token. Set "
            "MINERISK_TOKEN or give --token.",
            host=host,
        )
    token = settings.token
    if token is not None and not (len(token) >= MIN_TOKEN_LENGTH and token.isascii()):
        raise InputError(
            "The token must have at least {length} characters, all ASCII.", length=MIN_TOKEN_LENGTH
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            "Cannot listen on {host}, port {port}: {cause}. Choose another with --port.",
            host=host,
            port=port,
            cause=error.strerror or error,
        ) from error
    # Connections inherit this. Without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
