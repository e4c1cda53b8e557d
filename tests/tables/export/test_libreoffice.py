"""What minerisk writes, as a real spreadsheet program reads it."""

import shutil
import subprocess
from datetime import datetime
from xml.etree import ElementTree

import pandas as pd
import pytest

import minerisk
from minerisk.tables.export.writer import write_table
from minerisk.workflow.presets.export import write_template

SOFFICE = shutil.which("soffice")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("libreoffice"),
    pytest.mark.skipif(not SOFFICE, reason="LibreOffice is not on the PATH"),
]
TABLE, OFFICE, TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
FORMULAS = ["=1+1", "+SUM(1;2)", "-2+3", "@SUM(1)", "a;=1+1"]
WORDS = ["东翼 1#采空区", 'a "b", c', "two\nlines", "<r>&amp;</r>", "😀²"]
CODES = ["007", "1-2", "12345678901234567890", "TRUE", "1E5"]
NUMBERS = [0.1, -2.5, 1e-7, 123456789.125, 0]


@pytest.fixture(scope="module")
def written(tmp_path_factory, past_sites):
    folder = tmp_path_factory.mktemp("written")
    cells = pd.DataFrame({"=名称": FORMULAS, "备注": WORDS, "编号": CODES, "跨度（m）": NUMBERS})
    grades = {"low": "稳定", "mid": "一般", "high": "危险"}
    past = past_sites.assign(risk=past_sites.risk.map(grades))
    model = minerisk.train(past, "risk", grades=list(grades.values()), method="lssvm")
    new = past[:10].drop(columns="risk").assign(Site=[*FORMULAS, *CODES])
    register = minerisk.Register(folder / "mine.db")
    register.add(new, model, id="Site", date="2025-01-01")
    register.decide("007", "值班员", "=1+1")
    for kind in ("xlsx", "csv"):
        write_table(folder / f"cells-{kind}.{kind}", cells.assign(日期=datetime(2025, 3, 4, 5, 6)))
        model.assess(new).save(folder / f"graded-{kind}.{kind}", "zh")
        register.export(folder / f"worklist-{kind}.{kind}", lang="zh")
    register.export(folder / "all.xlsx", "all", lang="zh")
    write_template("goaf", folder / "blank.xlsx", "zh")
    return folder, model.grade(new), register.worklist().sites


@pytest.fixture(scope="module")
def opened(written, tmp_path_factory):
    """For each file's stem, its sheets by name."""
    folder, out = written[0], tmp_path_factory.mktemp("opened")
    start = [SOFFICE, f"-env:UserInstallation={(out / 'profile').as_uri()}", "--headless"]
    # Commas, double quotes and UTF-8, which the dialogue offers a user for these files.
    for kind, options in (("xlsx", []), ("csv", ["--infilter=CSV:44,34,76"])):
        convert = ["--convert-to", "fods", "--outdir", out, *folder.glob(f"*.{kind}")]
        subprocess.run([*start, *options, *convert], capture_output=True, check=True, timeout=600)
    return {path.stem: ElementTree.parse(path) for path in out.glob("*.fods")}


def value(cell):
    if cell.get(f"{OFFICE}value-type") in ("float", "percentage"):
        return float(cell.get(f"{OFFICE}value"))
    if moment := cell.get(f"{OFFICE}date-value"):
        return datetime.fromisoformat(moment)
    return "\n".join("".join(line.itertext()) for line in cell.findall(f"{TEXT}p"))


def first_sheet(book):
    """Its columns, by their headers."""
    rows = [
        [
            value(cell)
            for cell in row
            for _ in range(min(int(cell.get(f"{TABLE}number-columns-repeated", 1)), 50))
        ]
        for row in next(book.iter(f"{TABLE}table")).iter(f"{TABLE}table-row")
    ]
    columns = zip(*(row for row in rows if any(row)), strict=False)
    return {header: cells for header, *cells in columns if header}


def test_every_file_opens_and_no_text_has_become_a_formula(opened):
    assert len(opened) == 8
    for name, book in opened.items():
        assert first_sheet(book), name
        # LibreOffice keeps a true or false value as a formula.
        formulas = {cell.get(f"{TABLE}formula") for cell in book.iter()}
        assert formulas <= {None, "of:=TRUE()", "of:=FALSE()"}, name


def test_a_workbook_keeps_every_value_and_its_type(opened):
    assert first_sheet(opened["cells-xlsx"]) == {
        "=名称": FORMULAS,
        "备注": WORDS,
        "编号": CODES,
        "跨度（m）": NUMBERS,
        "日期": [datetime(2025, 3, 4, 5, 6)] * 5,
    }


def test_a_csv_file_keeps_its_words_and_numbers(opened):
    sheet = first_sheet(opened["cells-csv"])
    assert [text.replace("'", "") for text in sheet["'=名称"]] == FORMULAS
    assert (sheet["备注"], sheet["跨度（m）"]) == (WORDS, NUMBERS)


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_graded_sites_show_the_models_grades_and_probabilities(written, opened, kind):
    sheet, graded = first_sheet(opened[f"graded-{kind}"]), written[1]
    assert sheet["action_grade"] == graded["action_grade"].tolist()
    assert sheet["p_危险"] == pytest.approx(graded["p_危险"].tolist(), abs=1e-3)
    assert sheet["span (m)"] == graded["span (m)"].tolist()
    assert not any(reason.isascii() for reason in sheet["reasons"] if reason)


def test_the_worklist_keeps_its_order_and_the_names_of_its_sites(written, opened):
    ranks, sites, grades, *_ = first_sheet(opened["worklist-xlsx"]).values()
    expected = [(entry.rank, entry.site, entry.action_grade) for entry in written[2]]
    assert list(zip(ranks, sites, grades, strict=True)) == expected


def test_a_blank_workbook_has_chinese_headers_and_its_drop_downs(opened):
    assert not any(header.isascii() for header in first_sheet(opened["blank"]))
    rules = opened["blank"].iter(f"{TABLE}content-validation")
    assert any("is-in-list" in rule.get(f"{TABLE}condition") for rule in rules)
