"""The default model on two real sequences, trained on the earlier rows and tested on the later.

python benchmarks/sequences.py DATA_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import minerisk

SHIFT_ROWS = 960
"""Readings in 8 hours, at one every 30 seconds."""
QUIET_ROWS = 10
"""An alarm ends after this many readings without a warning, as in `minerisk watch`."""


def bumps(folder: Path) -> None:
    shifts = pd.read_csv(folder / "seismic_bumps.csv")
    earlier, later = shifts[: int(0.7 * len(shifts))], shifts[int(0.7 * len(shifts)) :]
    model = minerisk.train(earlier, "grade", grades="ascending", time_ordered=True)
    warned, bump = model.grade(later, reasons=False).action_grade == "1", later.grade == 1
    print(f"Seismic bumps warned of: {warned[bump].sum()} of {bump.sum()}.")
    print(f"False alarms: {warned[~bump].sum()} of {(~bump).sum()} quiet shifts.")
    print(*model.summary["verdict"], sep="\n")


def spells(marked: np.ndarray) -> list[np.ndarray]:
    rows = np.flatnonzero(marked)
    return np.split(rows, np.flatnonzero(np.diff(rows) > QUIET_ROWS) + 1) if len(rows) else []


def lead_minutes(alarms: list[np.ndarray], event: np.ndarray, readings: np.ndarray) -> str:
    """From the start of the alarm that is up when methane first reaches 1.5% in the event."""
    peak = event[0] + np.argmax(readings[event[0] :] >= 1.5)
    starts = [alarm[0] for alarm in alarms if alarm[0] <= peak <= alarm[-1] + QUIET_ROWS]
    return f"{(peak - starts[0]) / 2:.1f}" if starts else "missed"


def methane(folder: Path) -> None:
    earlier, later = (pd.read_csv(folder / f"methane_{part}.csv") for part in ("train", "test"))
    graded = minerisk.train(earlier, "grade", grades="ascending").grade(later, reasons=False)
    print(f"\nMethane accuracy: {(graded.likely_grade.astype(int) == later.grade).mean():.2%}\n")
    top, readings = later.grade.to_numpy() == 2, later.MM116.to_numpy()
    # One sensor reading is the whole model here, so the training rows are its held-out rows.
    plain = np.quantile(earlier.MM116[earlier.grade == 2], 0.1, method="lower")
    rules = {
        "auto": graded.action_grade.to_numpy() == "2",
        f"Reading ≥ {plain}%": readings >= plain,
    }
    print("| Rule | Top-grade rows caught | False top-grade rows | Lead, minutes | ", end="")
    print("Alarms a shift | Share of time in alarm |\n|---|---|---|---|---|---|")
    for name, warned in rules.items():
        alarms = spells(warned)
        leads = ", ".join(lead_minutes(alarms, event, readings) for event in spells(top))
        up = sum(alarm[-1] - alarm[0] + QUIET_ROWS for alarm in alarms) / len(later)
        print(
            f"| {name} | {warned[top].sum()} of {top.sum()} | {warned[~top].sum():,} | {leads} | "
            f"{len(alarms) / len(later) * SHIFT_ROWS:.1f} | {up:.0%} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    tables = parser.parse_args().data / "tables"
    bumps(tables)
    methane(tables)
