"""Listening for requests until told to stop."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from threading import Thread
from typing import NamedTuple
from urllib.parse import quote

import uvicorn

from minerisk.messages import LANGUAGES, InputError, catalogue
from minerisk.register.register import Register
from minerisk.utils.files import clean_exit_on_signals
from minerisk.web.app import create_app
from minerisk.web.demo import simulated_table
from minerisk.web.responses import rendered_report, templates
from minerisk.web.security import is_loopback
from minerisk.web.settings import MIN_TOKEN_LENGTH, Settings
from minerisk.web.workspace import Workspace
from minerisk.workflow.feeds.sources import given_address, is_address
from minerisk.workflow.inspection import inspect
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.load import load, load_site_model
from minerisk.workflow.presets.preset import load_preset

_MOST_CONNECTIONS = 200
_IDLE_MINUTES = 30


class Watch(NamedTuple):
    """The control room, as the command line asks for it."""

    log: str
    preset: str
    publish: str | None = None
    encoding: str | None = None
    decimal: str | None = None


def run_server(
    settings: Settings,
    ready: Callable[[str], object],
    models: Sequence[Path] = (),
    host: str = "127.0.0.1",
    port: int | None = None,
    watch: Watch | None = None,
    leaving: Callable[[], object] = lambda: None,
) -> None:
    """Serve the app. ``ready`` is given its link, which holds the token.

    ``leaving`` is called when the windowed app begins to stop.

    Port 0 is any free port. None is the port of last time if that is free, so that open pages and
    bookmarks go on working.
    """
    _check(settings, host)
    loaded = [load(path) if watch else load_site_model(path) for path in models]
    served = next((model for model in loaded if isinstance(model, Model)), None)
    with clean_exit_on_signals():
        register = Register(settings.register, True) if settings.register else Register.default()
        with _listen_again(register, host) if port is None else _listen(host, port) as listener:
            if served:
                register.models.add(served)
            workspace = Workspace(register, served, settings.lang or "en")
            with closing(workspace.control) as control:
                if watch:
                    control.start(
                        given_address(watch.log) if is_address(watch.log) else watch.log,
                        loaded,
                        None if watch.preset == "none" else load_preset(watch.preset),
                        given_address(watch.publish) if watch.publish else None,
                        watch.encoding,
                        watch.decimal,
                    )
                else:
                    control.resume()
                _serve(settings, workspace, listener, host, ready, leaving)


def _serve(
    settings: Settings,
    workspace: Workspace,
    listener: socket.socket,
    host: str,
    ready: Callable[[str], object],
    leaving: Callable[[], object],
) -> None:
    app = create_app(settings, workspace)
    config = uvicorn.Config(
        app,
        log_config=None,  # Uvicorn's own needs a standard output, which pythonw lacks.
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=3,
        ws="none",
    )
    server = uvicorn.Server(config)
    if settings.windowed:
        Thread(target=_stop_when_left, args=(server, workspace, leaving), daemon=True).start()
    # It ends between two steps, since Python may crash if it exits in the middle of one.
    steps = takewhile(lambda _: not workspace.quit.is_set(), warm_up(workspace))
    Thread(target=list, args=(steps,)).start()
    address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    first = "control" if workspace.control.room else ""
    try:
        ready(f"http://{address}/{first}?token={quote(app.state.token, safe='')}")
        server.run([listener])
    finally:
        workspace.quit.set()
        workspace.runner.stop("interrupted")


def warm_up(workspace: Workspace) -> Iterator[object]:
    """Steps that would make the first visit to a page slow."""
    for found in map(templates, LANGUAGES):
        yield from map(found.get_template, found.list_templates(extensions=["html"]))
    yield inspect(simulated_table("goaf", "en"), preset="goaf")
    yield import_module("matplotlib.figure")
    models = workspace.register.models
    with suppress(InputError):
        for newest in models.all()[:1]:
            training = partial(getattr, models.open(newest.id), "training")
            for lang in LANGUAGES:
                yield rendered_report(workspace, lang, "train", newest.id, training)


def wait_until_left(workspace: Workspace, minute: float = 60) -> None:
    """Return on Quit, or once no page has been open for a while and nothing is running.

    Minutes are counted, not read off a clock, so that a laptop's sleep is not idleness.
    """
    idle = 0
    while idle < _IDLE_MINUTES and not workspace.quit.wait(minute):
        is_busy = workspace.runner.busy or workspace.control.room is not None
        idle = 0 if workspace.visited.is_set() or is_busy else idle + 1
        workspace.visited.clear()


def _stop_when_left(
    server: uvicorn.Server, workspace: Workspace, leaving: Callable[[], object]
) -> None:
    wait_until_left(workspace)
    leaving()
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
    if token is not None and not (len(token.strip()) >= MIN_TOKEN_LENGTH and token.isascii()):
        raise InputError(
            "The token must have at least {length} characters, all ASCII.", length=MIN_TOKEN_LENGTH
        )


def _listen_again(register: Register, host: str) -> socket.socket:
    try:
        listener = _listen(host, register.app_state.get("port", 0))
    except InputError:
        listener = _listen(host, 0)
    with suppress(InputError):  # A full disk.
        register.app_state.set("port", listener.getsockname()[1])
    return listener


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
