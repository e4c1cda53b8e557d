"""How fast `minerisk watch` replays a log, and how soon it grades a new line.

    python benchmarks/watching.py DATA_FOLDER

The command runs as a process of its own, with a default model trained on methane_train.csv.
A line's delay runs from its write to the arrival of its JSON.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from minerisk.workflow.training import train

COMMAND = [sys.executable, "-c", "from minerisk.cli.app import main; main()", "watch"]
NEW_LINES = 200


def replay(model: Path, log: Path, rows: int, *options: str) -> tuple[float, float]:
    """Seconds for the whole process, and seconds from its being ready to its last line."""
    start = time.perf_counter()
    command = [*COMMAND, str(model), str(log), "--once", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()  # The alarm's rule, printed just before the log is opened.
        ready = time.perf_counter()
        for _ in range(rows):
            if not process.stdout.readline():
                raise SystemExit("The replay dropped readings.")
        graded = time.perf_counter()
        if process.communicate()[0] or process.returncode:
            raise SystemExit("The replay failed, or printed too many lines.")
    return time.perf_counter() - start, graded - ready


def delays(model: Path, lines: list[bytes], log: Path) -> np.ndarray:
    log.write_bytes(b"".join(lines[:2]))
    command = [*COMMAND, str(model), str(log), "--json"]
    rng, found = np.random.default_rng(0), []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            process.stdout.readline()
            for line in lines[2 : 2 + NEW_LINES]:
                time.sleep(rng.uniform(0, 0.05))  # So that writes do not keep step with polls.
                start = time.perf_counter()
                with log.open("ab") as file:
                    file.write(line)
                event = json.loads(process.stdout.readline())
                found.append(time.perf_counter() - start)
                if event["text"] != line.decode().strip():
                    raise SystemExit("A reading was dropped or repeated.")
        finally:
            process.terminate()
    return np.array(found) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/methane_test.csv")
    tables = parser.parse_args().data / "tables"
    log = tables / "methane_test.csv"
    lines = log.read_bytes().splitlines(keepends=True)
    rows = len(lines) - 1
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "methane.model"
        train(tables / "methane_train.csv", "grade", grades="ascending").save(model)
        for name, options in (("lines for people", ()), ("JSON", ("--json",))):
            whole, grading = np.median([replay(model, log, rows, *options) for _ in range(3)], 0)
            print(
                f"Replay of {rows:,} rows as {name}, median of 3: {rows / grading:,.0f} rows/s "
                f"after start-up; {whole:.2f} s for the whole process"
            )
        delay = delays(model, lines, Path(folder) / "live.csv")
        print(f"New line, of {len(delay)}: median {np.median(delay):.0f} ms, ", end="")
        print(f"slowest {delay.max():.0f} ms")


if __name__ == "__main__":
    main()
