"""Time reading and writing a large simulated table, beside pandas, and matching a single row.

python benchmarks/reading.py [--rows N]
"""

import argparse
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from minerisk.tables.export.writer import graded_frame, write_table
from minerisk.tables.reader import open_table, read_table
from minerisk.tables.schema.factors import factors_of
from minerisk.tables.schema.matching import match_factors


def simulated_table(rows):
    """Eight columns of readings, a category and a grade."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {f"x{place} (m)": random.lognormal(place / 2, size=rows).round(3) for place in range(8)}
    )
    table["rock"] = random.choice(["granite", "shale", "sandstone"], rows)
    table["grade"] = random.integers(4, size=rows)
    return table


def cpu_seconds(job, repeats=3):
    """The median CPU time of a job, over all its threads."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return median(times)


def time_files(sites, folder):
    source = folder / "sites.csv"
    sites.to_csv(source, index=False)
    pd.testing.assert_frame_equal(
        read_table(source).select_dtypes("number"), sites.select_dtypes("number").astype(float)
    )
    ours, peer = cpu_seconds(lambda: read_table(source)), cpu_seconds(lambda: pd.read_csv(source))
    print(f"read:  {ours:.2f} s; pandas.read_csv {peer:.2f} s; ratio {ours / peer:.2f}")

    chance = np.random.default_rng(1).random(len(sites)).round(4)
    added = pd.DataFrame({"likely_grade": sites["grade"].astype(str), "p_0": chance})
    graded = graded_frame(open_table(source), added)
    ours = cpu_seconds(lambda: write_table(folder / "graded.csv", graded))
    peer = cpu_seconds(lambda: graded.to_csv(folder / "peer.csv", index=False), repeats=1)
    print(f"write: {len(sites) / ours:,.0f} rows/s; DataFrame.to_csv {len(sites) / peer:,.0f}")


def time_one_row(sites):
    factors = factors_of(open_table(sites.head(500)), sites.columns)
    row = sites.head(1).astype(str)
    calls = 200
    seconds = cpu_seconds(lambda: [match_factors(open_table(row), factors) for _ in range(calls)])
    print(f"one row of text, opened and matched: {1000 * seconds / calls:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    sites = simulated_table(parser.parse_args().rows)
    print(f"{len(sites):,} simulated rows, {sites.shape[1]} columns; median CPU time")
    with TemporaryDirectory() as folder:
        time_files(sites, Path(folder))
    time_one_row(sites)


if __name__ == "__main__":
    main()
