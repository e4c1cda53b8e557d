import openpyxl
import pytest

from minerisk.workflow.presets.export import write_template
from minerisk.workflow.simulated import simulate_gas, simulate_goafs
from minerisk.workflow.training import train


def filled_in(preset, table, path):
    write_template(preset, path)
    book = openpyxl.load_workbook(path)
    for row, site in enumerate(table.to_dict("records"), 2):
        for header in book["Sites"][1]:
            book["Sites"].cell(row, header.column, site.get(header.value))
    book.save(path)
    return path


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "simulate"), [("goaf", simulate_goafs), ("gas", simulate_gas)])
def test_a_filled_in_template_trains_and_is_graded(tmp_path, preset, simulate):
    past, new = simulate(100, 0), simulate(6, 1).iloc[:, :-1]
    model = train(filled_in(preset, past, tmp_path / "past.xlsx"), preset=preset, method="lssvm")
    graded = model.grade(filled_in(preset, new, tmp_path / "new.xlsx"))
    expected = train(past, preset=preset, method="lssvm").grade(new)
    assert graded.action_grade.tolist() == expected.action_grade.tolist()
    assert graded.p_1.tolist() == pytest.approx(expected.p_1.tolist())
    assert graded.Site.tolist() == new.Site.tolist()
