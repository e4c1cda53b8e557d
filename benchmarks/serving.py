"""How fast the HTTP API grades one row, alone and under load.

    python benchmarks/serving.py [--clients 16] [--seconds 30]

`minerisk serve` runs as a process of its own on loopback, with a default model trained on 300
simulated goafs. Every reply has reasons, and is checked against the library's grade for that row.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np

from minerisk.workflow.simulated import simulate_goafs
from minerisk.workflow.training import train

COMMAND = [sys.executable, "-c", "from minerisk.cli import main; main()", "serve", "--port", "0"]
Case = tuple[dict[str, object], str]


def ask(address: str, cases: list[Case], seconds: float) -> tuple[list[float], int]:
    """One client's delays in milliseconds, and how many of its requests went wrong."""
    delays, errors = [], 0
    with httpx.Client(base_url=address, timeout=30, trust_env=False) as client:
        end, rows = time.perf_counter() + seconds, cycle(cases)
        while (start := time.perf_counter()) < end:
            row, expected = next(rows)
            try:
                reply = client.post("/api/grade", json={"rows": [row]}).raise_for_status()
                errors += reply.json()["rows"][0]["action_grade"] != expected
            except httpx.HTTPError:
                errors += 1
            delays.append(1000 * (time.perf_counter() - start))
    return delays, errors


def measure(address: str, cases: list[Case], clients: int, seconds: float) -> int:
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(lambda n: ask(address, cases[n:], seconds), range(clients)))
    delays = np.concatenate([delays for delays, _ in results])
    errors = sum(errors for _, errors in results)
    print(
        f"| {clients} | {seconds:g} | {len(delays):,} | {np.median(delays):.1f} "
        f"| {np.percentile(delays, 99):.1f} | {errors} |"
    )
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    model, sites = train(simulate_goafs(300, 0), preset="goaf"), simulate_goafs(200, 1)
    cases = list(zip(sites.to_dict("records"), model.grade(sites)["action_grade"], strict=True))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "goaf.model"
        model.save(path)
        with subprocess.Popen(
            [*COMMAND, "--model", path, "--register", path.with_suffix(".db")],
            stdout=subprocess.PIPE,
        ) as server:
            try:
                address = re.search(rb"http://[\d.:]+", server.stdout.readline())[0].decode()
                ask(address, cases, 1)  # The first request also loads compiled code.
                print(
                    "| Clients | Seconds | Requests | Median, ms | 99th percentile, ms | Errors |"
                )
                print("|---|---|---|---|---|---|")
                errors = measure(address, cases, 1, options.seconds / 3)
                errors += measure(address, cases, options.clients, options.seconds)
            finally:
                server.terminate()
    sys.exit(1 if errors else 0)


if __name__ == "__main__":
    main()
