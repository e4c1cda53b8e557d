import shutil
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import minerisk
from minerisk.api import check_report
from minerisk.report.figures.folder import check_folder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def summary():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["=1+1", "Dip"])
    return minerisk.inspect(table.assign(Site=[f"S{row}" for row in range(30)]))


@pytest.fixture(scope="module")
def written(summary, tmp_path_factory):
    return minerisk.write_figures(tmp_path_factory.mktemp("figures") / "new" / "folder", summary)


@pytest.fixture
def folder(written, tmp_path):
    return shutil.copytree(written[0].parent, tmp_path / "figures")


def test_every_file_is_valid_and_may_be_replaced(written, folder):
    assert len(written) == 13 and {p.name for p in written} == {p.name for p in folder.iterdir()}
    assert ElementTree.parse(folder / "scree.svg").getroot().tag.endswith("svg")
    Image.open(folder / "scree.png").verify()
    pdf = (folder / "scree.pdf").read_bytes()
    assert pdf[int(pdf.split()[-2]) :].startswith(b"xref")
    cell = openpyxl.load_workbook(folder / "tables.xlsx")["Correlations"]["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    (folder / "my own.png").write_bytes(b"mine")
    check_folder(folder, force=False)


@pytest.mark.parametrize("name", ["scree.svg", "scree.pdf", "loadings.png", "tables.xlsx"])
def test_an_edited_file_stops_the_writing(summary, folder, name):
    path = folder / name
    if name == "tables.xlsx":
        openpyxl.load_workbook(path).save(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"Matplotlib", b"MatplotliB"))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(minerisk.InputError, match=f"{name} already exists"):
        minerisk.write_figures(folder, summary, "zh")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    check_folder(folder, force=True)


def test_even_force_spares_an_input_and_another_output(folder):
    with pytest.raises(minerisk.InputError, match="also an input"):
        check_report([folder / "tables.xlsx"], None, "en", True, figures=folder)
    with pytest.raises(minerisk.InputError, match="The figures need the name"):
        check_report([], None, "en", True, folder / "scree.pdf", folder)
    with pytest.raises(minerisk.InputError, match="is a file"):
        check_folder(folder / "scree.pdf" / "more", force=True)
