"""A simulated mine, which shows the register at work and says nothing about a real one."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from minerisk.messages import say
from minerisk.register.register import Register
from minerisk.tables.export.writer import table_bytes, write_table
from minerisk.tables.table import Upload
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.files import atomic_write
from minerisk.workflow.model import Model
from minerisk.workflow.simulated import in_language, simulate_goafs

DATES = ("2025-06-02", "2026-06-01")
_ORIGIN = np.array([512_000.0, 4_431_000.0])
_LEVELS = ("1420", "1360", "1300")
_SPACING, _DRIFTS_APART = 45.0, 110.0


class SimulatedMine(NamedTuple):
    surveys: tuple[pd.DataFrame, pd.DataFrame]
    plan: Upload


def simulate_mine(sites: int = 72, seed: int = 2, lang: str = "en") -> SimulatedMine:
    """Two surveys of goafs along three drifts, and a DXF plan of the drifts.

    By the second survey some goafs have caved and some are backfilled. It leaves out the first
    two goafs, and finds three more.
    """
    rng, total = np.random.default_rng(seed), sites + 3
    goafs = simulate_goafs(total, seed).iloc[:, :-1]
    level, step = np.arange(total) % len(_LEVELS), np.arange(total) // len(_LEVELS)
    offsets = np.column_stack([rng.normal(0, 5, total), np.where(step % 2, 26, -26)])
    east, north = (_on_drift(level, step + 1) + offsets).round(1).T
    place = {
        "Survey date": DATES[0],
        "Level": np.array(_LEVELS)[level],
        "Easting (m)": east,
        "Northing (m)": north,
        "Consequence": rng.choice([1, 2, 3, 5], total, p=[0.4, 0.3, 0.2, 0.1]),
    }
    for position, (header, cells) in enumerate(place.items(), start=1):
        goafs.insert(position, header, cells)
    goafs["Site"] = [f"G-{number + 1:03}" for number in range(total)]
    later = goafs.assign(**{"Survey date": DATES[1]})
    fate = rng.choice(["same", "caved", "filled"], total, p=[0.65, 0.22, 0.13])
    for header in later.filter(regex="exposed|volume"):
        grown = later[header] * rng.uniform(1.2, 1.5, total)
        later[header] = later[header].mask(fate == "caved", grown.clip(upper=later[header].max()))
        later[header] = later[header].round(1)
    later.loc[fate == "filled", later.filter(like="Treatment").columns] = 95.0
    goafs, later = in_language(goafs, "goaf", lang), in_language(later, "goaf", lang)
    surveys = goafs.iloc[:sites], later.iloc[2:].reset_index(drop=True)
    return SimulatedMine(surveys, _plan(int(step.max()) + 2))


def fill_simulated(register: Register, model: Model, lang: str = "en") -> None:
    """Put the simulated mine into a register, graded by a model of the goaf preset."""
    mine = simulate_mine(lang=lang)
    for date, survey in zip(DATES, mine.surveys, strict=True):
        register.add(Upload(f"survey-{date[:4]}.csv", table_bytes(survey, ".csv")), model)
    register.set_plan(mine.plan)
    register.configure(mine=say("Simulated mine").render(lang))


def write_simulated(folder: Path, model: Model, lang: str) -> None:
    """Write the mine's surveys and plan, a register that holds them, and its worklist."""
    mine = simulate_mine(lang=lang)
    for date, survey in zip(DATES, mine.surveys, strict=True):
        write_table(folder / f"survey-{date[:4]}.csv", survey)
    with atomic_write(folder / "plan.dxf") as file:
        file.write(mine.plan.data)
    fill_simulated(register := Register(folder / "mine.db"), model, lang)
    register.export(folder / "worklist.html", lang=lang)


def _on_drift(level: Ints, step: Ints) -> Floats:
    bend = 22 * np.sin(step / 5 + level)
    points: Floats = _ORIGIN + np.column_stack([step * _SPACING, bend - level * _DRIFTS_APART])
    return points


def _plan(steps: int) -> Upload:
    from ezdxf.filemanagement import new

    drawing = new("R2010")
    space, ends = drawing.modelspace(), []
    for level, name in enumerate(_LEVELS):
        centre = _on_drift(np.full(steps + 1, level), np.arange(steps + 1))
        for wall in (-3, 3):
            space.add_lwpolyline(np.add(centre, (0, wall)).tolist(), dxfattribs={"layer": name})
        place = {"layer": name, "insert": tuple(np.add(centre[0], (6, 10)))}
        space.add_text(name, height=8, dxfattribs=place)
        ends.append(centre[[0, -1]].tolist())
    for crosscut in zip(*ends, strict=True):
        space.add_lwpolyline(crosscut)
    space.add_circle(ends[1][0], 12)
    drawing.write(text := io.StringIO())
    return Upload("plan.dxf", drawing.encode(text.getvalue()))
