"""How fast the register adds a survey and answers each question, and the app each page.

    python benchmarks/register.py [--sites 10000] [--surveys 10] [--command]

The sites are simulated goafs, graded by the default model, and one in a hundred has a decision.
Each line gives the slowest of its runs, by the clock and in processor time. With --command, one
more survey is added by `minerisk register add`, which includes starting Python.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient

import minerisk
from minerisk.register.simulated import simulate_mine
from minerisk.utils.garbage_collection import collect_garbage_rarely
from minerisk.web.app import create_app
from minerisk.web.server import warm_up
from minerisk.web.settings import Settings
from minerisk.web.workspace import Workspace

PAGE = 50


def report(name: str, calls: Iterable[Callable[[], object]]) -> None:
    times = []
    for call in calls:
        start = time.perf_counter(), time.process_time()
        call()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    clock, processor = 1000 * np.max(times, axis=0)
    print(f"{name:28}{clock:10,.0f} ms{processor:10,.0f} ms of CPU", flush=True)


def write_surveys(folder: Path, sites: int, surveys: int) -> list[Path]:
    """Each year the sizes of one site in four drift by about a tenth."""
    rng, table = np.random.default_rng(0), simulate_mine(sites).surveys[0]
    sizes = table.filter(regex="exposed|volume").columns
    paths = [folder / f"survey-{2020 + year}.csv" for year in range(surveys)]
    for year, path in enumerate(paths):
        drift = np.where(rng.random(sites) < 0.25, rng.lognormal(0, 0.1, sites), 1)
        table[sizes] = table[sizes].mul(drift, axis="index").round(1)
        table.assign(**{"Survey date": f"{2020 + year}-06-01"}).to_csv(path, index=False)
    return paths


def report_pages(register: minerisk.Register, survey: Path) -> None:
    """The app's pages, without a browser. One site in twenty gets an outcome first."""
    workspace = Workspace(register)
    app = create_app(Settings(), workspace)
    collect_garbage_rarely()  # `minerisk serve` does these two things as it starts.
    list(warm_up(workspace))
    client = TestClient(app, base_url="http://127.0.0.1:8000")
    client.post("/sign-in", json={"token": app.state.token})
    sites = register.worklist(treatments=False).sites
    known = pd.DataFrame([(e.site, e.likely_grade) for e in sites[::20]], columns=["Site", "Grade"])
    register.add_outcomes(known, "Grade", date=sites[0].date)
    register.set_plan(simulate_mine(len(sites)).plan)
    other = register.models.add(minerisk.train(minerisk.simulate_goafs(seed=1), preset="goaf"))
    upload = client.post(f"/surveys/upload?name={survey.name}", content=survey.read_bytes())
    middle = len(sites) // PAGE // 2 + 1
    print("Pages: the first visit, then the slowest of three more.")
    for address in (
        *("/", f"/?page={middle}", f"/?page={middle + 1}&treated=1", "/?search=77"),
        *("/?level=1360&only=worse", "/changes", "/site?id=G-202", "/map", "/map?level=1360"),
        *("/map/plan", "/surveys", upload.json()["next"], "/outcomes", f"/adopt/{other.id}"),
    ):
        visit = partial(lambda address: client.get(address).raise_for_status(), address)
        report(address, [visit])
        report("  again", [visit] * 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=10_000)
    parser.add_argument("--surveys", type=int, default=10)
    parser.add_argument("--command", action="store_true")
    options = parser.parse_args()
    model = minerisk.train(minerisk.simulate_goafs(), preset="goaf")
    with tempfile.TemporaryDirectory() as name:
        register = minerisk.Register(Path(name) / "mine.db")
        *paths, extra = write_surveys(Path(name), options.sites, options.surveys + 1)
        report("add a survey", (partial(register.add, path, model) for path in paths))
        report("add it again", [partial(register.add, paths[-1])])
        decided = (f"G-{number:03}" for number in range(1, options.sites, 100))
        report("decide", (partial(register.decide, site, "QA", "backfill") for site in decided))
        pages = {
            "worklist, first page": partial(register.worklist, limit=PAGE),
            "worklist, middle page": partial(
                register.worklist, limit=PAGE, offset=options.sites // 2
            ),
            "worklist, no treatments": partial(register.worklist, limit=PAGE, treatments=False),
            "worklist, searched": partial(register.worklist, limit=PAGE, search="77"),
            "worklist, filtered": partial(
                register.worklist, limit=PAGE, level="1360", only="worse"
            ),
            "changes, first page": partial(register.changes, limit=PAGE),
            "a site's history": partial(register.history, "G-101"),
            "the map, as JSON": lambda: register.map().model_dump_json(),
        }
        for title, call in pages.items():
            report(title, [call] * 3)
        report("the page to print", [partial(register.to_bytes, ".html")])
        report("the worklist's workbook", [partial(register.to_bytes, ".xlsx")])
        report_pages(register, extra)
        print(f"The file holds {register.path.stat().st_size / 1e6:,.0f} MB.")
        if options.command:
            command = [sys.executable, "-m", "minerisk", "register", "add", register.path, extra]
            report("minerisk register add", [partial(subprocess.run, command, check=True)])


if __name__ == "__main__":
    main()
