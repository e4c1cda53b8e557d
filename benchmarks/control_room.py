"""The control room's delay, CPU time and memory.

python benchmarks/control_room.py live [--feed wide|long|mqtt] [--sensors 200] [--seconds 60]
python benchmarks/control_room.py week [--sensors 200] [--interval 30]

"live" runs `minerisk serve` with a forecast and the gas limits, sends every sensor once a second,
and times each reading until it is on a page in Chromium. "week" replays a week through the engine.
"""

import argparse
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path
from threading import Thread

import numpy as np
import psutil

from minerisk import Register, forecast, load_preset, simulate_longwall
from minerisk.monitoring.journal import Journal
from minerisk.monitoring.room import Feed, Room
from minerisk.tables.log_reader import Line
from minerisk.workflow.watching.lines import Batch

OBSERVER = """() => {
  window.seen = {};
  const value = document.querySelector('.tile[data-key="Counter"] .value');
  const note = () => requestAnimationFrame(() => (seen[value.textContent] ??= Date.now() / 1000));
  new MutationObserver(note).observe(value, { childList: true });
}"""


def simulated(sensors, hours, interval):
    """The names, and a function for each row's values. The last sensor counts the rows."""
    log = simulate_longwall(hours, interval, seed=2)
    log.loc[log["CH4 return status"] != "ok", "CH4 return (%)"] = 0.4
    face = log.select_dtypes("number")
    rng, values, count = np.random.default_rng(0), face.to_numpy(), sensors - face.shape[1] - 1
    names = [*face, *(f"CH4 T{number} (%)" for number in range(count)), "Counter"]
    return names, lambda row: [*values[row], *rng.normal(0.4, 0.03, count).round(2), row]


def trained():
    return forecast(simulate_longwall(), sensor="CH4 return", limits=[1, 1.5], horizon="3min")


def sender(feed, folder, names, stack):
    """The feed's address, and a function that sends one moment's values."""
    if feed == "mqtt":
        from paho.mqtt.client import CallbackAPIVersion, Client

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (config := folder / "broker.conf").write_text(
            f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n", encoding="utf-8"
        )
        broker = subprocess.Popen(
            [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config]
        )
        stack.callback(broker.terminate)
        client = Client(CallbackAPIVersion.VERSION2)
        client.reconnect_delay_set(1, 1)
        client.connect_async("127.0.0.1", port)
        client.loop_start()

        def publish(values):
            for name, value in zip(names, values, strict=True):
                client.publish(f"mine/{name}", str(value))

        return f"mqtt://127.0.0.1:{port}/mine/#", publish
    file = stack.enter_context((folder / "log.csv").open("w", 1, encoding="utf-8"))
    file.write("Time,Tag,Value\n" if feed == "long" else f"Time,{','.join(names)}\n")

    def write(values):
        now = f"{datetime.now():%Y-%m-%d %H:%M:%S}"
        long = (f"{now},{name},{value}\n" for name, value in zip(names, values, strict=True))
        file.write("".join(long) if feed == "long" else f"{now},{','.join(map(str, values))}\n")

    return file.name, write


def live(options, folder, stack):
    from playwright.sync_api import sync_playwright

    trained().save(model := folder / "face.model")
    names, values = simulated(options.sensors, 1, 1)
    address, send = sender(options.feed, folder, names, stack)
    command = ["serve", "--port", "0", "--register", folder / "mine.db", "--model", model]
    server = subprocess.Popen(
        [sys.executable, "-m", "minerisk", *command, "--watch", address], stdout=subprocess.PIPE
    )
    stack.callback(server.wait)
    stack.callback(server.terminate)
    link, sent = re.search(rb"http://\S+", server.stdout.readline())[0].decode(), {}

    def keep_sending():
        start = time.time()
        for row in range(3600):
            # Each second's readings come at another moment of the screen's own cycle.
            time.sleep(max(0, start + 1.013 * row - time.time()))
            if server.poll() is not None:
                return
            sent[str(row)] = time.time()
            send(values(row))

    Thread(target=keep_sending, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.goto(link)
        page.wait_for_selector('.tile[data-key="Counter"]', timeout=120_000)
        time.sleep(options.warm_up)
        page.evaluate(OBSERVER)
        process, began = psutil.Process(server.pid), time.time()
        before = sum(process.cpu_times()[:2])
        time.sleep(options.seconds)
        cores = (sum(process.cpu_times()[:2]) - before) / (time.time() - began)
        delays = [shown - sent[row] for row, shown in page.evaluate("seen").items()]
    print(
        f"{options.feed}, {options.sensors} sensors at 1 Hz: {cores:.2f} of a core, "
        f"{process.memory_info().rss / 1e6:.0f} MB; {len(delays)} readings reached the screen in "
        f"{np.median(delays):.2f} s (median), {max(delays):.2f} s (slowest)"
    )


def week(options, folder, stack):
    names, values = simulated(options.sensors, 7 * 24, options.interval)
    rows_a_day, start = round(86_400 / options.interval), datetime(2026, 3, 2)
    journal = Journal(Register(folder / "mine.db", create=True))
    stack.callback(journal.close)

    def replay(tell):
        lines = [Line(1, f"Time,{','.join(names)}")]
        for row in range(7 * rows_a_day):
            moment = start + timedelta(seconds=row * options.interval)
            lines.append(Line(row + 2, f"{moment},{','.join(map(str, values(row)))}"))
            if (row + 1) % rows_a_day == 0 or len(lines) > 1_000:
                yield Batch(lines)
                lines = []
            if (row + 1) % rows_a_day == 0:
                journal.acknowledge([entry.id for entry in journal.active()], "benchmark")
                memory = psutil.Process().memory_info().rss / 1e6
                print(f"day {(row + 1) // rows_a_day}: {memory:.0f} MB", flush=True)

    room, before = (
        Room(Feed("week", replay), [trained()], load_preset("gas"), journal),
        time.process_time(),
    )
    room.follow()
    journal.flush()
    alarms = len(journal.register.alarms.journal(limit=None))
    readings = 7 * rows_a_day * options.sensors
    print(f"{readings:,} readings, {alarms} alarms, {time.process_time() - before:.0f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", choices=["live", "week"])
    parser.add_argument("--feed", choices=["wide", "long", "mqtt"], default="wide")
    parser.add_argument("--sensors", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--warm-up", type=float, default=20)
    parser.add_argument("--interval", type=float, default=30)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as opened:
        {"live": live, "week": week}[given.test](given, Path(scratch), opened)
