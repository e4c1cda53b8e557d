import json

import ezdxf
import openpyxl
import pandas as pd
import pytest

from minerisk import InputError

ODD = "=1+1 <b>北%%d"


@pytest.fixture(autouse=True)
def filled(register, add):
    add({"12": 10, ODD: 20, "007": 10}, Easting=[100, 200, None], Northing=[7, 8, None])
    add({"12": 30, ODD: 20}, "2026-01-01")
    register.decide(ODD, "QA", "=cmd|<script>", grade="low", due="2020-01-01")


def test_a_workbook_keeps_ids_and_notes_as_text(register, tmp_path):
    register.export(tmp_path / "list.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "list.xlsx")["Worklist"].rows
    assert [[cell.value for cell in row[:4]] for row in rows] == [
        [1, "12", "high", "high"],
        [2, ODD, "low", "mid"],
        [3, "007", "low", "low"],
    ]
    assert all(cell.data_type != "f" for row in (header, *rows) for cell in row)


def test_the_full_export_holds_every_record(register, tmp_path):
    register.outcome("12", "mid", date="2026-02-01")
    register.outcome("12", "high", date="2026-02-01")
    register.alarms.add("face", "CH4", "limit")
    register.export(tmp_path / "all.xlsx", "all")
    book = pd.read_excel(tmp_path / "all.xlsx", sheet_name=None, engine="openpyxl")
    sizes = {"Grades": 5, "Decisions": 1, "Outcomes": 2, "Alarms": 1, "Models": 1, "Survey 1": 3}
    assert {name: len(book[name]) for name in sizes} == sizes
    assert book["Survey 2"]["Span (m)"].tolist() == [30, 20]


def test_the_maps_hold_the_sites_in_the_mines_grid(register, tmp_path):
    features = json.loads(register.to_bytes(".geojson"))["features"]
    assert [f["geometry"] and f["geometry"]["coordinates"] for f in features] == [
        [100, 7],
        [200, 8],
        None,
    ]
    register.export(tmp_path / "sites.dxf")
    drawing = ezdxf.readfile(tmp_path / "sites.dxf")
    space = drawing.modelspace()
    points = {point.dxf.layer: point.dxf.location for point in space.query("POINT")}
    assert points == {"MINERISK_GRADE_high": (100, 7), "MINERISK_GRADE_low": (200, 8)}
    assert [text.dxf.text for text in space.query("TEXT")] == [
        "12 (high)",
        "=1+1 <b>北%%%%%%d (low)",
        "This model's skill rests on one column",
    ]
    assert [len(outline) for outline in space.query("LWPOLYLINE")] == [3, 16]
    assert not drawing.audit().has_errors
    with pytest.raises(InputError, match="has a position"):
        register.to_bytes(".dxf", search="007")


def test_the_page_escapes_text_and_shows_both_grades(register):
    page = register.to_bytes(".html", lang="zh").decode()
    assert "<script>" not in page and "<b>北" not in page
    assert "=cmd|&lt;script&gt;" in page and "模型：mid" in page


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".html", ".geojson", ".dxf"])
def test_only_an_export_of_the_same_kind_is_replaced(register, tmp_path, suffix):
    path = tmp_path / f"list{suffix}"
    path.write_text("my own work", encoding="utf-8")
    with pytest.raises(InputError, match="--force"):
        register.export(path)
    register.export(path, force=True)
    register.export(path, lang="zh")
    if suffix in (".xlsx", ".csv"):
        with pytest.raises(InputError, match="--force"):
            register.export(path, "changes")
