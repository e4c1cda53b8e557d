import socket
import subprocess
import sys
import time
from threading import Thread

import httpx

from minerisk.web.server import wait_until_left
from minerisk.web.workspace import OpenModel, Workspace

WITHOUT_A_CONSOLE = """
import pathlib, sys, webbrowser
sys.stdin = sys.stdout = sys.stderr = sys.__stdin__ = sys.__stdout__ = sys.__stderr__ = None
webbrowser.open = lambda address: pathlib.Path(sys.argv[1]).write_bytes(address.encode())
from minerisk.web.launcher import main
main()
"""


def test_the_launcher_opens_the_browser_trains_and_quits_without_a_console(tmp_path, finish):
    opened = tmp_path / "address"
    opened.touch()
    with subprocess.Popen([sys.executable, "-c", WITHOUT_A_CONSOLE, opened]) as launcher:
        try:
            while not opened.read_bytes():
                assert launcher.poll() is None
                time.sleep(0.1)
            address = opened.read_bytes().decode()
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                assert 'id="quit"' in client.get("/").text
                table = client.post("/tables/demo/gas").json()["next"]
                order = {"preset": "gas", "grades": list("01234"), "confirmed": True}
                client.post(f"{table}/training", json=order)
                assert finish(client, table)["state"] == "done"
                client.post("/quit")
            assert launcher.wait(120) == 0
        finally:
            launcher.kill()


def test_the_launcher_ends_when_left_alone_but_never_with_a_model_unsaved(gas_model):
    workspace, opened = Workspace(), OpenModel("gas.model", gas_model, saved=False)
    workspace.models.put(opened, 1)
    waiting = Thread(target=wait_until_left, args=(workspace, 0.0001), daemon=True)
    waiting.start()
    waiting.join(0.3)
    assert waiting.is_alive()
    opened.saved = True
    waiting.join(60)
    assert not waiting.is_alive()


def test_a_port_in_use_is_the_users_to_change(minerisk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = minerisk("serve", "--port", taken.getsockname()[1])
    assert ended.returncode == 2
    assert b"--port" in ended.stderr and b"Traceback" not in ended.stderr
