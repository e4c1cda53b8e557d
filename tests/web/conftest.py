import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from threading import Thread
from urllib.parse import urlsplit

import pytest
import uvicorn
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from minerisk.register.register import Register
from minerisk.tables.export.writer import write_table
from minerisk.web.app import create_app
from minerisk.web.settings import Settings
from minerisk.web.workspace import Workspace
from minerisk.workflow.persistence.load import load
from minerisk.workflow.simulated import simulate_gas
from minerisk.workflow.training import train

MINERISK = [sys.executable, "-c", "from minerisk.cli import main; main()"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PATIENCE_MS = 90_000


@pytest.fixture(scope="session")
def gas_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gas")
    write_table(folder / "past.csv", simulate_gas(150, 0))
    write_table(folder / "new.csv", simulate_gas(25, 1))
    return folder


@pytest.fixture(scope="session")
def gas_model(gas_files):
    train(gas_files / "past.csv", preset="gas", seed=3).save(gas_files / "gas.model")
    return load(gas_files / "gas.model")


@pytest.fixture
def register(tmp_path, gas_model):
    """A register of the test's own, in which the gas model is number 1."""
    register = Register(tmp_path / "mine.db", create=True)
    register.models.add(gas_model)
    return register


@pytest.fixture
def connect(register, gas_model):
    """Starts an app on the register, as after a restart. Its client opens no socket."""
    workspaces = []

    def make(served=True, signed_in=True, port=8000, **settings):
        workspaces.append(Workspace(register, gas_model if served else None))
        app = create_app(Settings(**settings), workspaces[-1])
        client = TestClient(app, base_url=f"http://127.0.0.1:{port}")
        if signed_in:
            client.post("/sign-in", json={"token": app.state.token})
        return client

    yield make
    for workspace in workspaces:
        workspace.runner.stop("interrupted")
        workspace.control.close()


@pytest.fixture
def client(connect):
    with connect() as client:
        yield client


@pytest.fixture
def upload(client):
    """Sends a file, and gives the address that the app leads on to."""

    def send(address, name, data):
        reply = client.post(address, params={"name": name}, content=data)
        assert reply.status_code == 200, reply.text
        return reply.json()["next"]

    return send


@pytest.fixture
def start():
    """Starts a job on the gas demo. Gives the table's address and the reply."""

    def begin(client, job="train", table=None, **choices):
        table = table or client.post("/tables/demo/gas").json()["next"]
        order = {"preset": "gas", "grades": list("01234"), "confirmed": True}
        client.post(f"{table}/choices", json=order | choices)
        return table, client.post(f"{table}/jobs/{job}")

    return begin


@pytest.fixture
def finish():
    """Waits for the last job to end, and gives its state."""

    def wait(client):
        while (job := client.get("/job").json())["state"] == "running":
            time.sleep(0.2)
        return job

    return wait


@pytest.fixture(scope="session")
def minerisk():
    return lambda *words: subprocess.run([*MINERISK, *map(str, words)], capture_output=True)


@pytest.fixture
def serving(register):
    """Runs `minerisk serve` on a free port, and gives its link and its process."""

    @contextmanager
    def serve(*options):
        command = [*MINERISK, "serve", "--port", "0", "--register", register.path, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                yield re.search(rb"http://\S+", server.stdout.readline())[0].decode(), server
            finally:
                server.terminate()

    return serve


class Server:
    """The app on a loopback port. A restart keeps only the port and the register."""

    def __init__(self, register):
        self.register, self.port = register, 0
        self.start()

    def start(self):
        self.workspace = Workspace(Register(self.register.path))
        self.workspace.control.resume()
        app = create_app(Settings(), self.workspace)
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port, self.token = listener.getsockname()[1], app.state.token
        self.address = f"http://127.0.0.1:{self.port}"
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            time.sleep(0.01)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
        self.workspace.runner.stop("interrupted")
        self.workspace.control.close()

    def restart(self):
        self.stop()
        self.start()


@pytest.fixture
def server(register):
    server = Server(register)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, server):
    """A signed-in page. A script error, an alert or a request to anywhere else fails the test."""
    faults, requests = [], []

    def answer(dialog):
        faults.extend([dialog.message] * (dialog.type != "confirm"))
        dialog.accept()

    with browser.new_context(base_url=server.address) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", answer)
        # The browser logs what the page's policy stopped from loading.
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(f"/models?token={server.token}")
        yield page
    assert faults == []
    assert {urlsplit(url).netloc for url in requests} == {urlsplit(server.address).netloc}
