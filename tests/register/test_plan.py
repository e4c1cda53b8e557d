import ezdxf
import numpy as np
import pytest

from minerisk import InputError
from minerisk.register import plan as plans
from minerisk.tables.table import Upload


@pytest.mark.parametrize(
    ("version", "form"), [("R2010", "asc"), ("R2000", "asc"), ("R2010", "bin")]
)
def test_a_plan_shows_what_a_cad_program_shows(register, add, tmp_path, version, form):
    drawing = ezdxf.new(version)
    drawing.encoding = "gbk"
    space = drawing.modelspace()
    drawing.layers.add("old").off()
    space.add_line((0, 0), (9, 9), dxfattribs={"layer": "old"})
    drawing.blocks.new("drift").add_line((0, 0), (100, 0))
    space.add_blockref("drift", (1000, 5000), dxfattribs={"rotation": 90})
    space.add_circle((1050, 5050), 10)
    space.add_point((0, 0))
    space.add_mtext(r"{\C1;主井}", dxfattribs={"insert": (1001, 5002)})
    drawing.saveas(tmp_path / "plan.dxf", fmt=form)
    add({"A": 30}, X=5050, Y=1020)
    register.set_plan(tmp_path / "plan.dxf")
    plan = register.plan()
    assert plan.lines[0] == [1000, 5000, 1000, 5100]
    assert np.hypot(*(np.reshape(plan.lines[1], (-1, 2)) - (1050, 5050)).T) == pytest.approx(
        10, 1e-3
    )
    assert (len(plan.lines), [*map(dict, plan.labels)]) == (
        2,
        [{"x": 1001, "y": 5002, "text": "主井"}],
    )
    assert "swapped" in str(register.map().notes[0])
    register.configure(swap_xy=True)
    assert not register.map().notes


def test_a_detailed_plan_is_thinned_and_keeps_its_shape(tmp_path, monkeypatch):
    monkeypatch.setattr(plans, "MAX_POINTS", 300)
    drawing, x = ezdxf.new(), np.linspace(0, 1000, 3000)
    drawing.modelspace().add_lwpolyline(np.column_stack([x, 100 * np.sin(x / 100)]).tolist())
    drawing.saveas(tmp_path / "plan.dxf")
    (line,) = plans.read_plan(Upload("plan.dxf", (tmp_path / "plan.dxf").read_bytes())).lines
    assert len(line) <= 600
    assert np.interp(x, line[::2], line[1::2]) == pytest.approx(100 * np.sin(x / 100), abs=1)


@pytest.mark.parametrize("data", [b"", b"AC1032\0\0\0\xff", b"Site,Span\nA,1\n"])
def test_another_kind_of_file_is_refused(data):
    with pytest.raises(InputError, match=r"not a DXF|no visible line"):
        plans.read_plan(Upload("plan.dwg", data))
