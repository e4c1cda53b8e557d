import os

import pandas as pd
import pytest

import minerisk
from minerisk.register.simulated import fill_simulated
from minerisk.utils import own_output
from minerisk.utils.own_output import is_own_output, record_output
from minerisk.workflow.presets.export import write_template
from minerisk.workflow.simulated import demo_sites


@pytest.fixture(scope="module")
def writers(tmp_path_factory):
    model = minerisk.train(demo_sites("goaf")[:60], preset="goaf", method="lssvm")
    graded = model.assess(demo_sites("goaf", new=True))
    fill_simulated(mine := minerisk.Register(tmp_path_factory.mktemp("mine") / "mine.db"), model)
    return {
        "graded": graded.save,
        "report": lambda path, **force: minerisk.write_report(path, graded, **force),
        "worklist": mine.export,
        "template": lambda path, **force: write_template("gas", path, **force),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("graded.csv", "graded.tsv", "graded.xlsx", "report.html", "template.xlsx"),
        *(f"worklist.{suffix}" for suffix in ("csv", "xlsx", "html", "geojson", "dxf")),
    ],
)
def test_any_edit_protects_an_output_and_an_untouched_one_is_replaced(writers, tmp_path, name):
    write = writers[(path := tmp_path / name).stem]
    write(path)
    write(path)
    if path.suffix == ".xlsx":  # The library that we write with, and our own sheets.
        sheets = pd.read_excel(path, sheet_name=None, engine="calamine")
        with pd.ExcelWriter(path, engine="xlsxwriter") as book:
            for title, frame in sheets.items():
                frame.iloc[:-1].to_excel(book, sheet_name=title, index=False)
    else:
        path.write_bytes(b"7".join(path.read_bytes().rsplit(b"3", 1)))
    edited = path.read_bytes()
    with pytest.raises(minerisk.InputError, match="--force"):
        write(path)
    assert path.read_bytes() == edited
    write(path, force=True)
    write(path)


def test_output_is_known_by_its_bytes_and_kind_wherever_it_is_moved(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"moved")
    assert not is_own_output(path, "grade")
    record_output(path, "grade")
    moved = path.rename(tmp_path / "b.csv")
    assert is_own_output(moved, "treat", "grade")
    assert not is_own_output(moved, "treat")


def test_only_the_newest_records_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(own_output, "_KEPT", 2)
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "state")
    (path := tmp_path / "a.csv").write_bytes(b"a")
    for moment, kind in enumerate("abc"):
        record_output(path, kind)
        os.utime(next(tmp_path.rglob(f"*.{kind}")), (moment, moment))
    assert [is_own_output(path, kind) for kind in "abc"] == [False, True, True]


def test_a_folder_that_cannot_be_written_stops_no_work(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_bytes(b"a")
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: path)
    record_output(path, "grade")
    assert not is_own_output(path, "grade")
