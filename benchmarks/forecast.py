"""Time a forecast: training on a simulated month of 1 s readings from 28 sensors, and live use.

python benchmarks/forecast.py [DAYS]

The targets are 2 minutes and 2 GB for 30 days, and half a core for 200 sensors at 1 Hz.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import minerisk

SENSORS, LIVE_MODELS = 28, 200


def day_of_readings(day: int) -> pd.DataFrame:
    """The simulated longwall's five sensors, and noisy copies of them."""
    start = str(pd.Timestamp("2026-03-02 06:00") + pd.Timedelta(days=day))
    log, rng = minerisk.simulate_longwall(24, 1, day, start), np.random.default_rng(day)
    log["Time"] = log["Time"].astype("M8[s]")
    others = log.select_dtypes("number").iloc[:, 1:].to_numpy()
    for number in range(SENSORS - 5):
        copied = others[:, number % 4]
        log[f"Sensor {number}"] = (copied + rng.normal(0, copied.std(), len(log))).round(2)
    return log


def write_log(path: Path, days: int) -> None:
    with path.open("wb") as file:
        for day in range(days):
            options = csv.WriteOptions(include_header=not day, quoting_style="none")
            csv.write_csv(pa.Table.from_pandas(day_of_readings(day)), file, options)


def train(log: Path, model: Path) -> None:
    command = [sys.executable, "-m", "minerisk", "forecast", log, "--sensor", "CH4 return"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--limits", "1.0,1.5", "--horizon", "3min", "-o", model])
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    print(
        f"Training on {log.stat().st_size / 1e6:.0f} MB: {time.perf_counter() - start:.0f} s, "
        f"{used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss / 1e6:.2f} GB at most"
    )


def live(path: Path) -> None:
    """The worst case: each sensor has its own model, which reads all 28 at every second."""
    model = minerisk.load(path)
    rows = day_of_readings(99)[model.training.features][:3000].to_dict("records")
    stream, start = model.stream(), time.process_time()
    for second, row in enumerate(rows):
        stream.read(second, row)
    each = (time.process_time() - start) / len(rows)
    print(f"Live: {each * 1e3:.2f} ms a reading; {LIVE_MODELS * each:.0%} of a core for 200 models")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        log, model = Path(folder, "month.csv"), Path(folder, "face.model")
        write_log(log, int(sys.argv[1]) if sys.argv[1:] else 30)
        train(log, model)
        live(model)
