import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
import pytest

from minerisk.register.register import Register
from minerisk.web import launcher, server
from minerisk.web.single_instance import SingleInstance
from minerisk.web.workspace import Workspace

WITHOUT_A_CONSOLE = """
import pathlib, sys, webbrowser
import minerisk.register.register
minerisk.register.register.user_data_path = lambda *_, **__: pathlib.Path(sys.argv[2])
sys.stdin = sys.stdout = sys.stderr = sys.__stdin__ = sys.__stdout__ = sys.__stderr__ = None
webbrowser.open = lambda address: pathlib.Path(sys.argv[1]).write_bytes(address.encode())
from minerisk.web.launcher import main
main()
"""


def signed_in(link):
    client = httpx.Client(base_url=link.partition("/?")[0], timeout=120, trust_env=False)
    client.get(link).raise_for_status()
    return client


@pytest.fixture
def double_click(tmp_path, until):
    """Starts the launcher. Gives its process, and a function that waits for the link it opens."""
    apps = []

    def launch():
        opened = tmp_path / f"address {len(apps)}"
        opened.touch()
        app = subprocess.Popen([sys.executable, "-c", WITHOUT_A_CONSOLE, opened, tmp_path / "data"])
        apps.append(app)

        def link():
            until(lambda: app.poll() is not None or opened.read_bytes(), 120)
            return opened.read_bytes().decode()

        return app, link

    yield launch
    for app in apps:
        app.kill()
        app.wait()


@pytest.mark.slow
def test_the_launcher_opens_the_browser_trains_and_quits_without_a_console(
    tmp_path, double_click, start, finish
):
    app, link = double_click()
    assert link().startswith("http://127.0.0.1:")
    client = signed_in(link())
    assert 'id="quit"' in client.get("/").text
    start(client, method="lssvm")
    assert finish(client)["state"] == "done"
    client.post("/quit")
    assert app.wait(120) == 0
    models = Register(tmp_path / "data/register.db").models
    assert [model.name for model in models.all()] == ["gas-sites"]


@pytest.mark.slow
def test_two_double_clicks_open_one_app_and_neither_a_crash_nor_quit_stops_the_next(
    double_click, until
):
    (one, link), (other, same_link) = double_click(), double_click()
    assert link() == same_link()
    until(lambda: 0 in (one.poll(), other.poll()))
    assert signed_in(link()).get("/job").status_code == 200
    assert httpx.get(link().partition("?")[0], trust_env=False).status_code == 401
    for app in (one, other):
        app.kill()
        app.wait()

    app, after_crash = double_click()
    assert after_crash() != link()
    signed_in(after_crash()).post("/quit")
    _, after_quit = double_click()
    assert after_quit() != after_crash()
    assert signed_in(after_quit()).get("/job").status_code == 200
    assert app.wait(120) == 0


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The addresses that the launcher opens, when it keeps all its files in the test's folder."""
    addresses = []
    monkeypatch.setattr("minerisk.register.register.user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(launcher.tempfile, "tempdir", os.fspath(tmp_path))
    monkeypatch.setattr(launcher.webbrowser, "open", addresses.append)
    return addresses


def test_the_launcher_says_that_the_running_app_is_another_copy(tmp_path, opened, monkeypatch):
    with closing(SingleInstance(tmp_path / "register.db")) as first:
        first.acquire()
        first.publish("the link")
        launcher.main()
        assert opened == ["the link"]
        monkeypatch.setattr(sys, "prefix", os.fspath(tmp_path / "upgraded"))
        with pytest.raises(SystemExit):
            launcher.main()
    assert opened[1] == "the link"
    assert b"Another copy" in Path(url2pathname(urlsplit(opened[2]).path)).read_bytes()


def test_the_launcher_says_in_the_browser_why_it_cannot_start(tmp_path, opened):
    (tmp_path / "register.db").write_text("notes", encoding="utf-8")
    with pytest.raises(SystemExit):
        launcher.main()
    page = tmp_path / url2pathname(urlsplit(opened[0]).path)
    assert b"is not a minerisk register" in page.read_bytes()


def test_the_launcher_says_in_the_browser_that_a_library_is_missing(tmp_path, opened, monkeypatch):
    monkeypatch.setitem(sys.modules, "minerisk.web.server", None)
    with pytest.raises(SystemExit):
        launcher.main()
    assert b"ModuleNotFoundError" in next(tmp_path.glob("*/minerisk.html")).read_bytes()


def test_the_launcher_takes_its_last_port_again_unless_that_is_in_use(register):
    with server._listen_again(register, "127.0.0.1") as first:
        port = first.getsockname()[1]
    with server._listen_again(register, "127.0.0.1") as again:
        assert again.getsockname()[1] == port
        with server._listen_again(register, "127.0.0.1") as other:
            assert other.getsockname()[1] != port


def test_the_launcher_ends_when_left_alone_but_never_during_a_job(register):
    workspace = Workspace(register)
    workspace.runner.run = SimpleNamespace(running=True)
    waiting = Thread(target=server.wait_until_left, args=(workspace, 0.0001), daemon=True)
    waiting.start()
    waiting.join(0.3)
    assert waiting.is_alive()
    workspace.runner.run = None
    waiting.join(60)
    assert not waiting.is_alive()


@pytest.mark.slow
def test_a_training_runs_for_every_app_until_its_server_is_killed(serving, client, start):
    with serving() as (link, process):
        table, _ = start(signed_in(link), method="pca-de-svm")
        assert client.get("/job").json()["state"] == "running"
        assert "Another training is running" in start(client)[1].json()["detail"]
        process.kill()
    assert client.get("/job").json()["state"] == "interrupted"
    for address in ("/models", "/results", "/results/1", table):
        assert "Cut off" in client.get(address).text


@pytest.mark.slow
def test_a_port_in_use_is_the_users_to_change(minerisk, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = minerisk("serve", "--port", taken.getsockname()[1], "--register", tmp_path / "a.db")
    assert ended.returncode == 2
    assert b"--port" in ended.stderr and b"Traceback" not in ended.stderr
