"""Every command as a whole process, on small and large simulated tables.

    python benchmarks/commands.py [small | large]

Peak memory is sampled every 50 ms. The first `demo` runs with an empty numba cache.
"""

import argparse
import os
import subprocess
import sysconfig
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import minerisk

COMMAND = str(Path(sysconfig.get_path("scripts")) / "minerisk")


def write_sites(rows: int) -> str:
    rng = np.random.default_rng(rows)
    z = rng.normal(size=(rows, 10))
    level = z[:, 0] - 0.6 * z[:, 1] + 0.8 * (z[:, 2] > 0.5) + 0.5 * z[:, 3] * z[:, 4]
    grades = np.digitize(level + 0.5 * rng.normal(size=rows), [0, 1.2])
    sites = pd.DataFrame(np.exp(z / 2).round(4)).add_prefix("x").assign(grade=grades)
    sites.to_csv(f"{rows}.csv", index=False)
    return f"{rows}.csv"


def measure(words: str, **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([COMMAND, *words.split()], env=os.environ | environment, **quiet) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(min(0.05, (time.perf_counter() - start) / 20))
    if process.returncode:
        raise SystemExit(f"minerisk {words} failed.")
    return time.perf_counter() - start, peak / 1e6


def show(words: str, remark: str = "", **environment: str) -> None:
    seconds, megabytes = measure(words, **environment)
    print(f"| `{words}`{remark} | {seconds:.2f} | {megabytes:,.0f} |", flush=True)


def small() -> None:
    print("| `minerisk` | Seconds | Peak MB |\n|---|---|---|")
    for remark in (", the first time", ""):
        show("demo", remark, NUMBA_CACHE_DIR="empty-cache")
    past, new = write_sites(300), write_sites(100)
    measure(
        f"compare {new} --target grade --grades ascending --protocol goaf"
    )  # Fills the usual numba cache.
    show("--help")
    show(f"train {past} --target grade --grades ascending -o m --report r.html")
    show(f"grade m {new} -o g.csv")
    show(f"grade m {new} -o g.xlsx --report r.html")
    show(f"check m {new}")
    show(f"inspect {past} --target grade --report r.html")
    show(f"compare {past} --target grade --grades ascending --report r.html")
    show("template goaf -o blank.xlsx")


def large() -> None:
    print("| `minerisk` | Seconds | Peak MB |\n|---|---|---|")
    for rows in (2000, 10_000, 100_000, 1_000_000):
        show(f"train {write_sites(rows)} --target grade --grades ascending -o {rows}.model")
    show("inspect 1000000.csv --target grade --report r.html")
    show("check 1000000.model 1000000.csv")
    show("grade 1000000.model 1000000.csv --no-reasons -o g.csv")
    show("grade 1000000.model 100000.csv -o g.csv")
    show("grade 1000000.model 100000.csv --no-reasons -o g.xlsx --report r.html")
    sites = pd.read_csv("100000.csv")
    for rows in (2000, 1_000_000):
        model, start = minerisk.load(f"{rows}.model"), time.perf_counter()
        model.grade(sites, reasons=False)
        speed = len(sites) / (time.perf_counter() - start)
        print(f"\nThe library, a model of {rows:,} rows, no reasons: {speed:,.0f} rows a second.")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (small, large)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("section", nargs="?", choices=sections, default="small")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        sections[parser.parse_args().section]()
