"""The app in the Firefox that is installed. Playwright can drive only its own build of Firefox."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from itertools import takewhile

import pandas as pd
import pytest

from minerisk.workflow.simulated import simulate_gas

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("firefox"),
    pytest.mark.skipif(not FIREFOX, reason="Firefox is not on the PATH"),
]
PATIENCE_SECONDS = 300
FIND = """
    const [selector, text] = arguments;
    if (document.readyState != "complete") return null;
    return [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text));
"""
# How many pixels of the map are neither white, grey nor black. Only its sites are coloured.
COLOURS = """
    const canvases = (root) => [...root.querySelectorAll("*")].flatMap((each) =>
        each.shadowRoot ? canvases(each.shadowRoot) : each.matches("canvas") ? [each] : []);
    let count = 0;
    for (const canvas of canvases(document.querySelector("#map"))) {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        for (let i = 0; i < data.length; i += 4) count += Math.abs(data[i] - data[i + 2]) > 40;
    }
    return count;
"""
# Each error that a page's script raised, or that its policy caused.
ERRORS = """
    const messages = Services.console.getMessageArray();
    Services.console.reset();
    return messages
        .filter((each) => each instanceof Ci.nsIScriptError && !each.flags)
        .filter((each) => each.sourceName.startsWith("http"))
        .map(String);
"""


class Firefox:
    """A client of Marionette, which takes WebDriver's commands as "length:JSON"."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("WebDriver:NewSession")

    def receive(self):
        length = b"".join(takewhile(bytes.isdigit, iter(lambda: self.stream.read(1), b"")))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps([0, 1, command, arguments])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise LookupError(error["message"])
        return result.get("value") if isinstance(result, dict) else result

    def run(self, script, *args):
        return self.send("WebDriver:ExecuteScript", script=script, args=args)

    def open(self, address):
        self.send("WebDriver:Navigate", url=address)

    def find(self, selector, text=""):
        (element,) = wait(lambda: self.run(FIND, selector, text)).values()
        return element

    def click(self, selector, text=""):
        self.send("WebDriver:ElementClick", id=self.find(selector, text))

    def type(self, selector, keys):
        self.send("WebDriver:ElementSendKeys", id=self.find(selector), text=str(keys))

    def assert_fits(self):
        overflow = "const all = document.documentElement; return all.scrollWidth - all.clientWidth"
        for width in (500, 1280):  # Firefox's window cannot be much narrower.
            self.send("WebDriver:SetWindowRect", width=width, height=900)
            assert self.run(overflow) <= 0


def wait(attempt):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(LookupError, FileNotFoundError):  # A page or a file is not there yet.
            if found := attempt():
                return found
        time.sleep(0.2)
    pytest.fail("It did not appear in time.")


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    profile = tmp_path_factory.mktemp("firefox")
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
    }
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items())
    (profile / "user.js").write_text("\n".join(lines), encoding="ascii")
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    # The errors of a page are read from the browser's own console.
    with subprocess.Popen(command, env=os.environ | {"MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"}) as run:
        try:
            port = int(wait((profile / "MarionetteActivePort").read_bytes))
            with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            run.terminate()


def page_errors(firefox):
    firefox.send("Marionette:SetContext", value="chrome")
    errors = firefox.run(ERRORS)
    firefox.send("Marionette:SetContext", value="content")
    return errors


@pytest.fixture
def tab(firefox, server):
    """A signed-in tab. A script error fails the test."""
    firefox.open(f"{server.address}/models?token={server.token}")
    yield firefox
    firefox.send("WebDriver:DeleteAllCookies")
    firefox.open("about:blank")
    assert page_errors(firefox) == []


def test_from_a_table_to_downloaded_grades_in_chinese(tab, register, gas_files, downloads):
    tab.click("button", "简体中文")
    tab.find("h1", "模型")
    tab.type("#past-sites input", gas_files / "past.csv")
    tab.click("#preset option[value=gas]")
    tab.find(".order li:nth-child(5)")
    tab.click("#confirmed")
    tab.assert_fits()
    tab.click("#start")
    tab.find(".banner", "明显优于猜测")
    tab.assert_fits()

    tab.click("a", "批量分级")
    tab.type("[type=file]", gas_files / "new.csv")
    tab.click("a", "下载分级结果（Excel）")
    saved = downloads / "new-graded.xlsx"
    wait(saved.read_bytes)
    graded = pd.read_excel(saved, dtype=str, engine="openpyxl")
    expected = register.models.open(2).grade(gas_files / "new.csv")["action_grade"]
    assert graded["action_grade"].tolist() == expected.tolist()


def test_one_site_is_graded_as_it_is_typed_and_survives_a_reload(tab, server):
    tab.open(f"{server.address}/models/1/site")
    methane = "input[data-factor^='Gas concentration']"
    tab.click("#typical")
    tab.find("#assumed")
    tab.type(methane, "3")
    for _ in range(2):
        tab.find("#answer", "1.5")  # The legal limit that it has passed.
        tab.find("#action-grade", "4")
        tab.send("WebDriver:Refresh")
    wait(lambda: tab.run("return document.querySelector(arguments[0]).value", methane) == "3")
    tab.assert_fits()


def test_the_worklist_and_the_map_are_drawn(tab, server, register, gas_model):
    places = {"Site": ["东1", "东2", "西1"], "Easting": [0, 50, 100], "Northing": [0, 50, 100]}
    register.add(simulate_gas(3, 1).assign(**places), gas_model, date="2025-01-01")
    tab.open(server.address)
    tab.find("main", "东2")
    tab.assert_fits()
    tab.open(f"{server.address}/map")
    tab.find("#map .bk-Figure")
    assert wait(lambda: tab.run(COLOURS)) > 50


def test_a_refused_script_would_be_noticed(tab):
    tab.run("document.body.append(Object.assign(document.createElement('script'), {text: '1'}))")
    assert "Content-Security-Policy" in wait(lambda: page_errors(tab))[0]
