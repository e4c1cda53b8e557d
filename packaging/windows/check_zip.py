"""Uses the zip as its user would, under a fresh Wine, from a read-only folder with a Chinese name.

The app must open the browser, train on the demo and grade. The command line must agree with it.
A second double click must open the same app, and one after a crash a new app.
"""

import argparse
import csv
import io
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from http.cookiejar import CookieJar
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener
from zipfile import ZipFile

import wine
from runtime import require, run

from build import ZIP

_PATIENCE_SECONDS = 900
_RESTARTED = "MINERISK_CHECK_RESTARTED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", nargs="?", type=Path, default=ZIP)
    packed = parser.parse_args().zip
    with TemporaryDirectory() as name:
        scratch = Path(name)
        scratch.joinpath("locked").touch(0o400)
        if os.access(scratch / "locked", os.W_OK) and not os.environ.get(_RESTARTED):
            # No folder is read-only to root, until it gives up that right.
            require("setpriv")
            os.environ[_RESTARTED] = "1"
            drop = ("--bounding-set=-dac_override", "--inh-caps=-dac_override")
            sys.exit(subprocess.call(["setpriv", *drop, sys.executable, *sys.argv]))
        link = record_links(scratch)
        with wine.prefix(scratch / "prefix"):
            drive = scratch / "prefix/drive_c"
            with ZipFile(packed) as archive:
                archive.extractall(drive / "矿山 工具 (新)")
            folder = drive / "矿山 工具 (新)/minerisk"
            run("chmod", "-R", "a-w", folder)
            # Another Python's settings must not matter.
            os.environ.update(PYTHONHOME=r"C:\Python27", PYTHONPATH=r"C:\Python27\Lib")
            home = next(path for path in drive.glob("users/*") if path.name != "Public")
            crash_app(folder, link)
            grades = use_app(folder, link, home)
            expect(use_command_line(folder, home) == grades, "the command line gives its grades")
            expect(any(home.rglob("*.nbi")), "the compiled solvers are in the user's folder")


def expect(is_so: object, claim: str) -> None:
    if not is_so:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def wait_until(is_done: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done() and time.monotonic() < deadline:
        time.sleep(0.5)


def record_links(folder: Path) -> Path:
    """Wine opens a link with xdg-open. Ours writes the link to the file that is returned."""
    browser = folder / "xdg-open"
    browser.write_text('#!/bin/sh\necho "$1" >"$0.new" && mv "$0.new" "$0.link"\n', "ascii")
    browser.chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    os.environ.pop("BROWSER", None)
    return browser.with_suffix(".link")


def double_click(folder: Path, link: Path) -> tuple[subprocess.Popen, str]:
    """Gives the program, and the address that it opens."""
    link.unlink(missing_ok=True)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    app = subprocess.Popen(["wine", "start", "/wait", "minerisk-app.exe"], cwd=folder, **quiet)
    wait_until(lambda: link.exists() or app.poll() not in (None, 0))
    return app, link.read_text("utf-8").strip() if link.exists() else ""


def status(address: str) -> int:
    """The reply to a browser that has not been here before."""
    try:
        with build_opener(ProxyHandler({})).open(address, timeout=_PATIENCE_SECONDS) as reply:
            return reply.status
    except HTTPError as error:
        return error.code


def crash_app(folder: Path, link: Path) -> None:
    """Start the app twice, then end this Wine's programs as a power cut would."""
    app, address = double_click(folder, link)
    expect(address.startswith("http://127.0.0.1:"), "a double click opens the browser")
    second, again = double_click(folder, link)
    expect(again == address and status(again) == 200, "a second one opens the same app")
    expect(second.wait(_PATIENCE_SECONDS) == 0 and app.poll() is None, "only the first goes on")
    expect(status(address.partition("?")[0]) == 401, "the app still needs its token")
    run("wineserver", "--kill")
    run("wineserver", "--wait")
    app.wait(_PATIENCE_SECONDS)


def use_app(folder: Path, link: Path, home: Path) -> list[str]:
    """Leaves the app's model and new sites in the user's folder, and gives their grades."""
    app, address = double_click(folder, link)
    expect(address.startswith("http://127.0.0.1:"), "the app starts after a crash")
    site, _, token = address.partition("/?")
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def get(path: str, sent: object = None) -> bytes:
        data = None if sent is None else json.dumps(sent).encode()
        request = Request(site + path, data, {"Content-Type": "application/json"})
        with browser.open(request, timeout=_PATIENCE_SECONDS) as reply:
            return reply.read()

    def post(path: str) -> str:
        return json.loads(get(path, {}))["next"]

    expect(b'id="quit"' in get(f"/?{token}"), "the first page opens")
    expect(get("/static/bokeh/bokeh.min.js"), "the map's script is there")
    table = post("/tables/demo/gas")
    get(f"{table}/choices", {"grades": list("01234"), "confirmed": True})
    get(f"{table}/jobs/train", {})
    wait_until(lambda: json.loads(get("/job"))["state"] != "running")
    expect(json.loads(get("/job"))["state"] == "done", "the app trains on the demo")
    expect(b"<svg" in get("/models/1"), "its report has figures")
    result = post("/models/1/grade/demo/gas")
    grades = _grades(get(f"{result}/csv"))
    expect(len(set(grades)) > 1 and get(f"{result}/xlsx"), "the app grades")
    (home / "瓦斯 1.model").write_bytes(get("/models/1/model"))
    (home / "新 测点.csv").write_bytes(get("/tables/2/file"))
    get("/quit", {})
    expect(app.wait(_PATIENCE_SECONDS) == 0, "Quit stops it")
    return grades


def use_command_line(folder: Path, home: Path) -> list[str]:
    """Types into the prompt that command-line.cmd opens. Wine's prompt takes only ASCII."""
    typed = b"minerisk --version > version.txt\r\nexit\r\n"
    prompt = ["wine", "cmd", "/c", "command-line.cmd"]
    subprocess.run(prompt, cwd=folder, input=typed, capture_output=True, check=False)
    version = home / "version.txt"
    expect(version.exists() and version.read_bytes().startswith(b"minerisk"), "the prompt works")
    words = ["grade", "瓦斯 1.model", "新 测点.csv", "-o", "结果.csv", "--lang", "zh"]
    command = ["wine", folder / "bin/minerisk.exe", *words]
    done = subprocess.run(command, cwd=home, input=b"", capture_output=True, check=False)
    expect("结果.csv".encode() in done.stdout + done.stderr, "redirected Chinese is UTF-8")
    return _grades((home / "结果.csv").read_bytes())


def _grades(table: bytes) -> list[str]:
    return [row["action_grade"] for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))]


if __name__ == "__main__":
    main()
