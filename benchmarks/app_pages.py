"""How long the app's pages for tables, models and results take. The target is 300 ms.

`minerisk serve` runs on loopback with a register of its own. It trains on simulated goafs, grades,
checks and compares, and is restarted. Each page is then timed on its first visit and on later ones.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from minerisk import simulate_goafs

COMMAND = [sys.executable, "-m", "minerisk", "serve", "--port", "0", "--register"]
PAGES = ["/models", "/tables", "/results", "/presets", "/tables/1", "/models/1", "/models/1/grade"]
PAGES += ["/models/1/site", "/results/2", "/results/3", "/results/4"]


@contextmanager
def serving(register: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with psutil.Popen([*COMMAND, register], stdout=subprocess.PIPE) as server:
        try:
            address, token = re.search(
                r"(http\S+)/\?token=(\w+)", str(server.stdout.readline())
            ).groups()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(
                base_url=address, headers=headers, timeout=600, trust_env=False
            ) as client:
                yield client, server
        finally:
            server.terminate()


def fill(client: httpx.Client, rows: int, new_rows: int) -> None:
    def upload(address: str, count: int, seed: int) -> None:
        content = simulate_goafs(count, seed).to_csv(index=False)
        client.post(f"{address}/upload?name=goafs.csv", content=content).raise_for_status()

    def run(job: str) -> None:
        client.post(f"/tables/1/jobs/{job}").raise_for_status()
        while client.get("/job").json()["state"] == "running":
            time.sleep(0.5)

    upload("/tables", rows, 0)
    slow = dict.fromkeys(["auto", "pca-de-svm", "de-svm", "ga-lssvm", "pca-bp"], True)
    choices = {"preset": "goaf", "grades": ["1", "2", "3"], "confirmed": True, "skipped": slow}
    client.post("/tables/1/choices", json=choices)
    run("train")
    upload("/models/1/grade", new_rows, 1)
    upload("/models/1/check", rows, 2)
    run("compare")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300, help="past sites")
    parser.add_argument("--new-rows", type=int, default=10_000, help="graded sites")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with serving(Path(folder) / "mine.db") as (client, _):
            fill(client, options.rows, options.new_rows)
        with serving(Path(folder) / "mine.db") as (client, server):
            while server.cpu_percent(1) > 5:  # It prepares its pages just after it starts.
                pass
            print(f"{'Milliseconds':14}    first  its CPU    later")
            for address in PAGES:
                before = sum(server.cpu_times()[:2])
                first = client.get(address).raise_for_status().elapsed.total_seconds()
                cpu = sum(server.cpu_times()[:2]) - before
                later = statistics.median(client.get(address).elapsed for _ in range(5))
                times = first, cpu, later.total_seconds()
                print(f"{address:14}", *(f"{1000 * seconds:8.0f}" for seconds in times))


if __name__ == "__main__":
    main()
