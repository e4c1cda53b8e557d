"""Every command as a whole process, on small and large simulated tables.

    python benchmarks/commands.py [small | medium | large | others] [--seed N]

`small` and `medium` time `train` beside a script that cross-validates (5 folds, twice) and fits a
forest of 300 trees. Another seed gives other tables. In `small`, the short commands run three
times, in turn with the script, and the median is shown. Peak memory is sampled every 50 ms.
The first `demo` runs with an empty numba cache.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

import minerisk

COMMAND = str(Path(sysconfig.get_path("scripts")) / "minerisk")

GRADES = "--target grade --grades ascending"
FOREST_SCRIPT = """
import sys
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

X = pd.read_csv(sys.argv[1])
y, forest = X.pop("grade"), RandomForestClassifier(300, random_state=0)
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
print(cross_val_score(forest, X, y, cv=folds).mean())
forest.fit(X, y)
"""


def write_sites(rows: int, seed: int, columns: int = 10) -> str:
    """Correlated, skewed factors. Five set the grade, by slopes, a step and an interaction."""
    rng = np.random.default_rng([rows, seed])
    z = 0.9 * rng.normal(size=(rows, columns)) + 0.4 * rng.normal(size=(rows, 1))
    terms = np.column_stack([z[:, 0], -z[:, 1], z[:, 2] > 0.5, z[:, 3] * z[:, 4] / 2])
    level = terms @ rng.uniform(0.5, 1.2, 4) + 0.5 * rng.normal(size=rows)
    grades = np.digitize(level, np.quantile(level, [0.45, 0.8]))
    name = f"{rows}.csv" if columns == 10 else f"{rows}x{columns}.csv"
    sites = pd.DataFrame(np.exp(z / 2).round(4)).add_prefix("x").assign(grade=grades)
    sites.to_csv(name, index=False)
    return name


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command: str, **environment: str) -> Cost:
    start, cpu, peak = time.perf_counter(), 0.0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=os.environ | environment, **quiet) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(min(0.05, (time.perf_counter() - start) / 50))
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed.")
    return Cost(time.perf_counter() - start, cpu, peak / 1e6)


def show(
    words: str, remark: str = "", peer_table: str = "", runs: int = 1, **environment: str
) -> None:
    ours, peers = [], []
    for _ in range(runs):
        ours.append(measure(COMMAND, *words.split(), **environment))
        if peer_table:
            peers.append(measure(sys.executable, "-c", FOREST_SCRIPT, peer_table).seconds)
    seconds, cpu, megabytes = np.median(ours, axis=0)
    beside = "|"
    if peers:
        peer = np.median(peers)
        beside = f"{peer:.2f} | {peer / seconds:.1f}"
    title = f"`{words.replace(' ' + GRADES, '')}`{remark}"
    print(f"| {title} | {seconds:.2f} | {cpu:.2f} | {megabytes:,.0f} | {beside} |", flush=True)


def show_training(table: str, peer: bool = True, runs: int = 1) -> None:
    show(
        f"train {table} {GRADES} -o {Path(table).stem}.model",
        peer_table=table if peer else "",
        runs=runs,
    )


def small(seed: int) -> None:
    for rows in (100, 200, 300, 400):
        show_training(write_sites(rows, seed), runs=3)
    show(f"train 300.csv {GRADES} -o m --report r.html")
    show_training(write_sites(1000, seed, columns=200), peer=False)
    show(f"compare 300.csv {GRADES}")
    show(f"grade 300.model {write_sites(100_000, seed)} -o g.csv", runs=3)
    show("grade 300.model 100000.csv -o g.xlsx", runs=3)
    show("grade 300.model 100000.csv --no-reasons -o g.xlsx", runs=3)
    for remark in (", the first time", ""):
        show("demo", remark, NUMBA_CACHE_DIR="empty-cache")


def medium(seed: int) -> None:
    for rows in (2000, 3000, 5000, 10_000, 20_000, 50_000, 100_000):
        show_training(write_sites(rows, seed), peer=rows in (2000, 5000, 10_000))


def large(seed: int) -> None:
    for rows in (2000, 1_000_000):
        show_training(write_sites(rows, seed), peer=False)
    show("inspect 1000000.csv --target grade --report r.html")
    show("check 1000000.model 1000000.csv")
    show("grade 1000000.model 1000000.csv --no-reasons -o g.csv")
    show(f"grade 1000000.model {write_sites(100_000, seed)} -o g.csv --force")
    show("grade 1000000.model 100000.csv --no-reasons -o g.xlsx --report g.html")
    sites = pd.read_csv("100000.csv")
    for rows in (2000, 1_000_000):
        model, start = minerisk.load(f"{rows}.model"), time.perf_counter()
        model.grade(sites, reasons=False)
        speed = len(sites) / (time.perf_counter() - start)
        print(f"\nThe library, a model of {rows:,} rows, no reasons: {speed:,.0f} rows a second.")


def others(seed: int) -> None:
    past, new = write_sites(300, seed), write_sites(100, seed)
    show("--help")
    show_training(past, peer=False)
    show(f"grade 300.model {new} -o g.csv")
    show(f"grade 300.model {new} -o g.xlsx --report g.html")
    show(f"check 300.model {new}")
    show(f"inspect {past} --target grade --report r.html")
    show("template goaf -o blank.xlsx")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (small, medium, large, others)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("section", nargs="?", choices=sections, default="small")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # This fills the usual numba cache.
        measure(COMMAND, *f"compare {write_sites(60, 0)} {GRADES} --protocol goaf".split())
        print("| `minerisk` | Seconds | CPU seconds | Peak MB | Forest script | Times as fast |")
        print("|---" * 6 + "|")
        sections[options.section](options.seed)
