import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from minerisk.tables.export.writer import write_table
from minerisk.web.app import create_app
from minerisk.web.settings import Settings
from minerisk.web.workspace import OpenModel, Workspace
from minerisk.workflow.simulated import simulate_gas
from minerisk.workflow.training import train

MINERISK = [sys.executable, "-c", "from minerisk.cli import main; main()"]


@pytest.fixture(scope="session")
def gas_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gas")
    write_table(folder / "past.csv", simulate_gas(150, 0))
    write_table(folder / "new.csv", simulate_gas(25, 1))
    return folder


@pytest.fixture(scope="session")
def gas_model(gas_files):
    model = train(gas_files / "past.csv", preset="gas", seed=3)
    model.save(gas_files / "gas.model")
    return model


@pytest.fixture
def connect(gas_model):
    """Makes a client of an app in this process, which opens no socket."""
    workspaces = []

    def make(served=True, **settings):
        workspaces.append(Workspace(OpenModel("gas.model", gas_model, True) if served else None))
        app = create_app(Settings(**settings), workspaces[-1])
        return TestClient(app, base_url="http://127.0.0.1:8000")

    yield make
    for workspace in workspaces:
        workspace.trainer.cancel()


@pytest.fixture
def client(connect):
    with connect() as client:
        yield client


@pytest.fixture
def finish():
    """Waits for a table's training to end, and gives its last state."""

    def wait(client, table):
        while (run := client.get(f"{table}/training").json())["state"] == "running":
            time.sleep(0.1)
        return run

    return wait


@pytest.fixture(scope="session")
def minerisk():
    return lambda *words: subprocess.run([*MINERISK, *map(str, words)], capture_output=True)


@pytest.fixture(scope="session")
def serving():
    """Runs `minerisk serve` on a free port, and gives its address."""

    @contextmanager
    def serve(*options):
        command = [*MINERISK, "serve", "--port", "0", *map(str, options)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                yield re.search(rb"http://[\d.:]+", server.stdout.readline())[0].decode()
            finally:
                server.terminate()

    return serve
